package io.phaseloop.internal.engine;

import io.phaseloop.internal.handoff.Inbox;

/**
 * Makes the loop pause briefly when it catches up with a thread that is flooding it with tasks, so
 * that it takes them in batches. Without the pause, both threads work on the same cache lines of
 * the queue, and run at half their speed. After a pause that gathers few tasks, the next ones are
 * skipped. The loop's thread owns it.
 */
final class BatchingPause {
  private static final long SHORTEST_PAUSE_NANOS = 2_000;

  /**
   * Between cores that share no cache, each time the loop catches up costs the producer over a
   * microsecond, so pauses must be many times that long.
   */
  private static final long LONGEST_PAUSE_NANOS = 32_000;

  /** The next pause is twice as long if tasks came at this pace, which only a flood keeps up. */
  private static final long FLOOD_NANOS_PER_TASK = 60;

  /** A pause was worthwhile if this many tasks came during it. */
  private static final int WORTHWHILE_TASKS = 16;

  private static final int MOST_SKIPS = 256;

  private long pauseNanos = SHORTEST_PAUSE_NANOS;
  private int skipsLeft;
  private int skipsAfterFailure = 1;

  /**
   * Called when the loop has just emptied the inbox. May pause, and returns whether a batch came
   * meanwhile.
   */
  boolean pauseForMore(Inbox<?> inbox) {
    if (skipsLeft > 0) {
      skipsLeft--;
      return false;
    }
    if (!SpinCredit.hasSpareCore()) {
      return false;
    }
    SpinCredit.pause(pauseNanos);
    return gathered(inbox.size());
  }

  long pauseNanos() {
    return pauseNanos;
  }

  /**
   * Adjusts the next pause to the number of tasks that this one gathered. Returns whether it was
   * worthwhile.
   */
  boolean gathered(int tasks) {
    pauseNanos =
        tasks * FLOOD_NANOS_PER_TASK >= pauseNanos
            ? Math.min(2 * pauseNanos, LONGEST_PAUSE_NANOS)
            : SHORTEST_PAUSE_NANOS;
    boolean paid = tasks >= WORTHWHILE_TASKS;
    skipsLeft = paid ? 0 : skipsAfterFailure;
    skipsAfterFailure = paid ? 1 : Math.min(2 * skipsAfterFailure, MOST_SKIPS);
    return paid;
  }
}
