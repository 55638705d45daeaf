package io.phaseloop.internal.engine;

/** A promise's rejection that had no handler when it happened. The loop's thread owns it. */
public final class Rejection {
  final Throwable reason;
  boolean handled;
  boolean reported;

  Rejection(Throwable reason) {
    this.reason = reason;
  }

  public Throwable reason() {
    return reason;
  }
}
