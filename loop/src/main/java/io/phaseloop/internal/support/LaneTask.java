package io.phaseloop.internal.support;

import io.phaseloop.internal.pool.Job;
import io.phaseloop.internal.stepping.VirtualTime;
import io.phaseloop.internal.util.MemberList;
import io.phaseloop.internal.util.Nanos;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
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
  private final @Nullable VirtualTime virtualTime;

  // Guarded by the lock of the group's root.
  MemberList.@Nullable Entry<LaneTask> inGroup;
  MemberList.@Nullable Entry<LaneTask> inRoot;

  /**
   * The queued job, for a cancel to withdraw. Read without the lock: at worst the cancel misses it,
   * and the job does nothing when its turn comes.
   */
  private @Nullable Job job;

  // Written before the task is queued, and for a worker's under the lock of its queue.
  long dueNanos;
  long sequence;

  // Written under this task's lock. The body is null once the task is over.
  private volatile @Nullable Runnable body;
  private @Nullable Thread runner;
  private @Nullable TimedTask timer;

  /** The period is {@link TimedTask#ONCE} for a task that does not repeat. */
  protected LaneTask(LaneGroup group, Runnable body, long periodNanos) {
    this.group = group;
    this.virtualTime = group.virtualTime();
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
      boolean first = body != null;
      body = null;
      if (timer != null) {
        timer.dispose();
      }
      if (runner != null) {
        if (interrupt && first) {
          interrupt();
        }
        return; // It leaves the group when it ends.
      }
    }
    if (group.queue != null) {
      group.queue.remove(this);
    }
    group.forget(this, job);
  }

  /** Interrupts the task if another thread is running it. */
  final synchronized void interrupt() {
    if (runner != null && runner != Thread.currentThread()) {
      runner.interrupt();
    }
  }

  /** Throws {@link RejectedExecutionException} if the task is due now and the lane is full. */
  final void start(long delayNanos) {
    if (delayNanos > 0 || periodNanos != TimedTask.ONCE) {
      dispatchAt(Nanos.after(nowNanos(), delayNanos));
    } else if (group.queue != null) {
      group.queue.add(this);
    } else {
      job = group.execute(this::run);
    }
  }

  private void dispatchAt(long timeNanos) {
    if (group.queue != null) {
      group.queue.addAt(this, timeNanos);
    } else {
      dueNanos = timeNanos;
    }
    long delayNanos = timeNanos - nowNanos();
    synchronized (this) {
      if (delayNanos > 0 && body != null) {
        timer = group.clock().after(delayNanos, this::becomeDue, virtualTime);
      }
    }
    if (delayNanos <= 0) {
      becomeDue();
    }
  }

  private void becomeDue() {
    try {
      if (group.queue != null) {
        group.queue.wake();
      } else {
        job = group.execute(this::run);
      }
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
      nextNanos = Nanos.after(periodNanos == 0 ? nowNanos() : dueNanos, periodNanos);
    }
    Thread.interrupted();
    if (isDisposed()) {
      group.forget(this, null);
    } else {
      repeatAt(nextNanos);
    }
  }

  /** If memory runs out, keeps trying, or the periodic task would silently stop. */
  private void repeatAt(long timeNanos) {
    while (!isDisposed()) {
      try {
        dispatchAt(timeNanos);
        return;
      } catch (RejectedExecutionException clockIsGone) {
        dispose();
      } catch (OutOfMemoryError full) {
        LockSupport.parkNanos(LaneClock.RETRY_NANOS);
      }
    }
  }

  final long nowNanos() {
    return virtualTime == null
        ? System.nanoTime() - ORIGIN_NANOS
        : virtualTime.now(TimeUnit.NANOSECONDS);
  }
}
