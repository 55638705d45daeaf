package io.phaseloop.net;

import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.SystemException;
import io.phaseloop.internal.engine.Engine;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * Whether and where a {@link Server} listens, from {@code listen} to {@code close}. It is idle,
 * preparing (loading certificates or looking up a name), listening, or failed. The loop's thread
 * owns it.
 */
final class ListenState {
  private final Engine engine;
  private final Server server;
  private final SocketOptions options;

  /** Set while it listens. */
  private @Nullable ConnectionSource source;

  /** Set while it prepares. It tells that {@code listen} from one that a close has cancelled. */
  private @Nullable Object preparation;

  /** Whether the latest {@code listen} has failed, and no {@code close} has followed that. */
  private boolean failed;

  /** How many sources have been closed, but still hold their address. */
  private int closingSources;

  private int backlog;
  private boolean referenced = true;

  ListenState(Engine engine, Server server, SocketOptions options) {
    this.engine = engine;
    this.server = server;
    this.options = options;
  }

  /** Whether it listens, or is preparing to. */
  boolean isStarted() {
    return source != null || preparation != null;
  }

  boolean hasFailed() {
    return failed;
  }

  boolean isListening() {
    return source != null && source.isOpen();
  }

  /** Whether every address that it has stopped listening on is free again. */
  boolean hasFreedAddresses() {
    return closingSources == 0;
  }

  @Nullable SocketAddress address() {
    return source == null ? null : source.address();
  }

  void setBacklog(int connections) {
    backlog = connections;
  }

  boolean isReferenced() {
    return referenced;
  }

  void setReferenced(boolean isReferenced) {
    referenced = isReferenced;
    if (source != null) {
      source.setReferenced(isReferenced);
    }
  }

  /** It must not be started. */
  <A extends SocketAddress> Promise<A> listen(A address, Class<A> type) {
    failed = false;
    boolean needsLookup = address instanceof InetSocketAddress inet && inet.isUnresolved();
    return needsLookup || options.values.tls != null
        ? bindLater(address, type)
        : bindNow(address, type);
  }

  /** Takes its connections from a cluster. It must not be started. */
  void listen(ConnectionSource share) {
    source = share;
  }

  /** Becomes idle now. If it was listening, it calls back once the address is free. */
  void stop(Runnable freed) {
    failed = false;
    preparation = null;
    if (source != null) {
      closingSources++;
      source.close(
          () -> {
            closingSources--;
            freed.run();
          });
      source = null;
    }
  }

  /** Binds at once and, as Node does, reports that on the next tick. */
  private <A extends SocketAddress> Promise<A> bindNow(A address, Class<A> type) {
    ConnectionSource bound;
    try {
      bound = bind(address);
    } catch (SystemException | RuntimeException failure) {
      failed = true;
      return Promise.reject(failure);
    }
    Resolvers<A> listening = Promise.withResolvers();
    engine.nextTick(
        () -> {
          if (bound.equals(source)) {
            listening.resolve(type.cast(bound.address()));
          } else {
            listening.reject(cancelled(address));
          }
        });
    return listening.promise();
  }

  /** Binds once the certificates have loaded and the name has an address. */
  private <A extends SocketAddress> Promise<A> bindLater(A address, Class<A> type) {
    Object own = new Object();
    preparation = own;
    return server
        .load()
        .thenCompose(loaded -> Addresses.first(address, options))
        .then(
            found -> {
              if (!own.equals(preparation)) {
                throw cancelled(address);
              }
              return type.cast(bind(found).address());
            })
        .andFinally(
            () -> {
              if (own.equals(preparation)) {
                preparation = null;
                failed = source == null;
              }
            });
  }

  private ConnectionSource bind(SocketAddress address) throws SystemException {
    Acceptor acceptor =
        Acceptor.open(engine, address, backlog, server::accept, server::acceptFailed);
    acceptor.inheritOrigin(server);
    acceptor.setReferenced(referenced);
    source = acceptor;
    return acceptor;
  }

  /** The program has closed the server itself, so it need not handle this error. */
  private SystemException cancelled(SocketAddress address) {
    failed = !isStarted();
    SystemException error =
        SystemException.of("ECANCELED", "the server was closed first", "listen", null)
            .withAddress(address);
    engine.faults().excuse(error);
    return error;
  }
}
