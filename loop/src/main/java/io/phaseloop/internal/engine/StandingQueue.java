package io.phaseloop.internal.engine;

/**
 * Tells overload from a queue that is long but will drain. Like CoDel, it goes by whether long
 * waits last. But the queue after a pause or a burst can last for seconds too, so only the time in
 * which the queue did not shrink is counted.
 *
 * <p>Each round of a {@link Backlog} works off what came during the round before. If it takes at
 * least as long, work was coming as fast as the loop can do it, for all of that earlier round. The
 * loop's thread owns it.
 */
final class StandingQueue {
  /** One pause that is followed by a longer one proves nothing. */
  private static final int FEWEST_ROUNDS = 2;

  private final long delayNanos;
  private final long lastingNanos;

  // The latest long round.
  private long lastNanos;
  private long lastEndNanos;

  // The rounds of this run of long ones during which the queue did not shrink.
  private long provenNanos;
  private int provenRounds;

  private boolean stood;

  /** A queue stands once it has kept waits above the delay for the lasting time. */
  StandingQueue(long delayNanos, long lastingNanos) {
    this.delayNanos = delayNanos;
    this.lastingNanos = lastingNanos;
  }

  /** Returns whether this round showed the queue to stand. */
  boolean roundEnded(long startNanos, long endNanos) {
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

  /** With a fixed number of clients, the rounds are alike but for noise. */
  private boolean isNoShorter(long nanos) {
    return nanos >= lastNanos - lastNanos / 20;
  }

  /** Short rounds may come between long ones, as while handlers wait for a database. */
  private boolean continuesRun(long startNanos) {
    return lastNanos > 0 && startNanos - lastEndNanos <= delayNanos;
  }
}
