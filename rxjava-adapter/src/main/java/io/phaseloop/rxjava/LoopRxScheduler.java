package io.phaseloop.rxjava;

import io.phaseloop.Loop;
import io.phaseloop.internal.stepping.VirtualTime;
import io.phaseloop.internal.support.RestartablePool;
import io.phaseloop.internal.support.TaskGroup;
import io.phaseloop.internal.support.TaskPool;
import io.phaseloop.rxjava.internal.RxThreadMarker;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** A {@link TaskPool} in RxJava's terms. */
class LoopRxScheduler extends Scheduler {
  final RestartablePool restartable;

  LoopRxScheduler(List<Loop> loops) {
    this(() -> new TaskPool(loops, RxTasks.ON_FAILURE));
  }

  LoopRxScheduler(Supplier<TaskPool> maker) {
    new RxThreadMarker().mark();
    restartable = new RestartablePool(maker);
  }

  @Override
  public final Disposable scheduleDirect(Runnable task, long delay, TimeUnit unit) {
    Runnable body = RxJavaPlugins.onSchedule(task);
    TaskGroup group = restartable.pool().place(delay > 0);
    return RxTasks.introspectable(RxTasks.after(group, body, nanos(delay, unit)), body);
  }

  @Override
  public final Disposable schedulePeriodicallyDirect(
      Runnable task, long delay, long period, TimeUnit unit) {
    Runnable body = RxJavaPlugins.onSchedule(task);
    TaskGroup group = restartable.pool().place(delay > 0 || period > 0);
    return RxTasks.introspectable(
        RxTasks.every(group, body, nanos(delay, unit), nanos(period, unit)), body);
  }

  @Override
  public final Worker createWorker() {
    return new LoopWorker(new TaskGroup(restartable.pool()));
  }

  @Override
  public final long now(TimeUnit unit) {
    VirtualTime time = restartable.pool().virtualTime();
    return time == null ? super.now(unit) : time.now(unit);
  }

  @Override
  public void start() {
    startOwn();
  }

  @Override
  public void shutdown() {
    shutDownOwn();
  }

  final void startOwn() {
    restartable.restart();
  }

  final void shutDownOwn() {
    restartable.pool().shutDownNow();
  }

  /** As on the stock schedulers, the unit may be null if the time is zero or less. */
  private static long nanos(long time, TimeUnit unit) {
    return time <= 0 ? 0 : unit.toNanos(time);
  }

  private static final class LoopWorker extends Worker {
    private final TaskGroup group;

    LoopWorker(TaskGroup group) {
      this.group = group;
    }

    @Override
    public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
      return RxTasks.after(group, RxJavaPlugins.onSchedule(task), nanos(delay, unit));
    }

    @Override
    public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
      return RxTasks.every(
          group, RxJavaPlugins.onSchedule(task), nanos(delay, unit), nanos(period, unit));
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
