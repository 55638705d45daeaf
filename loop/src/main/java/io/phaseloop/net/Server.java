package io.phaseloop.net;

import static java.util.Objects.requireNonNull;

import io.netty.channel.socket.DuplexChannel;
import io.phaseloop.AbortException;
import io.phaseloop.CodedError;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Resolvers;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Listener;
import io.phaseloop.internal.engine.Listeners;
import io.phaseloop.internal.support.Ranges;
import io.phaseloop.internal.util.Scope;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Accepts TCP or Unix connections: Node's {@code net.Server}. It belongs to its loop.
 *
 * <p>A peer cannot end the loop. When an accepted socket fails, or its handler does, or any work
 * that the handler began and that nothing else handles, that socket closes and the error goes to
 * {@link #onConnectionError}. It goes there too if the socket has closed already.
 */
public class Server {
  private record Failure(Socket socket, Throwable error) {}

  private final Engine engine;
  private final SocketOptions options;
  private final Set<Socket> connections = new LinkedHashSet<>();
  private final Listeners<Socket> connectionListeners = new Listeners<>();
  private final Listeners<Failure> failureListeners = new Listeners<>();
  private final Listeners<SystemException> errorListeners = new Listeners<>();
  private final Listeners<SocketAddress> dropListeners = new Listeners<>();
  private final Listeners<Server> closeListeners = new Listeners<>();

  /** The promises of {@link #close()} that wait for the last connection. */
  private final List<Resolvers<Void>> closing = new ArrayList<>();

  private final ListenState state;

  /** Takes the channels in place of this server, if it is the front of a cluster. */
  private @Nullable Consumer<DuplexChannel> taker;

  private int maxConnections = Integer.MAX_VALUE;

  Server(Engine engine, SocketOptions options) {
    this.engine = engine;
    this.options = options;
    this.state = new ListenState(engine, this, options);
  }

  /** For the server of a protocol, as the HTTP server is a subclass in Node too. */
  protected Server(SocketOptions options) {
    this(Engine.require("A new server"), requireNonNull(options, "options must not be null"));
  }

  /** Listens on a port of every interface, over IPv4 and IPv6. Port 0 is any free port. */
  public Promise<InetSocketAddress> listen(int port) {
    return listen(new InetSocketAddress(Addresses.checkPort(port)));
  }

  /** Listens on a port of an IP address, or of the first address of a name. */
  public Promise<InetSocketAddress> listen(int port, String host) {
    return listen(Addresses.of(host, port));
  }

  /**
   * Listens on a TCP address. The promise has the address with its actual port, or fails with a
   * code such as {@code EADDRINUSE}, after which the server may try again. If the server is closed
   * first, it fails with {@code ECANCELED}, which need not be handled.
   *
   * @throws IllegalStateException if it is listening already
   */
  public Promise<InetSocketAddress> listen(InetSocketAddress address) {
    checkMayListen(address);
    return state.listen(address, InetSocketAddress.class);
  }

  /** Listens on a Unix socket. Its file must not exist, and is removed when the server closes. */
  public Promise<UnixDomainSocketAddress> listen(UnixDomainSocketAddress address) {
    checkMayListen(address);
    return state.listen(address, UnixDomainSocketAddress.class);
  }

  /**
   * Stops listening now. Open connections go on; the promise is fulfilled once the last has ended
   * and the address is free. It fails with {@code ERR_SERVER_NOT_RUNNING} if there was nothing to
   * stop, except after a {@code listen} that failed: cleaning up must not hide that failure.
   */
  public Promise<Void> close() {
    engine.checkThread("Server.close");
    if (!state.isStarted() && !state.hasFailed()) {
      return Promise.reject(
          SystemException.of(
              "ERR_SERVER_NOT_RUNNING", "the server is not listening", "close", null));
    }
    Resolvers<Void> closed = Promise.withResolvers();
    closing.add(closed);
    state.stop(this::closeIfDone);
    closeIfDone();
    return closed.promise();
  }

  /** Destroys every open connection. It does not stop the server from accepting more. */
  public void closeAllConnections() {
    engine.checkThread("Server.closeAllConnections");
    List.copyOf(connections).forEach(Socket::destroy);
  }

  public boolean isListening() {
    return state.isListening();
  }

  /** Where it is listening, or null if it is not. */
  public @Nullable SocketAddress address() {
    return state.address();
  }

  /** How many accepted connections are open. */
  public int connections() {
    return connections.size();
  }

  /** Closes each new connection at once while this many are open. By default there is no limit. */
  public Server setMaxConnections(int limit) {
    engine.checkThread("Server.setMaxConnections");
    Ranges.checkNotNegative("maxConnections", limit);
    maxConnections = limit;
    return this;
  }

  /**
   * Sets, for the next {@code listen}, how many connections may wait to be accepted. By default it
   * is as many as the system allows.
   */
  public Server setBacklog(int connections) {
    engine.checkThread("Server.setBacklog");
    Ranges.checkAtLeast(1, "backlog", connections);
    state.setBacklog(connections);
    return this;
  }

  /** Makes listening keep {@link Loop#run} alive, as it does at first. */
  public Server ref() {
    return setReferenced("Server.ref", true);
  }

  /** Lets {@link Loop#run} end while the server listens. Its connections still keep it alive. */
  public Server unref() {
    return setReferenced("Server.unref", false);
  }

  public boolean hasRef() {
    return state.isReferenced();
  }

  /** Listens for connections. Each is a callback of the poll phase. */
  public Registration onConnection(ThrowingConsumer<? super Socket> listener) {
    Listener.checked(listener);
    return listen(
        "Server.onConnection",
        connectionListeners,
        socket -> {
          Scope outer =
              Scope.enter(Scope.withTaker(Scope.current(), new SocketOwner(engine, socket)));
          try {
            listener.accept(socket);
          } catch (Throwable thrown) {
            socket.unhandledError(thrown);
          } finally {
            Scope.enter(outer);
          }
        });
  }

  /**
   * Listens for the failures of connections, each told once. With no listener they are logged:
   * those that a peer can cause, such as a reset, at debug level, and the rest as errors.
   */
  public Registration onConnectionError(BiConsumer<? super Socket, ? super Throwable> listener) {
    Listener.checked(listener);
    return listen(
        "Server.onConnectionError",
        failureListeners,
        each -> listener.accept(each.socket(), each.error()));
  }

  /**
   * Listens for accepting having failed, as with {@code EMFILE}. The server tries again every 100
   * ms, and tells of one shortage once. With no listener it logs a warning.
   */
  public Registration onError(Consumer<? super SystemException> listener) {
    return listen("Server.onError", errorListeners, listener);
  }

  /** Listens for connections over the limit, with each one's address. */
  public Registration onDrop(Consumer<? super SocketAddress> listener) {
    return listen("Server.onDrop", dropListeners, listener);
  }

  /** Listens for the moment just before the promise of {@link #close()} is fulfilled. */
  public Registration onClose(Runnable listener) {
    return listen("Server.onClose", closeListeners, Listener.of(listener));
  }

  @Override
  public String toString() {
    return "Server[" + Objects.toString(state.address(), "not listening") + "]";
  }

  Server handOver(Consumer<DuplexChannel> to) {
    taker = to;
    return this;
  }

  /** Listens on a share of a cluster's port, whose channels come to {@link #adopt}. */
  void listen(ConnectionSource share) {
    engine.checkThread("Cluster.listen, with a server that its factory did not make,");
    if (state.isStarted()) {
      throw new IllegalStateException(
          "The cluster's factory returned a server that is listening. The cluster listens for it");
    }
    state.listen(share);
  }

  /** Serves a channel that another loop has accepted. Each call is a callback of its own. */
  void adopt(DuplexChannel channel) {
    Socket socket = admit(channel);
    if (socket != null) {
      serve(socket);
    }
  }

  /** Fulfilled once its options are known to work. */
  Promise<?> load() {
    return options.values.tls == null ? Promise.resolve() : options.values.tls.loadForServer();
  }

  void connectionEnded(Socket socket, @Nullable Throwable error) {
    connections.remove(socket);
    if (error != null) {
      connectionFailed(socket, error);
    }
    closeIfDone();
  }

  void connectionFailed(Socket socket, Throwable error) {
    engine.faults().excuse(error);
    engine.nextTick(
        () -> {
          if (!failureListeners.emit(new Failure(socket, error))) {
            Level level = isRoutine(socket, error) ? Level.DEBUG : Level.ERROR;
            log(level, () -> "The connection from " + socket.remoteAddress() + " failed", error);
            if (level == Level.ERROR) {
              engine.faults().overlooked(error);
            }
          }
        });
  }

  @SuppressWarnings("ReferenceEquality") // Only that very error is the peer's doing.
  private static boolean isRoutine(Socket socket, Throwable error) {
    return (socket.isBrokenByPeer() && error == socket.error())
        || error instanceof AbortException
        || (error instanceof CodedError coded
            && Set.of("ERR_STREAM_PREMATURE_CLOSE", "ERR_STREAM_UNABLE_TO_PIPE")
                .contains(coded.code()));
  }

  private void checkMayListen(SocketAddress address) {
    engine.checkThread("Server.listen");
    engine.noteOrigin(this);
    requireNonNull(address, "address must not be null");
    if (state.isStarted()) {
      throw new IllegalStateException(
          "listen was called twice. Call close first, or make a server for each address");
    }
  }

  void accept(DuplexChannel channel) {
    if (taker != null) {
      taker.accept(channel);
      return;
    }
    Socket socket = admit(channel);
    if (socket != null) {
      // One event accepts many. As a task, each handler has its ticks run before the next begins.
      engine.tryExecute(() -> serve(socket));
    }
  }

  /** Makes the channel a connection, or closes it and returns null. */
  private @Nullable Socket admit(DuplexChannel channel) {
    SocketAddress at = address();
    if (at == null || connections.size() >= maxConnections) {
      SocketAddress peer =
          at instanceof InetSocketAddress ? channel.remoteAddress() : Addresses.UNNAMED;
      channel.unsafe().closeForcibly();
      if (at != null) {
        engine.nextTick(() -> dropListeners.emit(peer));
      }
      return null;
    }
    Throwable failure = ReadGate.register(engine, channel).cause();
    if (failure != null) {
      acceptFailed(Addresses.coded(failure, "accept", at));
      return null;
    }
    engine.inheritOrigin(channel.unsafe(), this);
    Socket socket = Socket.accepted(engine, this, options, channel, at);
    if (socket.isDestroyed()) {
      return null;
    }
    connections.add(socket);
    return socket;
  }

  private void serve(Socket socket) {
    if (!socket.isDestroyed()) {
      socket.transport().open(null, () -> announce(socket));
    }
  }

  private void announce(Socket socket) {
    try {
      connectionListeners.emit(socket);
      socket.doRead();
    } catch (Throwable thrown) {
      socket.unhandledError(thrown);
    }
  }

  void acceptFailed(SystemException error) {
    if (!errorListeners.emitOrReport(engine, error)) {
      log(
          Level.WARNING,
          () -> "Accepting is paused until it works again. " + error.getMessage(),
          null);
    }
  }

  private void closeIfDone() {
    if (!closing.isEmpty() && connections.isEmpty() && state.hasFreedAddresses()) {
      List<Resolvers<Void>> waiting = List.copyOf(closing);
      closing.clear();
      engine.nextTick(() -> closeListeners.emit(this));
      engine.nextTick(() -> waiting.forEach(each -> each.resolve(null)));
    }
  }

  private Server setReferenced(String operation, boolean isReferenced) {
    engine.checkThread(operation);
    state.setReferenced(isReferenced);
    return this;
  }

  private <T> Registration listen(
      String operation, Listeners<T> listeners, Consumer<? super T> listener) {
    return listeners.add(engine, operation, listener)::remove;
  }

  /** BlockHound is told to allow this method. */
  private static void log(Level level, Supplier<String> message, @Nullable Throwable error) {
    System.getLogger("io.phaseloop.net").log(level, message, error);
  }
}
