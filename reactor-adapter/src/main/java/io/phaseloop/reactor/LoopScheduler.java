package io.phaseloop.reactor;

import io.phaseloop.Loop;
import io.phaseloop.internal.stepping.VirtualTime;
import io.phaseloop.internal.support.RestartablePool;
import io.phaseloop.internal.support.TaskGroup;
import io.phaseloop.internal.support.TaskPool;
import io.phaseloop.reactor.internal.ReactorThreadMarker;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Scannable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** A {@link TaskPool} in Reactor's terms. */
final class LoopScheduler implements Scheduler, Scannable {
  final RestartablePool restartable;
  private final BooleanSupplier mayDispose;

  LoopScheduler(List<Loop> loops) {
    this(() -> new TaskPool(loops, TaskErrors.RULE), () -> true);
  }

  LoopScheduler(Supplier<TaskPool> maker, BooleanSupplier mayDispose) {
    new ReactorThreadMarker().mark();
    this.restartable = new RestartablePool(maker);
    this.mayDispose = mayDispose;
  }

  @Override
  public Disposable schedule(Runnable task) {
    return ReactorTasks.now(restartable.pool().place(false), task);
  }

  @Override
  public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
    return ReactorTasks.after(restartable.pool().place(delay > 0), task, unit.toNanos(delay));
  }

  @Override
  public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
    return ReactorTasks.every(
        restartable.pool().place(delay > 0 || period > 0),
        task,
        unit.toNanos(delay),
        unit.toNanos(period));
  }

  @Override
  public Worker createWorker() {
    return new LoopWorker(restartable.pool());
  }

  @Override
  public long now(TimeUnit unit) {
    VirtualTime time = restartable.pool().virtualTime();
    return time == null ? Scheduler.super.now(unit) : time.now(unit);
  }

  @Override
  public void init() {
    if (isDisposed()) {
      throw new IllegalStateException(
          this + " is disposed, or its loops are closed. Make another with LoopSchedulers.from");
    }
  }

  @Override
  @SuppressWarnings("deprecation") // It still restarts a stock scheduler.
  public void start() {
    restartable.restart();
  }

  @Override
  public void dispose() {
    if (mayDispose.getAsBoolean()) {
      restartable.pool().shutDownNow();
    }
  }

  @Override
  public Mono<Void> disposeGracefully() {
    return Mono.fromFuture(() -> restartable.pool().drain());
  }

  @Override
  public boolean isDisposed() {
    return restartable.pool().isShutDown();
  }

  @Override
  @SuppressWarnings("rawtypes") // Reactor's signature.
  public @Nullable Object scanUnsafe(Attr key) {
    int size = restartable.pool().size();
    return attribute(key, isDisposed(), size, size, toString());
  }

  /** The attributes that the stock schedulers and workers have. */
  static @Nullable Object attribute(
      Attr<?> key, boolean disposed, int capacity, int buffered, String name) {
    if (key == Attr.TERMINATED || key == Attr.CANCELLED) {
      return disposed;
    }
    if (key == Attr.CAPACITY || key == Attr.BUFFERED) {
      return key == Attr.CAPACITY ? capacity : buffered;
    }
    return key == Attr.NAME ? name : null;
  }

  @Override
  public String toString() {
    return "phaseloop(" + restartable.pool() + ")";
  }

  private static final class LoopWorker extends TaskGroup implements Worker, Scannable {
    LoopWorker(TaskPool pool) {
      super(pool);
    }

    @Override
    public Disposable schedule(Runnable task) {
      return ReactorTasks.now(this, task);
    }

    @Override
    public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
      return ReactorTasks.after(this, task, unit.toNanos(delay));
    }

    @Override
    public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
      return ReactorTasks.every(this, task, unit.toNanos(delay), unit.toNanos(period));
    }

    @Override
    @SuppressWarnings("rawtypes") // Reactor's signature.
    public @Nullable Object scanUnsafe(Attr key) {
      return attribute(key, isDisposed(), 1, pendingTasks(), "phaseloop.worker");
    }
  }
}
