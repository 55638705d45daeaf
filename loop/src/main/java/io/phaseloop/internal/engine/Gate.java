package io.phaseloop.internal.engine;

import java.util.function.BooleanSupplier;

/** Whether a loop still takes work from other threads. Its inboxes share it. Thread-safe. */
final class Gate {
  /** Written under the lock. It may be true for a moment only, inside {@link #shutIf}. */
  private volatile boolean shut;

  /** The lock-free check: false is certain, true needs {@link #isShut()}. */
  boolean looksShut() {
    return shut;
  }

  synchronized boolean isShut() {
    return shut;
  }

  synchronized void shut() {
    shut = true;
  }

  /** Shuts the gate, unless work slipped in just before; nobody is refused in that case. */
  synchronized boolean shutIf(BooleanSupplier nothingCameIn) {
    if (!shut) {
      shut = true;
      shut = nothingCameIn.getAsBoolean();
    }
    return shut;
  }
}
