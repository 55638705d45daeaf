package io.phaseloop.rxjava;

import io.phaseloop.Loop;
import io.phaseloop.adapter.TaskGroup;
import io.phaseloop.adapter.TaskPool;
import io.phaseloop.internal.engine.VirtualTime;
import io.phaseloop.rxjava.internal.RxThreadMarker;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.disposables.Disposable;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A {@link TaskPool} in RxJava's terms. A restart makes a new pool on the same loops. */
final class LoopRxScheduler extends Scheduler {
  private final Supplier<List<Loop>> loops;
  private final TaskPool.Placement placement;

  /** Made at first use, so that shared loops start on demand. Written under the lock. */
  private volatile @Nullable TaskPool pool;

  private boolean stopped;

  LoopRxScheduler(Supplier<List<Loop>> loops, TaskPool.Placement placement) {
    new RxThreadMarker().mark();
    this.loops = loops;
    this.placement = placement;
  }

  @Override
  public Disposable scheduleDirect(Runnable task) {
    return RxTasks.now(pool().place(false), task);
  }

  @Override
  public Disposable scheduleDirect(Runnable task, long delay, TimeUnit unit) {
    return RxTasks.after(pool().place(delay > 0), task, unit.toNanos(delay));
  }

  @Override
  public Disposable schedulePeriodicallyDirect(
      Runnable task, long delay, long period, TimeUnit unit) {
    return RxTasks.every(
        pool().place(delay > 0 || period > 0), task, unit.toNanos(delay), unit.toNanos(period));
  }

  @Override
  public Worker createWorker() {
    return new LoopWorker(new TaskGroup(pool()));
  }

  @Override
  public long now(TimeUnit unit) {
    VirtualTime time = pool().virtualTime();
    return time == null ? super.now(unit) : time.now(unit);
  }

  @Override
  public synchronized void start() {
    if (stopped) {
      stopped = false;
      pool = null;
    }
  }

  @Override
  public synchronized void shutdown() {
    stopped = true;
    TaskPool running = pool;
    if (running != null) {
      running.shutDownNow();
    }
  }

  private TaskPool pool() {
    TaskPool current = pool;
    return current != null ? current : makePool();
  }

  private synchronized TaskPool makePool() {
    TaskPool current = pool;
    if (current == null) {
      current = new TaskPool(loops.get(), placement, RxTasks.ON_FAILURE);
      if (stopped) {
        current.shutDownNow();
      }
      pool = current;
    }
    return current;
  }

  private static final class LoopWorker extends Worker {
    private final TaskGroup group;

    LoopWorker(TaskGroup group) {
      this.group = group;
    }

    @Override
    public Disposable schedule(Runnable task) {
      return RxTasks.now(group, task);
    }

    @Override
    public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
      return RxTasks.after(group, task, unit.toNanos(delay));
    }

    @Override
    public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
      return RxTasks.every(group, task, unit.toNanos(delay), unit.toNanos(period));
    }

    @Override
    public long now(TimeUnit unit) {
      VirtualTime time = group.virtualTime();
      return time == null ? super.now(unit) : time.now(unit);
    }

    @Override
    public void dispose() {
      group.dispose();
    }

    @Override
    public boolean isDisposed() {
      return group.isDisposed();
    }
  }
}
