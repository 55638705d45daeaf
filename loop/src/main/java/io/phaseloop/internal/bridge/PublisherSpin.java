package io.phaseloop.internal.bridge;

import io.netty.util.concurrent.FastThreadLocalThread;
import io.phaseloop.internal.engine.SpinCredit;
import io.phaseloop.internal.util.FailureBackoff;

/**
 * Keeps a publisher's thread awake for a moment when it has sent all that was requested. If the
 * consumer keeps up, the next request is microseconds away, and would otherwise have to wake that
 * thread. No element is held back, and none is requested early. Spins that fail become rare, so a
 * slow consumer costs next to nothing. The publisher's thread owns it.
 */
final class PublisherSpin {
  /** About the CPU time of the sleep and wake-up that a spin saves. */
  private static final long LONGEST_SPIN_NANOS = 10_000;

  private static final int MOST_SKIPS = 32;

  private final FailureBackoff backoff = new FailureBackoff(MOST_SKIPS);

  PublisherSpin() {
    backoff.note(false); // Leaves out the first spin: many streams end with their first request.
  }

  void awaitDemand(DemandWindow window) {
    // An event loop's thread has other channels to serve, and one of ours spins by itself.
    if (Thread.currentThread() instanceof FastThreadLocalThread
        || !SpinCredit.hasSpareCore()
        || backoff.skips()) {
      return;
    }
    long startNanos = System.nanoTime();
    while (!window.hasFreshDemand()) {
      if (System.nanoTime() - startNanos >= LONGEST_SPIN_NANOS) {
        backoff.note(false);
        return;
      }
      Thread.onSpinWait();
    }
    backoff.note(true);
  }
}
