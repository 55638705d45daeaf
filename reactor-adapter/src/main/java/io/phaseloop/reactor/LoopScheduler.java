package io.phaseloop.reactor;

import io.phaseloop.Loop;
import io.phaseloop.adapter.TaskGroup;
import io.phaseloop.adapter.TaskPool;
import io.phaseloop.internal.engine.VirtualTime;
import io.phaseloop.reactor.internal.ReactorThreadMarker;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Scannable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** A {@link TaskPool} in Reactor's terms. Once disposed, it stays so. */
final class LoopScheduler implements Scheduler, Scannable {
  private final TaskPool pool;

  LoopScheduler(List<Loop> loops, TaskPool.Placement placement) {
    new ReactorThreadMarker().mark();
    pool = new TaskPool(loops, placement, TaskErrors.RULE);
  }

  @Override
  public Disposable schedule(Runnable task) {
    return ReactorTasks.now(pool.place(false), task);
  }

  @Override
  public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
    return ReactorTasks.after(pool.place(delay > 0), task, unit.toNanos(delay));
  }

  @Override
  public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
    return ReactorTasks.every(
        pool.place(delay > 0 || period > 0), task, unit.toNanos(delay), unit.toNanos(period));
  }

  @Override
  public Worker createWorker() {
    return new LoopWorker(pool);
  }

  @Override
  public long now(TimeUnit unit) {
    VirtualTime time = pool.virtualTime();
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
  public void dispose() {
    pool.shutDownNow();
  }

  @Override
  public Mono<Void> disposeGracefully() {
    return Mono.fromFuture(pool::drain);
  }

  @Override
  public boolean isDisposed() {
    return pool.isShutDown();
  }

  @Override
  @SuppressWarnings("rawtypes") // Reactor's signature.
  public @Nullable Object scanUnsafe(Attr key) {
    if (key == Attr.TERMINATED || key == Attr.CANCELLED) {
      return isDisposed();
    }
    if (key == Attr.CAPACITY || key == Attr.BUFFERED) {
      return pool.size();
    }
    return key == Attr.NAME ? toString() : null;
  }

  @Override
  public String toString() {
    return "phaseloop(" + pool + ")";
  }

  private static final class LoopWorker extends TaskGroup implements Worker {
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
  }
}
