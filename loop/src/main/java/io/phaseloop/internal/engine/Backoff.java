package io.phaseloop.internal.engine;

/** Waits for another thread's next few instructions. */
final class Backoff {
  /** A thread that takes longer than this many looks has been descheduled, and needs a core. */
  private static final int SPINS = 128;

  private Backoff() {}

  @SuppressWarnings("ThreadPriorityCheck") // Yielding only shortens the wait.
  static void pause(int tries) {
    if (tries < SPINS) {
      Thread.onSpinWait();
    } else {
      Thread.yield();
    }
  }
}
