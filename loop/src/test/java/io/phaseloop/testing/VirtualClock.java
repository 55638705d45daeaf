package io.phaseloop.testing;

import io.phaseloop.Loop;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** A clock that moves only when told to. Its readings overflow a moment after its start. */
public final class VirtualClock implements LongSupplier {
  private static final long ORIGIN_NANOS = Long.MAX_VALUE - 150_000;

  private final AtomicLong elapsedNanos = new AtomicLong();

  @Override
  public long getAsLong() {
    return ORIGIN_NANOS + elapsedNanos.get();
  }

  public void advance(Duration time) {
    elapsedNanos.addAndGet(time.toNanos());
  }

  /** Moves the clock by this step in each iteration of the loop, without keeping that alive. */
  public void stepWith(Loop loop, Duration step) {
    loop.onIdle(() -> advance(step)).unref();
  }

  public long millis() {
    return elapsedNanos.get() / 1_000_000;
  }

  public long micros() {
    return elapsedNanos.get() / 1_000;
  }
}
