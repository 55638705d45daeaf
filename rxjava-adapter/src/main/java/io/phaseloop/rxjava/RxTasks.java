package io.phaseloop.rxjava;

import io.phaseloop.internal.support.FailureRule;
import io.phaseloop.internal.support.Task;
import io.phaseloop.internal.support.TaskGroup;
import io.phaseloop.internal.support.TimedTask;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.SchedulerRunnableIntrospection;
import java.util.concurrent.RejectedExecutionException;

/** Submits tasks that RxJava's hook has decorated, by its rules: a refusal never throws. */
final class RxTasks {
  static final FailureRule ON_FAILURE = new FailureRule(RxJavaPlugins::onError, false);

  private RxTasks() {}

  static Disposable after(TaskGroup group, Runnable task, long delayNanos) {
    if (delayNanos > 0) {
      return timed(group, task, delayNanos, TimedTask.ONCE);
    }
    Immediate immediate = new Immediate(group, task);
    return group.submit(immediate) ? immediate : refused(group);
  }

  static Disposable every(TaskGroup group, Runnable task, long delayNanos, long periodNanos) {
    return timed(group, task, delayNanos, Math.max(periodNanos, 0));
  }

  /**
   * Wraps a direct task's handle so that, as on stock, it gives its runnable until it is cancelled.
   */
  static Disposable introspectable(Disposable handle, Runnable task) {
    return handle == Disposable.disposed() ? handle : new Direct(handle, task);
  }

  private static Disposable timed(TaskGroup group, Runnable task, long delay, long period) {
    Timed timed = new Timed(group, task, period);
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

  private static final class Immediate extends Task implements Disposable {
    Immediate(TaskGroup group, Runnable body) {
      super(group, body);
    }
  }

  private static final class Timed extends TimedTask implements Disposable {
    Timed(TaskGroup group, Runnable body, long periodNanos) {
      super(group, body, periodNanos);
    }
  }

  private static final class Direct implements Disposable, SchedulerRunnableIntrospection {
    private final Disposable handle;
    private Runnable task;

    Direct(Disposable handle, Runnable task) {
      this.handle = handle;
      this.task = task;
    }

    @Override
    public void dispose() {
      task = () -> {};
      handle.dispose();
    }

    @Override
    public boolean isDisposed() {
      return handle.isDisposed();
    }

    @Override
    public Runnable getWrappedRunnable() {
      return task;
    }
  }
}
