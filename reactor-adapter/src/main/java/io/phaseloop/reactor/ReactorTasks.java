package io.phaseloop.reactor;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.CurrentRoute;
import io.phaseloop.internal.support.Task;
import io.phaseloop.internal.support.TaskGroup;
import io.phaseloop.internal.support.TimedTask;
import io.phaseloop.reactor.internal.RouteMark;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Exceptions;
import reactor.core.scheduler.Schedulers;

/** Submits tasks by Reactor's rules: its hook decorates each, and a refusal throws. */
final class ReactorTasks {
  private ReactorTasks() {}

  static Disposable now(TaskGroup group, Runnable task) {
    Immediate immediate = new Immediate(group, decorate(task));
    if (!group.submit(immediate)) {
      throw rejection(group);
    }
    return immediate;
  }

  static Disposable after(TaskGroup group, Runnable task, long delayNanos) {
    return delayNanos <= 0 ? now(group, task) : timed(group, task, delayNanos, TimedTask.ONCE);
  }

  static Disposable every(TaskGroup group, Runnable task, long delayNanos, long periodNanos) {
    return timed(group, task, delayNanos, Math.max(periodNanos, 0));
  }

  private static Disposable timed(TaskGroup group, Runnable task, long delay, long period) {
    Timed timed = new Timed(group, decorate(task), period);
    if (!group.submit(timed, delay)) {
      throw rejection(group);
    }
    return timed;
  }

  private static Runnable decorate(Runnable task) {
    return Schedulers.onSchedule(requireNonNull(task, "task must not be null"));
  }

  private static RejectedExecutionException rejection(TaskGroup group) {
    RejectedExecutionException shutDown = group.rejection();
    return shutDown != null ? shutDown : Exceptions.failWithRejected();
  }

  private static final class Immediate extends Task implements Disposable, CurrentRoute.Source {
    Immediate(TaskGroup group, Runnable body) {
      super(group, body);
    }

    @Override
    public CurrentRoute.@Nullable Route route() {
      return RouteMark.routeOf(body());
    }

    @Override
    public CurrentRoute.Owner ownerAfter(int contextWrites) {
      return RouteMark.ownerAfter(body(), contextWrites);
    }
  }

  private static final class Timed extends TimedTask implements Disposable {
    Timed(TaskGroup group, Runnable body, long periodNanos) {
      super(group, body, periodNanos);
    }
  }
}
