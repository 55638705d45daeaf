package io.phaseloop.internal.watch;

import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Taking a stack stops every thread of the JVM for a moment, so this limits it to 1% of the time.
 * Unused time adds up, to at most a second. The watchdog's thread owns it.
 */
final class SamplingBudget {
  private static final long MOST_NANOS = SECONDS.toNanos(1);
  private static final int TIME_PER_SHARE = 100;

  private long leftNanos = MOST_NANOS;
  private long countedToNanos;

  SamplingBudget(long nowNanos) {
    countedToNanos = nowNanos;
  }

  /** Half of the savings is kept for the first stack of each stall. */
  boolean allows(boolean isFirst, long nowNanos) {
    leftNanos = Math.min(leftNanos + (nowNanos - countedToNanos) / TIME_PER_SHARE, MOST_NANOS);
    countedToNanos = nowNanos;
    return leftNanos > (isFirst ? 0 : MOST_NANOS / 2);
  }

  void spend(long nanos) {
    leftNanos = Math.max(leftNanos - nanos, -MOST_NANOS);
  }
}
