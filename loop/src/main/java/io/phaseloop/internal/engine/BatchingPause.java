package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.FailureBackoff;
import java.util.function.IntSupplier;

/**
 * Makes the loop pause briefly when it catches up with a thread that is flooding it with tasks or
 * with a stream's elements, so that it takes them in batches. Without the pause, both threads work
 * on the same cache lines of the queue, and run at half their speed. After a pause that gathers few
 * tasks, the next ones are skipped. The loop's thread owns it.
 */
public final class BatchingPause {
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

  private final FailureBackoff backoff = new FailureBackoff(MOST_SKIPS);
  private final long shortestNanos;
  private final long longestNanos;
  private long pauseNanos;

  BatchingPause() {
    this(LONGEST_PAUSE_NANOS);
  }

  /** For a queue whose producer would run out of room in a longer pause. */
  public BatchingPause(long longestNanos) {
    this.longestNanos = Math.min(longestNanos, LONGEST_PAUSE_NANOS);
    this.shortestNanos = Math.min(longestNanos, SHORTEST_PAUSE_NANOS);
    this.pauseNanos = shortestNanos;
  }

  /**
   * Called when the loop has just emptied the queue. May pause, and returns whether a batch came
   * meanwhile.
   */
  public boolean pauseForMore(IntSupplier queued) {
    if (backoff.skips() || !SpinCredit.hasSpareCore()) {
      return false;
    }
    SpinCredit.pause(pauseNanos);
    return gathered(queued.getAsInt());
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
            ? Math.min(2 * pauseNanos, longestNanos)
            : shortestNanos;
    boolean paid = tasks >= WORTHWHILE_TASKS;
    backoff.note(paid);
    return paid;
  }
}
