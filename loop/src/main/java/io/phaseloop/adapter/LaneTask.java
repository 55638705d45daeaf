package io.phaseloop.adapter;

import io.netty.channel.EventLoop;
import io.phaseloop.Loop;
import io.phaseloop.internal.engine.VirtualTime;
import io.phaseloop.internal.util.Nanos;
import io.phaseloop.internal.util.Roster;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler's task on a pool lane. Disposing it from another thread interrupts it, as the stock
 * schedulers for blocking work do. Thread-safe: the interrupt is sent under the lock that the task
 * takes as it ends, so it cannot reach the thread's next task.
 */
public abstract class LaneTask {
  private static final long ORIGIN_NANOS = System.nanoTime();

  final long periodNanos;
  private final LaneGroup group;

  /** A task that comes from a test's loop waits on that loop's clock. */
  private final @Nullable VirtualTime virtualTime = VirtualTime.current();

  // Guarded by the lock of the group's root.
  Roster.@Nullable Entry<LaneTask> inGroup;
  Roster.@Nullable Entry<LaneTask> inRoot;

  // Written under this task's lock. The body is null once the task is over.
  private volatile @Nullable Runnable body;
  private @Nullable Thread runner;
  private @Nullable Future<?> timer;
  private long dueNanos;

  /** The period is {@link TimedTask#ONCE} for a task that does not repeat. */
  protected LaneTask(LaneGroup group, Runnable body, long periodNanos) {
    this.group = group;
    this.body = body;
    this.periodNanos = periodNanos;
  }

  public final void dispose() {
    cancel(true);
  }

  public final boolean isDisposed() {
    return body == null;
  }

  final void cancel(boolean interrupt) {
    synchronized (this) {
      body = null;
      if (timer != null) {
        timer.cancel(false);
      }
      if (runner != null) {
        if (interrupt && runner != Thread.currentThread()) {
          runner.interrupt();
        }
        return; // It leaves the group when it ends.
      }
    }
    group.forget(this);
  }

  /** Throws {@link RejectedExecutionException} if the task is due now and the lane is full. */
  final void start(long delayNanos) {
    if (delayNanos <= 0 && periodNanos == TimedTask.ONCE) {
      group.dispatch(this);
    } else {
      dispatchAt(Nanos.after(nowNanos(), delayNanos));
    }
  }

  private void dispatchAt(long timeNanos) {
    long delayNanos = timeNanos - nowNanos();
    synchronized (this) {
      dueNanos = timeNanos;
      if (delayNanos > 0 && body != null) {
        timer = timerLoop().schedule(this::becomeDue, delayNanos, TimeUnit.NANOSECONDS);
      }
    }
    if (delayNanos <= 0) {
      becomeDue();
    }
  }

  private void becomeDue() {
    try {
      group.dispatch(this);
    } catch (RejectedExecutionException full) {
      dispose();
      group.onFailure.report(full);
    }
  }

  final void run() {
    Runnable work;
    synchronized (this) {
      work = body;
      if (work == null) {
        return;
      }
      runner = Thread.currentThread();
    }
    boolean again = periodNanos != TimedTask.ONCE;
    try {
      work.run();
    } catch (Throwable error) {
      again &= group.onFailure.keepsRepeating();
      group.onFailure.report(error);
    } finally {
      end(again);
    }
  }

  private void end(boolean again) {
    long nextNanos;
    synchronized (this) {
      runner = null;
      body = again ? body : null;
      nextNanos = Nanos.after(dueNanos, periodNanos);
    }
    Thread.interrupted();
    if (isDisposed()) {
      group.forget(this);
    } else {
      try {
        dispatchAt(nextNanos);
      } catch (RejectedExecutionException testIsOver) {
        dispose();
      }
    }
  }

  private long nowNanos() {
    return virtualTime == null
        ? System.nanoTime() - ORIGIN_NANOS
        : virtualTime.now(TimeUnit.NANOSECONDS);
  }

  private EventLoop timerLoop() {
    return virtualTime == null ? Clock.LOOP : ((Loop) virtualTime.engine().front()).asNetty();
  }

  /** Started by the first delay. It runs no task itself, so none can make another late. */
  private static final class Clock {
    static final EventLoop LOOP = SharedLoops.single("lanes").get(0).asNetty();
  }
}
