package io.phaseloop.internal.engine;

import io.phaseloop.internal.handoff.Inbox;

/**
 * Keeps the loop some way behind a thread that is streaming tasks to it. Right behind, the two pass
 * every cache line of the queue back and forth, and both run at half their speed. So when the loop
 * catches up with a burst, it looks away for a moment; if that gains nothing, it does not try again
 * for a while. The loop's thread owns it.
 */
final class BatchingPause {
  private static final long SHORTEST_PAUSE_NANOS = 2_000;

  /** Between cores that share no cache, catching up costs the producer over a microsecond. */
  private static final long LONGEST_PAUSE_NANOS = 32_000;

  /** The next pause is twice as long if tasks came at this pace, which only a flood keeps up. */
  private static final long FLOOD_NANOS_PER_TASK = 60;

  /** A pause has paid if it gathered this many tasks. */
  private static final int WORTHWHILE_TASKS = 16;

  private static final int MOST_SKIPS = 256;

  private long pauseNanos = SHORTEST_PAUSE_NANOS;
  private int skipsLeft;
  private int skipsAfterFailure = 1;

  /** The loop has just emptied this inbox of several tasks. Returns whether there are more now. */
  boolean regain(Inbox<?> inbox) {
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

  /** Learns from a pause, and returns whether it paid. */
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
