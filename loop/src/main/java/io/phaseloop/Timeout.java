package io.phaseloop;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.timer.TimerNode;
import io.phaseloop.internal.timer.Timers;
import io.phaseloop.internal.util.Nanos;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Node's timer: at least a millisecond, and an interval never catches up. */
final class Timeout extends TimerNode implements Timer {
  private static final long SHORTEST_DELAY_NANOS = 1_000_000;

  private final Engine engine;
  private final long delayNanos;
  private final boolean repeats;

  /** Whether an interval's callback is running. */
  private boolean repeating;

  /**
   * Cleared by whichever thread cancels. It need not be volatile: the timer's retired mark is what
   * stops it.
   */
  private @Nullable Runnable callback;

  private Timeout(Engine engine, Runnable callback, long delayNanos, boolean repeats) {
    this.engine = engine;
    this.callback = callback;
    this.delayNanos = delayNanos;
    this.repeats = repeats;
  }

  static Timer start(Engine engine, Runnable callback, Duration delay, boolean repeats) {
    Runnable scoped = Scoped.runnable(callback);
    Objects.requireNonNull(delay, "delay must not be null");
    Timeout timer =
        new Timeout(engine, scoped, Math.max(Nanos.of(delay), SHORTEST_DELAY_NANOS), repeats);
    engine.noteOrigin(timer);
    timer.arm();
    return timer;
  }

  private void arm() {
    Timers timers = engine.timers();
    timers.setAt(this, Nanos.after(timers.nowNanos(), delayNanos));
  }

  @Override
  public void run() {
    Runnable body = callback;
    if (body == null) {
      return;
    }
    if (repeats) {
      arm();
      repeating = true;
    }
    try {
      body.run();
    } finally {
      repeating = false;
    }
  }

  @Override
  public String describe() {
    return (repeats ? "interval of " : "timeout of ") + Nanos.inWords(delayNanos);
  }

  @Override
  protected boolean waitsForTasks() {
    return false;
  }

  @Override
  protected void abandon() {
    callback = null;
  }

  @Override
  public void cancel() {
    callback = null;
    engine.timers().cancel(this);
  }

  @Override
  public Timer refresh() {
    engine.checkThread("Timer.refresh");
    if (!repeating) {
      arm();
    }
    return this;
  }

  @Override
  public Timer ref() {
    engine.checkThread("Timer.ref");
    engine.timers().setReferenced(this, true);
    return this;
  }

  @Override
  public Timer unref() {
    engine.checkThread("Timer.unref");
    engine.timers().setReferenced(this, false);
    return this;
  }

  @Override
  public boolean hasRef() {
    engine.checkThread("Timer.hasRef");
    return isReferenced();
  }
}
