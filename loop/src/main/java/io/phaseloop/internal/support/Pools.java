package io.phaseloop.internal.support;

import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.WorkerPool;
import io.phaseloop.internal.engine.Engine;
import org.jspecify.annotations.Nullable;

/** Finds the pool for a call that belongs on a loop. */
public final class Pools {
  private Pools() {}

  /** {@link WorkerPool#current()} for an operation, which the error names if there is no loop. */
  public static WorkerPool current(String operation) {
    return Engines.loopOf(Engine.require(operation)).pool();
  }

  /**
   * A job's outcome, but rejected if the signal has aborted by the time that the loop hears of it.
   * So the outcome does not depend on how fast the pool was.
   */
  public static <T> Promise<T> unlessAborted(Promise<T> job, @Nullable AbortSignal signal) {
    if (signal == null) {
      return job;
    }
    return job.then(
        value -> {
          signal.throwIfAborted();
          return value;
        });
  }
}
