package io.phaseloop.stream;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;

/**
 * Closes streams that are still in use when their loop ends, and keeps no loop alive. Error
 * listeners are told, unless the loop ended for lack of work; a stream with no listener causes no
 * uncaught error. The loop's thread owns it.
 */
abstract class LoopEnd extends Handle {
  private final Engine engine;

  LoopEnd(Engine engine) {
    super(engine);
    this.engine = engine;
    setReferenced(false);
  }

  /** Does nothing to streams that have closed meanwhile. */
  abstract void cutOff(Throwable reason);

  @Override
  protected final void abandon() {
    // Wait a task: closing the sockets and other handles may still end the streams, with a better
    // reason.
    if (!engine.tryExecute(this::cutOffNow)) {
      cutOffNow();
    }
  }

  private void cutOffNow() {
    Throwable reason =
        new StreamException(
            "ERR_STREAM_PREMATURE_CLOSE", engine + " ended before all of the data had passed");
    engine.faults().excuse(reason);
    cutOff(reason);
  }
}
