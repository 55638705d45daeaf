package io.phaseloop.rxjava;

import io.phaseloop.adapter.FailureRule;
import io.phaseloop.adapter.Task;
import io.phaseloop.adapter.TaskGroup;
import io.phaseloop.adapter.TimedTask;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.SchedulerRunnableIntrospection;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** Submits tasks by RxJava's rules: its hook decorates each, and a refusal never throws. */
final class RxTasks {
  static final FailureRule ON_FAILURE = new FailureRule(RxJavaPlugins::onError, false);

  private RxTasks() {}

  static Disposable now(TaskGroup group, Runnable task) {
    Immediate immediate = new Immediate(group, RxJavaPlugins.onSchedule(task));
    return group.submit(immediate) ? immediate : refused(group);
  }

  static Disposable after(TaskGroup group, Runnable task, long delayNanos) {
    return delayNanos <= 0 ? now(group, task) : timed(group, task, delayNanos, TimedTask.ONCE);
  }

  static Disposable every(TaskGroup group, Runnable task, long delayNanos, long periodNanos) {
    return timed(group, task, delayNanos, Math.max(periodNanos, 0));
  }

  private static Disposable timed(TaskGroup group, Runnable task, long delay, long period) {
    Timed timed = new Timed(group, RxJavaPlugins.onSchedule(task), period);
    return group.submit(timed, delay) ? timed : refused(group);
  }

  /** As on a stock scheduler, only a disposed worker refuses in silence. */
  private static Disposable refused(TaskGroup group) {
    RejectedExecutionException shutDown = group.rejection();
    if (shutDown != null) {
      RxJavaPlugins.onError(shutDown);
    }
    return Disposable.disposed();
  }

  /** A cancelled task has let its body go. */
  private static Runnable orNothing(@Nullable Runnable body) {
    return body != null ? body : () -> {};
  }

  private static final class Immediate extends Task
      implements Disposable, SchedulerRunnableIntrospection {
    Immediate(TaskGroup group, Runnable body) {
      super(group, body);
    }

    @Override
    public Runnable getWrappedRunnable() {
      return orNothing(body());
    }
  }

  private static final class Timed extends TimedTask
      implements Disposable, SchedulerRunnableIntrospection {
    Timed(TaskGroup group, Runnable body, long periodNanos) {
      super(group, body, periodNanos);
    }

    @Override
    public Runnable getWrappedRunnable() {
      return orNothing(body());
    }
  }
}
