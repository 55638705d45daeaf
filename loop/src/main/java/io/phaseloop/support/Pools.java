package io.phaseloop.support;

import io.phaseloop.Loop;
import io.phaseloop.WorkerPool;
import io.phaseloop.internal.engine.Engine;

/** Finds the pool for a call that belongs on a loop. */
public final class Pools {
  private Pools() {}

  /** {@link WorkerPool#current()} for an operation, which the error names if there is no loop. */
  public static WorkerPool current(String operation) {
    return ((Loop) Engine.require(operation).front()).pool();
  }
}
