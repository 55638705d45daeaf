package io.phaseloop.internal.watch;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.probe.Probe;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Asks a loop whether it moves. The loop answers as it next starts a callback, polls or sleeps. It
 * also notes the time of the next few such steps, which tells when a long callback began, and then
 * removes the probe, so that a busy loop runs nearly all of its callbacks with none.
 */
final class ProgressCheck extends Probe {
  private static final int TIMED_STEPS = 64;

  /**
   * If a loop uses up the timed steps before the next look, timing them has told nothing. So for
   * this many looks it only answers, and then it is tried again.
   */
  private static final int LOOKS_WITHOUT_TIMING = 7;

  private final LongSupplier clock;
  private final Runnable onAnswer;

  // The loop's thread clears both as it ends, so that it is not held until the next look.
  volatile @Nullable Engine engine;
  volatile @Nullable Thread thread;

  // The loop writes these. The watchdog resets the first two as it asks again.
  volatile boolean answered;
  private volatile int stepsLeft = TIMED_STEPS;
  volatile long answeredAtNanos;
  private volatile long lastStepAtNanos;
  private volatile boolean lastStepWasSleep;

  /** The looks that are left of {@link #LOOKS_WITHOUT_TIMING}. Only the watchdog uses it. */
  private int untimedLooks;

  ProgressCheck(Engine engine, LongSupplier clock, Runnable onAnswer) {
    super(false);
    this.engine = engine;
    this.clock = clock;
    this.onAnswer = onAnswer;
  }

  /** Asks again. Returns how long the present step has lasted, or -1 if that is a sleep. */
  long ask(Engine loop, long nowNanos) {
    boolean timedAll = stepsLeft > 0;
    if (untimedLooks > 0) {
      untimedLooks--;
    } else if (!timedAll) {
      untimedLooks = LOOKS_WITHOUT_TIMING;
    }
    stepsLeft = untimedLooks > 0 ? 1 : TIMED_STEPS;
    answered = false;
    try {
      loop.probes().attach(this);
    } catch (OutOfMemoryError full) {
      answered = true; // The loop was never asked, so its silence must not count as a stall.
    }
    long sinceLastNanos = Math.max(nowNanos - lastStepAtNanos, 0);
    // An untimed step began at some time after the last timed one.
    return !timedAll ? sinceLastNanos / 2 : lastStepWasSleep ? -1 : sinceLastNanos;
  }

  @Override
  protected void begin(Kind kind, Object callback) {
    answer(false);
  }

  @Override
  protected void iteration() {
    answer(false);
  }

  @Override
  protected void sleep() {
    answer(true);
  }

  private void answer(boolean sleeps) {
    Engine loop = engine;
    int left = stepsLeft - 1;
    stepsLeft = left;
    // Detach before writing answered, which lets the watchdog attach this again. In the other order
    // we could remove its new check, and the loop would look stalled.
    if (left <= 0 && loop != null) {
      loop.probes().detach(this);
    }
    long nowNanos = clock.getAsLong();
    lastStepAtNanos = nowNanos;
    lastStepWasSleep = sleeps;
    if (!answered && loop != null) {
      loop.currentRoute().betweenCallbacks();
      thread = Thread.currentThread();
      answeredAtNanos = nowNanos;
      answered = true;
      onAnswer.run();
    }
  }
}
