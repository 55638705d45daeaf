package io.phaseloop.net;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.FailureOwner;

/** Gives an accepted socket the failures of the work that its handler began. */
final class SocketOwner extends FailureOwner {
  private final Socket socket;

  SocketOwner(Engine engine, Socket socket) {
    super(engine);
    this.socket = socket;
  }

  @Override
  protected boolean isOpen() {
    return !socket.isDestroyed();
  }

  @Override
  protected void fail(Throwable error) {
    socket.unhandledError(error);
  }
}
