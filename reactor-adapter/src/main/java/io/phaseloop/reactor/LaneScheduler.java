package io.phaseloop.reactor;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.stepping.VirtualTime;
import io.phaseloop.internal.support.LaneGroup;
import io.phaseloop.internal.support.LaneTask;
import io.phaseloop.internal.support.TimedTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Exceptions;
import reactor.core.Scannable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** A {@link LaneGroup} in Reactor's terms: a scheduler, or one of its workers. */
final class LaneScheduler implements Scheduler, Scheduler.Worker, Scannable {
  volatile LaneGroup group;

  LaneScheduler(LaneGroup group) {
    this.group = group;
  }

  @Override
  public Disposable schedule(Runnable task) {
    return submit(task, 0, TimedTask.ONCE);
  }

  @Override
  public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
    return submit(task, unit.toNanos(delay), TimedTask.ONCE);
  }

  @Override
  public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
    return submit(task, unit.toNanos(delay), Math.max(unit.toNanos(period), 0));
  }

  @Override
  public Worker createWorker() {
    return new LaneScheduler(group.newWorker());
  }

  @Override
  public long now(TimeUnit unit) {
    VirtualTime time = group.virtualTime();
    return time == null ? Scheduler.super.now(unit) : time.now(unit);
  }

  @Override
  public void init() {
    if (isDisposed()) {
      throw new IllegalStateException(this + " is disposed. Make another with LoopSchedulers.from");
    }
  }

  @Override
  @SuppressWarnings("deprecation") // It still restarts a stock scheduler.
  public synchronized void start() {
    group = group.restarted();
  }

  @Override
  public void dispose() {
    group.dispose();
  }

  @Override
  public Mono<Void> disposeGracefully() {
    return Mono.fromFuture(() -> group.drain());
  }

  @Override
  public boolean isDisposed() {
    return group.isDisposed();
  }

  @Override
  @SuppressWarnings("rawtypes") // Reactor's signature.
  public @Nullable Object scanUnsafe(Attr key) {
    return LoopScheduler.attribute(key, isDisposed(), group.capacity(), group.load(), toString());
  }

  @Override
  public String toString() {
    return "phaseloop(" + group + ")";
  }

  private Disposable submit(Runnable body, long delayNanos, long periodNanos) {
    Runnable decorated = Schedulers.onSchedule(requireNonNull(body, "task must not be null"));
    LaneGroup present = group;
    Task task = new Task(present, decorated, periodNanos);
    boolean accepted;
    try {
      accepted = present.submit(task, delayNanos);
    } catch (RejectedExecutionException full) {
      // Operators pass on a rejection of Reactor's own kind as it is, and wrap any other.
      throw full.getCause() == null
          ? Exceptions.failWithRejected(String.valueOf(full.getMessage()))
          : full;
    }
    if (!accepted) {
      throw Exceptions.failWithRejected();
    }
    return task;
  }

  private static final class Task extends LaneTask implements Disposable {
    Task(LaneGroup group, Runnable body, long periodNanos) {
      super(group, body, periodNanos);
    }
  }
}
