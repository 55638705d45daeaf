package io.phaseloop;

import io.phaseloop.internal.engine.Engine;
import java.time.Duration;

/** A timer and an abort listener, of which the first to act removes the other. */
final class AbortableDelay {
  private final Promise<Void> elapsed;
  private final Timer timer;
  private final Registration listening;

  private AbortableDelay(Engine engine, Duration delay, AbortSignal signal) {
    elapsed = new Promise<>(engine);
    timer = Timeout.start(engine, this::expired, delay, false);
    listening = signal.onAbort(this::aborted);
  }

  static Promise<Void> start(Engine engine, Duration delay, AbortSignal signal) {
    return signal.isAborted()
        ? Promise.reject(signal.reason())
        : new AbortableDelay(engine, delay, signal).elapsed;
  }

  private void expired() {
    listening.remove();
    elapsed.fulfil(null);
  }

  private void aborted(AbortException reason) {
    timer.cancel();
    elapsed.fail(reason);
  }
}
