package io.phaseloop.internal.engine;

/**
 * Tells overload (a <em>standing</em> queue, in CoDel's term) from a queue that is long but will
 * drain. As in CoDel, waits must stay long for some time. But the queue after a pause or a burst
 * can last for seconds too, so only the time in which it did not shrink is counted.
 *
 * <p>Each round of a {@link Backlog} handles the work that arrived during the previous round. So if
 * a round takes at least as long as the previous one, work arrived at least as fast as the loop can
 * do it, and the previous round counts as <em>proven</em> overload. The loop's thread owns it.
 */
final class StandingQueue {
  /** Two long rounds in a row may be two pauses, so more than one must be proven. */
  private static final int FEWEST_ROUNDS = 2;

  /**
   * A loop that waits for work has an empty queue. Such time takes back this multiple of the proven
   * time, so a loop that idles for a fifth of the time is never overloaded, however long its
   * rounds.
   */
  private static final int IDLE_WEIGHT = 4;

  private final long delayNanos;
  private final long lastingNanos;

  // The latest long round.
  private long lastNanos;
  private long lastEndNanos;

  // The proven rounds in the current run of long ones.
  private long provenNanos;
  private int provenRounds;

  private boolean stood;

  /** A queue stands once it has kept waits above the delay for the lasting time. */
  StandingQueue(long delayNanos, long lastingNanos) {
    this.delayNanos = delayNanos;
    this.lastingNanos = lastingNanos;
  }

  /** Returns whether this round, which followed the idle time, showed the queue to stand. */
  boolean roundEnded(long idleNanos, long startNanos, long endNanos) {
    provenNanos -= Math.min(IDLE_WEIGHT * idleNanos, provenNanos);
    long nanos = endNanos - startNanos;
    // The last request of a round has waited for it, and for half of the one before.
    if (nanos + nanos / 2 < delayNanos) {
      return false;
    }
    stood = isProvenBy(startNanos, endNanos);
    if (!continuesRun(startNanos)) {
      provenNanos = 0;
      provenRounds = 0;
    } else if (isNoShorter(nanos)) {
      provenNanos += lastNanos;
      provenRounds = Math.min(provenRounds + 1, FEWEST_ROUNDS);
    }
    lastNanos = nanos;
    lastEndNanos = endNanos;
    return stood;
  }

  /** Whether the queue stands, counting the round that is under way. */
  boolean stands(long roundStartNanos, long nowNanos) {
    return (stood && continuesRun(roundStartNanos)) || isProvenBy(roundStartNanos, nowNanos);
  }

  private boolean isProvenBy(long startNanos, long endNanos) {
    return continuesRun(startNanos)
        && isNoShorter(endNanos - startNanos)
        && provenRounds + 1 >= FEWEST_ROUNDS
        && provenNanos + lastNanos >= lastingNanos;
  }

  /**
   * Allows 5% for noise: with a fixed number of clients, an overloaded loop's rounds are all about
   * equally long.
   */
  private boolean isNoShorter(long nanos) {
    return nanos >= lastNanos - lastNanos / 20;
  }

  /** Short rounds may come between long ones, as while handlers wait for a database. */
  private boolean continuesRun(long startNanos) {
    return lastNanos > 0 && startNanos - lastEndNanos <= delayNanos;
  }
}
