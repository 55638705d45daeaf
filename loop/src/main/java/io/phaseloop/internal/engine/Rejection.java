package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.Scope;
import org.jspecify.annotations.Nullable;

/** A promise's rejection that had no handler when it happened. The loop's thread owns it. */
public final class Rejection {
  final Throwable reason;
  boolean handled;
  boolean reported;

  /** Who gets it if it stays unhandled. Cleared then, since the promise may live long. */
  Scope.@Nullable FailureTaker owner;

  Rejection(Throwable reason, Scope.@Nullable FailureTaker owner) {
    this.owner = owner;
    this.reason = reason;
  }

  public Throwable reason() {
    return reason;
  }
}
