package io.phaseloop.internal.handoff;

import java.util.concurrent.locks.LockSupport;

/** Waits for another thread to finish a step of a few instructions: spins at first, then sleeps. */
public final class Backoff {
  /** A thread that takes longer than this many spins has been descheduled, and needs a core. */
  private static final int SPINS = 128;

  /**
   * A short sleep works better than a yield, which may give the core to any thread and costs the
   * caller its whole time slice.
   */
  private static final long NAP_NANOS = 50_000;

  private static final long LONG_NAP_NANOS = 1_000_000;

  private Backoff() {}

  /** For a thread that is part of a flood: leaves the cores to the others for a while. */
  public static void standBack() {
    LockSupport.parkNanos(LONG_NAP_NANOS);
  }

  public static void pause(int tries) {
    if (tries < SPINS) {
      Thread.onSpinWait();
    } else {
      LockSupport.parkNanos(NAP_NANOS);
    }
  }
}
