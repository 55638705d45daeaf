package io.phaseloop.internal.engine;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Measures how long work waits for a loop. A poll takes all that is ready, so what it finds came
 * since the poll before, and then waits for what is ahead of it. A <em>round</em> is the time that
 * the loop needs for what one poll found. That is one iteration, or several if its tasks outlast
 * their budget.
 *
 * <p>Unless a server sheds load, it reads the clock only in iterations that have socket events,
 * twice in each. The loop's thread owns it.
 */
public final class Backlog {
  private static final long WARNING_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long WARNING_LASTING_NANOS = TimeUnit.SECONDS.toNanos(4);

  private final LongSupplier clock;
  private final Runnable warning;
  private final StandingQueue unshed =
      new StandingQueue(WARNING_DELAY_NANOS, WARNING_LASTING_NANOS);
  private Shedder[] shedders = {};

  private boolean inIteration;
  private long polls;
  private long polledNanos;
  private long iterationEndNanos;
  private long iterationNanos;

  // The mean time in the kernel's buffers of what the latest poll found, and the poll before it.
  private long bufferedNanos;
  private long earlierBufferedNanos;

  private boolean inRound;
  private long roundStartNanos;

  // A task of our own marks the end of the tasks that belong to the round.
  private boolean roundIsMarked;
  private boolean markIsQueued;
  private long markedNanos;

  /** The warning is called whenever the loop has stayed overloaded with nobody to shed load. */
  Backlog(LongSupplier clock, Runnable warning) {
    this.clock = clock;
    this.warning = warning;
  }

  /** Servers with the same limit share one, since they share the loop's queue. */
  public Shedder shedder(long maxDelayNanos) {
    for (Shedder each : shedders) {
      if (each.maxDelayNanos == maxDelayNanos) {
        return each;
      }
    }
    Shedder added = new Shedder(this, maxDelayNanos);
    shedders = Arrays.copyOf(shedders, shedders.length + 1);
    shedders[shedders.length - 1] = added;
    socketEvent(); // The caller may have a request in hand, which needs a poll to be timed from.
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

  /** Only while an iteration is timed. */
  long sincePollNanos() {
    return clock.getAsLong() - polledNanos;
  }

  /** Whether {@link #mark} should be queued, if tasks are left over. */
  boolean wantsMark() {
    return hasShedder() && !roundIsMarked;
  }

  /** Returns a task, and keeps the round open until that has run. */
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
    polledNanos = clock.getAsLong();
    // If the poll had to wait, nothing had come during the last iteration.
    long idleNanos = polledNanos - iterationEndNanos;
    earlierBufferedNanos = bufferedNanos;
    bufferedNanos = iterationNanos == 0 ? 0 : Math.max(iterationNanos - idleNanos, 0) / 2;
    if (!inRound) {
      inRound = true;
      roundStartNanos = polledNanos;
    }
  }

  private void endIteration() {
    inIteration = false;
    iterationEndNanos = clock.getAsLong();
    iterationNanos = iterationEndNanos - polledNanos;
    if (markIsQueued) {
      return;
    }
    inRound = false;
    roundIsMarked = false;
    for (Shedder each : shedders) {
      each.roundEnded(roundStartNanos, iterationEndNanos);
    }
    if (!hasShedder() && unshed.roundEnded(roundStartNanos, iterationEndNanos)) {
      warning.run();
    }
  }
}
