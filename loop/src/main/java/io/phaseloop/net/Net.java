package io.phaseloop.net;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Promise;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.internal.engine.Engine;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * Makes servers and clients on the loop that this thread is running, and throws {@link
 * IllegalStateException} if there is none.
 *
 * <pre>{@code
 * Server server = Net.createServer(socket -> socket.pipeTo(socket));
 * server
 *     .listen(0, "127.0.0.1")
 *     .thenCompose(
 *         address -> {
 *           Socket client = Net.connect(address);
 *           client.onData(chunk -> System.out.print(UTF_8.decode(chunk)));
 *           client.end("hello\n");
 *           return client.finished();
 *         })
 *     .finallyCompose(server::close);
 * }</pre>
 */
@SuppressWarnings("overloads") // A lambda that fits both kinds of handler is a Handler.
public final class Net {
  /**
   * Takes a connection, and returns nothing. The failure of a promise that it makes closes the
   * connection, unless that promise has a handler.
   */
  @FunctionalInterface
  public interface Handler extends ThrowingFunction<Socket, @Nullable Promise<?>> {
    void handle(Socket socket) throws Exception;

    @Override
    @SuppressWarnings({"FunctionalInterfaceMethodChanged", "NullAway"}) // Null means no promise.
    default @Nullable Promise<?> apply(Socket socket) throws Exception {
      handle(socket);
      return null;
    }
  }

  private Net() {}

  /** A server that gives its connections to {@link Server#onConnection} listeners. */
  public static Server createServer() {
    return createServer(SocketOptions.defaults());
  }

  /** Like {@link #createServer()}, with options for each accepted socket. */
  public static Server createServer(SocketOptions options) {
    return new Server(Engine.require("Net.createServer"), checked(options));
  }

  /** A server that calls a handler with each connection. */
  public static Server createServer(Handler handler) {
    return createServer(SocketOptions.defaults(), handler);
  }

  /** Like {@link #createServer(Handler)}, with options for each accepted socket. */
  public static Server createServer(SocketOptions options, Handler handler) {
    ThrowingFunction<Socket, @Nullable Promise<?>> function = handler;
    return createServer(options, function);
  }

  /**
   * A server that calls a handler with each connection. The handler returns the promise of its
   * work, or null. If that fails, the connection closes and {@link Server#onConnectionError} has
   * the error; if it succeeds, the connection stays as it is.
   */
  public static Server createServer(
      ThrowingFunction<? super Socket, ? extends @Nullable Promise<?>> handler) {
    return createServer(SocketOptions.defaults(), handler);
  }

  /** Like {@link #createServer(ThrowingFunction)}, with options for each accepted socket. */
  public static Server createServer(
      SocketOptions options,
      ThrowingFunction<? super Socket, ? extends @Nullable Promise<?>> handler) {
    requireNonNull(handler, "handler must not be null");
    Server server = createServer(options);
    server.onConnection(
        socket -> {
          Promise<?> work = handler.apply(socket);
          if (work != null) {
            work.whenSettled(value -> {}, socket::unhandledError);
          }
        });
    return server;
  }

  /** Connects to a port of an IP address or a name. See {@link #connect(SocketAddress)}. */
  public static Socket connect(int port, String host) {
    return connect(Addresses.of(host, port));
  }

  /** Like {@link #connect(int, String)}, with options. */
  public static Socket connect(int port, String host, SocketOptions options) {
    return connect(Addresses.of(host, port), options);
  }

  /**
   * Starts to connect to an {@link InetSocketAddress} or a {@link UnixDomainSocketAddress}. The
   * socket can be written and piped at once, and a failure to connect is its error. {@link
   * Socket#abortOn} and {@link Socket#destroy()} give up.
   *
   * <p>An unresolved address is looked up off the loop, and each result is tried: the next when one
   * fails or has taken 250 ms. If all fail, the error is the first, with the others suppressed.
   */
  public static Socket connect(SocketAddress address) {
    return connect(address, SocketOptions.defaults());
  }

  /** Like {@link #connect(SocketAddress)}, with options. */
  public static Socket connect(SocketAddress address, SocketOptions options) {
    requireNonNull(address, "address must not be null");
    if (!(address instanceof InetSocketAddress || address instanceof UnixDomainSocketAddress)) {
      throw new IllegalArgumentException(
          "Net.connect needs an InetSocketAddress or a UnixDomainSocketAddress, not a "
              + address.getClass().getName());
    }
    return Socket.connect(Engine.require("Net.connect"), address, checked(options));
  }

  private static SocketOptions checked(SocketOptions options) {
    return requireNonNull(options, "options must not be null");
  }
}
