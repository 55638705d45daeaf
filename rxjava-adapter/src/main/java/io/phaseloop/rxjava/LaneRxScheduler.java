package io.phaseloop.rxjava;

import io.phaseloop.Lane;
import io.phaseloop.internal.stepping.VirtualTime;
import io.phaseloop.internal.support.LaneGroup;
import io.phaseloop.internal.support.LaneTask;
import io.phaseloop.internal.support.TimedTask;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

/** A {@link LaneGroup} in RxJava's terms. A restart makes a new group on the same lane. */
final class LaneRxScheduler extends Scheduler {
  private volatile LaneGroup root;

  LaneRxScheduler(Lane lane) {
    this.root = new LaneGroup(lane, RxTasks.ON_FAILURE);
  }

  @Override
  public Disposable scheduleDirect(Runnable task, long delay, TimeUnit unit) {
    return submitDirect(task, unit.toNanos(delay), TimedTask.ONCE);
  }

  @Override
  public Disposable schedulePeriodicallyDirect(
      Runnable task, long delay, long period, TimeUnit unit) {
    return submitDirect(task, unit.toNanos(delay), Math.max(unit.toNanos(period), 0));
  }

  @Override
  public Worker createWorker() {
    return new LaneWorker(root.newWorker());
  }

  @Override
  public long now(TimeUnit unit) {
    VirtualTime time = VirtualTime.current();
    return time == null ? super.now(unit) : time.now(unit);
  }

  @Override
  public synchronized void start() {
    root = root.restarted();
  }

  @Override
  public void shutdown() {
    root.dispose();
  }

  private Disposable submitDirect(Runnable task, long delay, long period) {
    Runnable body = RxJavaPlugins.onSchedule(task);
    return RxTasks.introspectable(submit(root, body, delay, period), body);
  }

  /** A refusal never throws; a full lane is reported, like a full executor. */
  private static Disposable submit(LaneGroup group, Runnable body, long delay, long period) {
    Task task = new Task(group, body, period);
    try {
      return group.submit(task, delay) ? task : Disposable.disposed();
    } catch (RejectedExecutionException full) {
      RxJavaPlugins.onError(full);
      return Disposable.disposed();
    }
  }

  private static final class LaneWorker extends Worker {
    private final LaneGroup group;

    LaneWorker(LaneGroup group) {
      this.group = group;
    }

    @Override
    public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
      return submit(group, RxJavaPlugins.onSchedule(task), unit.toNanos(delay), TimedTask.ONCE);
    }

    @Override
    public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
      return submit(
          group,
          RxJavaPlugins.onSchedule(task),
          unit.toNanos(delay),
          Math.max(unit.toNanos(period), 0));
    }

    @Override
    public long now(TimeUnit unit) {
      VirtualTime time = VirtualTime.current();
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

  private static final class Task extends LaneTask implements Disposable {
    Task(LaneGroup group, Runnable body, long periodNanos) {
      super(group, body, periodNanos);
    }
  }
}
