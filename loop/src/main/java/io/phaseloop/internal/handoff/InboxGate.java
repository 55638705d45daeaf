package io.phaseloop.internal.handoff;

import java.util.function.BooleanSupplier;

/** Whether a loop still takes work from other threads. Its inboxes share it. Thread-safe. */
public final class InboxGate {
  /** Written under the lock. It may be true for a moment only, inside {@link #shutIf}. */
  private volatile boolean shut;

  /** The lock-free check: false is certain, true needs {@link #isShut()}. */
  public boolean looksShut() {
    return shut;
  }

  public synchronized boolean isShut() {
    return shut;
  }

  public synchronized void shut() {
    shut = true;
  }

  /** Shuts the gate, unless work slipped in just before; nobody is refused in that case. */
  public synchronized boolean shutIf(BooleanSupplier nothingCameIn) {
    if (!shut) {
      shut = true;
      shut = nothingCameIn.getAsBoolean();
    }
    return shut;
  }
}
