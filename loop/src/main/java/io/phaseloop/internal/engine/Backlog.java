package io.phaseloop.internal.engine;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Measures how long work waits for a loop, for load shedding and the overload warning.
 *
 * <p>A poll takes everything that is ready. So a request waits first in the kernel, until the next
 * poll, and then behind the other work that the same poll found. A <em>round</em> is the time that
 * the loop needs for all that one poll found: one iteration, or several if its tasks outlast their
 * budget.
 *
 * <p>Unless a server sheds load, it reads the clock only in iterations that have socket events, and
 * only once in each while they follow each other quickly. The loop's thread owns it.
 */
public final class Backlog {
  private static final long WARNING_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long WARNING_LASTING_NANOS = TimeUnit.SECONDS.toNanos(4);

  /** While polls are closer together than this, no round can count towards the warning. */
  private static final long QUICK_NANOS = WARNING_DELAY_NANOS / 4;

  private final LongSupplier clock;
  private final Runnable warning;
  private final StandingQueue unshed =
      new StandingQueue(WARNING_DELAY_NANOS, WARNING_LASTING_NANOS);
  private Shedder[] shedders = {};

  private boolean inIteration;
  private long slowPollAtNanos;
  private long polls;
  private long polledNanos;
  private long iterationEndNanos;
  private long iterationNanos;

  // The mean time that events waited in the kernel: those of the latest poll, and of the one
  // before.
  private long bufferedNanos;
  private long earlierBufferedNanos;

  private boolean inRound;
  private long roundStartNanos;
  private long idleBeforeRoundNanos;

  // Whether a marker task was queued behind this round's tasks. The round lasts until it has run.
  private boolean roundIsMarked;
  private boolean markIsQueued;
  private long markedNanos;

  /** The warning is called whenever the loop has stayed overloaded with nobody to shed load. */
  Backlog(LongSupplier clock, Runnable warning) {
    this.clock = clock;
    this.warning = warning;
  }

  /**
   * The shedder for this limit. Servers with the same limit share one, since they share the loop's
   * queue.
   */
  public Shedder shedder(long maxDelayNanos) {
    for (Shedder each : shedders) {
      if (each.maxDelayNanos == maxDelayNanos) {
        return each;
      }
    }
    Shedder added = new Shedder(this, maxDelayNanos);
    shedders = Arrays.copyOf(shedders, shedders.length + 1);
    shedders[shedders.length - 1] = added;
    // The caller may be about to judge a request, whose wait is measured from the start of an
    // iteration.
    socketEvent();
    return added;
  }

  /** Whether any server on this loop sheds load. */
  public boolean hasShedder() {
    return shedders.length > 0;
  }

  void beforePoll() {
    if (inIteration) {
      endIteration();
    }
  }

  void socketEvent() {
    if (!inIteration) {
      beginIteration();
    }
  }

  /** Requests also wait behind the timers and tasks of an iteration without socket events. */
  void afterPoll() {
    if (hasShedder()) {
      socketEvent();
    }
  }

  boolean isTimingIteration() {
    return inIteration;
  }

  /** The time since the latest poll returned. Valid only while {@link #isTimingIteration()}. */
  long sincePollNanos() {
    return clock.getAsLong() - polledNanos;
  }

  /** Whether {@link #mark} should be queued, if tasks are left over. */
  boolean wantsMark() {
    return hasShedder() && !roundIsMarked;
  }

  /** Returns the marker task for the caller to queue. The round does not end until it has run. */
  Runnable mark() {
    roundIsMarked = true;
    markIsQueued = true;
    markedNanos = clock.getAsLong();
    return () -> markIsQueued = false;
  }

  long nowNanos() {
    return clock.getAsLong();
  }

  long polls() {
    return polls;
  }

  long roundStartNanos() {
    return roundStartNanos;
  }

  /** The time between the end of the previous round and the start of this one. */
  long idleBeforeRoundNanos() {
    return idleBeforeRoundNanos;
  }

  /**
   * How long a request that starts now has waited, or how long tasks have if that is longer. The
   * request of a new connection has also spent an iteration in the queue of connections to accept.
   */
  long waitNanos(long nowNanos, boolean isNewConnection) {
    long kernelNanos = isNewConnection ? 2 * bufferedNanos + earlierBufferedNanos : bufferedNanos;
    return Math.max(
        nowNanos - polledNanos + kernelNanos, markIsQueued ? nowNanos - markedNanos : 0);
  }

  private void beginIteration() {
    inIteration = true;
    polls++;
    long earlierPolledNanos = polledNanos;
    polledNanos = clock.getAsLong();
    if (polledNanos - earlierPolledNanos >= QUICK_NANOS) {
      slowPollAtNanos = polledNanos;
    }
    // If the poll had to wait, nothing had come during the last iteration.
    long idleNanos = polledNanos - iterationEndNanos;
    earlierBufferedNanos = bufferedNanos;
    bufferedNanos = iterationNanos == 0 ? 0 : Math.max(iterationNanos - idleNanos, 0) / 2;
    if (!inRound) {
      inRound = true;
      roundStartNanos = polledNanos;
      idleBeforeRoundNanos = polls == 1 ? 0 : idleNanos;
    }
  }

  private void endIteration() {
    inIteration = false;
    // The warning is about seconds of long rounds, so it can afford to miss the first of them.
    boolean isTimed = hasShedder() || polledNanos - slowPollAtNanos <= WARNING_DELAY_NANOS;
    iterationEndNanos = isTimed ? clock.getAsLong() : polledNanos;
    iterationNanos = iterationEndNanos - polledNanos;
    if (markIsQueued) {
      return;
    }
    inRound = false;
    roundIsMarked = false;
    for (Shedder each : shedders) {
      each.roundEnded(roundStartNanos, iterationEndNanos);
    }
    if (!hasShedder()
        && unshed.roundEnded(idleBeforeRoundNanos, roundStartNanos, iterationEndNanos)) {
      warning.run();
    }
  }
}
