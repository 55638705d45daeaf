package io.phaseloop.internal.watch;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.LoopCounters;

/**
 * Samples a loop's delay without waking it: at each look, how long the loop works on before it
 * starts its next iteration. A sleeping loop has none. It keeps the figures of the last minute.
 *
 * <p>The watchdog's thread samples, and any thread may read the figures.
 */
final class DelaySampler {
  private static final long SLOT_NANOS = SECONDS.toNanos(10);
  private static final int SLOTS = 6;
  private static final int MOST_SAMPLES_PER_DELAY = 1000;
  private static final long NONE = -1;

  /** The figures of the last minute, or of the loop's life if that is shorter. */
  record Recent(double utilization, long meanDelayNanos, long maxDelayNanos) {}

  private static final class Slot {
    long number;
    long activeNanos;
    long maxDelayNanos;

    /** The sum of each sample times the period that it covers. Divided by the time, the mean. */
    double delayArea;
  }

  private final Watchdog watchdog;
  private final long originNanos;

  // Guarded by this object.
  private final Slot[] slots = new Slot[SLOTS];
  private long countedActiveNanos;

  // When the open sample began and ended. The clock is the loop's total time at work, so that a
  // sleep in between does not count.
  private volatile long askedAtNanos = NONE;
  private volatile long answeredAtNanos = NONE;

  DelaySampler(Watchdog watchdog) {
    this.watchdog = watchdog;
    this.originNanos = watchdog.nowNanos();
    for (int i = 0; i < SLOTS; i++) {
      slots[i] = new Slot();
    }
  }

  void look(Engine loop, long nowNanos, long periodNanos) {
    boolean asleep = LoopCounters.isAsleep(loop);
    long activeNanos = LoopCounters.activeNanos(loop);
    countActive(nowNanos, activeNanos);
    if (askedAtNanos != NONE) {
      long answerNanos = answeredAtNanos;
      if (answerNanos == NONE && !asleep) {
        return;
      }
      long delayNanos =
          Math.max((answerNanos == NONE ? activeNanos : answerNanos) - askedAtNanos, 0);
      askedAtNanos = NONE;
      record(loop, nowNanos, delayNanos, periodNanos);
    }
    if (asleep) {
      watchdog.delayed(loop, 0);
    } else {
      answeredAtNanos = NONE;
      askedAtNanos = activeNanos;
      loop.atNextIteration(() -> answeredAtNanos = LoopCounters.activeNanos(loop));
    }
  }

  /** A long delay also counts for the samples that were not taken while it lasted. */
  private void record(Engine loop, long nowNanos, long delayNanos, long periodNanos) {
    long stepNanos = Math.max(periodNanos, delayNanos / MOST_SAMPLES_PER_DELAY);
    double area = 0;
    for (long nanos = delayNanos; nanos >= 0; nanos -= stepNanos) {
      watchdog.delayed(loop, nanos);
      area += (double) nanos * (double) stepNanos;
    }
    synchronized (this) {
      Slot slot = slot(nowNanos);
      slot.delayArea += area;
      slot.maxDelayNanos = Math.max(slot.maxDelayNanos, delayNanos);
    }
  }

  synchronized Recent recent(Engine loop) {
    long nowNanos = watchdog.nowNanos();
    long activeNowNanos = LoopCounters.activeNanos(loop);
    countActive(nowNanos, activeNowNanos);
    long askedNanos = askedAtNanos;
    // A delay that still lasts counts as far as it has come.
    long maxNanos =
        askedNanos == NONE || answeredAtNanos != NONE
            ? 0
            : Math.max(activeNowNanos - askedNanos, 0);
    double area = (double) maxNanos * (double) maxNanos / 2;
    long oldest = Math.max(slot(nowNanos).number - (SLOTS - 1), 0);
    long activeNanos = 0;
    for (Slot slot : slots) {
      if (slot.number >= oldest) {
        activeNanos += slot.activeNanos;
        area += slot.delayArea;
        maxNanos = Math.max(maxNanos, slot.maxDelayNanos);
      }
    }
    double windowNanos = (double) Math.max(nowNanos - originNanos - oldest * SLOT_NANOS, 1);
    return new Recent(
        Math.min((double) activeNanos / windowNanos, 1),
        Math.min(Math.round(area / windowNanos), maxNanos),
        maxNanos);
  }

  private synchronized void countActive(long nowNanos, long activeNanos) {
    if (activeNanos > countedActiveNanos) {
      slot(nowNanos).activeNanos += activeNanos - countedActiveNanos;
      countedActiveNanos = activeNanos;
    }
  }

  private Slot slot(long nowNanos) {
    long number = (nowNanos - originNanos) / SLOT_NANOS;
    Slot slot = slots[(int) (number % SLOTS)];
    if (slot.number < number) {
      slot.number = number;
      slot.activeNanos = 0;
      slot.maxDelayNanos = 0;
      slot.delayArea = 0;
    }
    return slot;
  }
}
