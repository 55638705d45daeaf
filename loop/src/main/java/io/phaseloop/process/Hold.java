package io.phaseloop.process;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;

/** Keeps a loop alive while it is open, and runs an action if the loop ends first. */
final class Hold extends Handle {
  private final Runnable onAbandon;

  Hold(Engine engine, Runnable onAbandon) {
    super(engine);
    this.onAbandon = onAbandon;
  }

  @Override
  protected void abandon() {
    onAbandon.run();
  }
}
