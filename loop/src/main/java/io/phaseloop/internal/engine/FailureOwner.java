package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.Scope;

/**
 * A request or a connection, as the taker of failures in the work that its handler began. It
 * follows that work in the {@link Scope}, and gets what would otherwise be an uncaught exception or
 * an unhandled rejection, so that a peer cannot end the loop.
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

  /** An error that is excused has been reported, but may still leave a peer waiting. */
  private void deliver(Throwable error) {
    if (!engine.faults().hasExcused(error) || (isOpen() && !engine.lifecycle().isClosing())) {
      fail(error);
    }
  }
}
