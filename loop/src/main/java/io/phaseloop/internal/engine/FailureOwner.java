package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.Scope;

/**
 * A request or a connection that answers for the work that its handler began. It travels with that
 * work in the {@link Scope}, and receives what would otherwise be an uncaught exception or an
 * unhandled rejection, so that a peer cannot end the loop.
 */
public abstract class FailureOwner implements Scope.FailureTaker {
  private final Engine engine;

  protected FailureOwner(Engine engine) {
    this.engine = engine;
  }

  /** Whether a failure can still fail the request or the connection. */
  protected abstract boolean isOpen();

  /** Fails it if it is open, and reports the error. It runs on the loop, as a callback. */
  protected abstract void fail(Throwable error);

  @Override
  public final boolean take(Throwable error) {
    Runnable delivery = () -> deliver(error);
    if (!engine.inLoop()) {
      return engine.tryExecute(delivery);
    }
    engine.nextTick(delivery);
    return true;
  }

  /**
   * An excused error is not reported again, unless the request is still open: its peer must get an
   * answer.
   */
  private void deliver(Throwable error) {
    if (!engine.faults().excused().contains(error)
        || (isOpen() && !engine.lifecycle().isClosing())) {
      fail(error);
    }
  }
}
