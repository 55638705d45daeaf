package io.phaseloop.internal.pool;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * Looks at a lane now and then while it has no thread to spare. If all of its threads are waiting,
 * and a job that one of them submitted is queued behind them, it would wait for ever: that job gets
 * an extra thread. A stall with no such cause in sight is logged.
 *
 * <p>Any thread may arm it. Checks run one at a time, on a thread that ends when the lane has room
 * again.
 */
final class DeadlockWatch {
  private static final long PERIOD_MILLIS = 100;

  /** A program that has stalled once will do so again, perhaps for each of its jobs. */
  private static final long PERIOD_AFTER_RESCUE_MILLIS = 2;

  private static final long WARNING_NANOS = SECONDS.toNanos(10);

  private final AtomicBoolean armed = new AtomicBoolean();
  private final LaneThreads laneThreads;
  private volatile boolean rescued;
  private boolean warned;
  private long begunAtLastCheck = -1;
  private long movedAtNanos;

  DeadlockWatch(LaneThreads laneThreads) {
    this.laneThreads = laneThreads;
  }

  void arm() {
    if (!armed.get() && armed.compareAndSet(false, true)) {
      try {
        Thread checker = new Thread(null, this::check, "phaseloop-lane-watch", 0, false);
        checker.setDaemon(true);
        checker.start();
      } catch (OutOfMemoryError noThread) {
        armed.set(false); // Do not throw: the job is queued, and will still run.
      }
    }
  }

  void inspect(long nowNanos) {
    long begun = laneThreads.areAllWaiting() ? laneThreads.counts().begun() : -1;
    if (begun < 0 || begun != begunAtLastCheck) {
      movedAtNanos = nowNanos;
    } else {
      relieve(nowNanos - movedAtNanos);
    }
    begunAtLastCheck = begun;
  }

  private void check() {
    do {
      LockSupport.parkNanos(
          this, MILLISECONDS.toNanos(rescued ? PERIOD_AFTER_RESCUE_MILLIS : PERIOD_MILLIS));
      try {
        inspect(System.nanoTime());
      } catch (RuntimeException | Error trouble) {
        // A full heap or a broken logger. The next check tries again.
      }
      armed.set(false);
    } while (laneThreads.isSaturated() && armed.compareAndSet(false, true));
  }

  private void relieve(long stalledNanos) {
    if (laneThreads.lendThreadToChildren()) {
      if (!rescued) {
        warn("for jobs that they submitted to it, which are given an extra thread");
      }
      rescued = true;
    } else if (stalledNanos >= WARNING_NANOS && !warned) {
      warned = true;
      warn("and have been for 10 seconds, while more jobs are queued");
    }
  }

  private void warn(String how) {
    System.getLogger("io.phaseloop")
        .log(
            Level.WARNING,
            ("All %d threads of the pool's \"%s\" lane are waiting %s. Chain promises in place of"
                    + " waiting, or give jobs that wait a lane with room, such as blocking()")
                .formatted(laneThreads.maxThreads(), laneThreads.name(), how));
  }
}
