package io.phaseloop;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.ImmediateNode;

/** The engine's immediate, with the thread checks that users need. */
final class QueuedImmediate extends ImmediateNode implements Immediate {
  private final Engine engine;

  QueuedImmediate(Engine engine, Runnable callback) {
    super(callback);
    this.engine = engine;
  }

  @Override
  public void cancel() {
    engine.checkThread("Immediate.cancel");
    engine.immediates().cancel(this);
  }

  @Override
  public Immediate ref() {
    engine.checkThread("Immediate.ref");
    engine.immediates().setReferenced(this, true);
    return this;
  }

  @Override
  public Immediate unref() {
    engine.checkThread("Immediate.unref");
    engine.immediates().setReferenced(this, false);
    return this;
  }

  @Override
  public boolean hasRef() {
    engine.checkThread("Immediate.hasRef");
    return keepsAlive();
  }
}
