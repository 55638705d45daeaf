package io.phaseloop.internal.engine;

import org.jspecify.annotations.Nullable;

/** A callback for the check phase. The loop's thread owns it. */
public abstract class ImmediateNode {
  /** Null once it has run or was cancelled. */
  @Nullable Runnable callback;

  boolean unreferenced;

  protected ImmediateNode(Runnable callback) {
    this.callback = callback;
  }

  protected final boolean keepsAlive() {
    return callback != null && !unreferenced;
  }
}
