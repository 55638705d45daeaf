package io.phaseloop.net;

import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Resolvers;
import io.phaseloop.SystemException;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Listeners;
import io.phaseloop.stream.Callback;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What waits for a client's socket to connect: listeners, promises, and one write or the end. The
 * loop's thread owns it.
 */
final class PendingConnection {
  final Connector connector;
  final Listeners<Socket> listeners = new Listeners<>();

  private final Engine engine;
  private final Socket socket;

  /** The callback of the write that waits, or with no chunks, that of the end. */
  private @Nullable Callback step;

  private @Nullable List<ByteBuffer> chunks;

  PendingConnection(Engine engine, Socket socket, SocketOptions options) {
    this.engine = engine;
    this.socket = socket;
    this.connector = new Connector(engine, socket, options);
  }

  /** See {@link Socket#connected()}. */
  Promise<Socket> promise() {
    Resolvers<Socket> outcome = Promise.withResolvers();
    if (socket.isClosed()) {
      outcome.reject(reasonForNotConnecting());
    } else {
      Registration errors = socket.onError(error -> {});
      socket.onClose(() -> outcome.reject(reasonForNotConnecting()));
      socket.onConnect(
          () -> {
            errors.remove();
            outcome.resolve(socket);
          });
    }
    return outcome.promise();
  }

  void holdWrite(List<ByteBuffer> written, Callback done) {
    chunks = written;
    step = done;
  }

  void holdEnd(Callback done) {
    step = done;
  }

  /** The socket has connected, and takes up what was held. */
  void resume() {
    Callback done = step;
    List<ByteBuffer> written = chunks;
    step = null;
    chunks = null;
    if (done != null && written != null) {
      socket.doWritev(written, done);
    } else if (done != null) {
      socket.doFinal(done);
    }
  }

  /** The socket is closing unconnected. A write that was held fails after the close event. */
  void failWrite() {
    Callback done = step;
    if (done != null && chunks != null) {
      chunks = null;
      engine.nextTick(() -> done.done(closedBeforeConnection("write")));
    }
  }

  private Throwable reasonForNotConnecting() {
    Throwable error = socket.error();
    return error != null ? error : closedBeforeConnection("connect");
  }

  private SystemException closedBeforeConnection(String operation) {
    return SystemException.of(
            "ERR_SOCKET_CLOSED_BEFORE_CONNECTION",
            "the socket closed before it had connected",
            operation,
            socket.error())
        .withAddress(socket.remoteAddress());
  }
}
