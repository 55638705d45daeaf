package io.phaseloop.net;

import io.phaseloop.Promise;
import io.phaseloop.ThrowingFunction;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * Node's {@code tls}: like {@link Net}, with every byte encrypted. Each method is short for that of
 * {@code Net} with {@link SocketOptions#tls}, which is the way to set other options too.
 *
 * <pre>{@code
 * TlsOptions own = TlsOptions.defaults().cert(dir.resolve("cert.pem"), dir.resolve("key.pem"));
 * TlsOptions trust = TlsOptions.defaults().ca(dir.resolve("ca.pem"));
 * Server server = Tls.createServer(own, socket -> socket.pipeTo(socket));
 * server
 *     .listen(0, "127.0.0.1")
 *     .thenCompose(
 *         address -> {
 *           Socket client = Tls.connect(address.getPort(), "localhost", trust);
 *           client.onConnect(() -> System.out.println(client.tls().orElseThrow().protocol()));
 *           client.onData(chunk -> System.out.print(UTF_8.decode(chunk)));
 *           client.end("hello\n");
 *           return client.finished();
 *         })
 *     .finallyCompose(server::close);
 * }</pre>
 */
@SuppressWarnings("overloads") // As in Net.
public final class Tls {
  private Tls() {}

  /**
   * A server that tells of a connection once its handshake is done. One that fails goes to {@link
   * Server#onConnectionError}. If the certificates do not load, {@code listen} fails.
   */
  public static Server createServer(TlsOptions options) {
    return Net.createServer(SocketOptions.defaults().tls(options));
  }

  /** Like {@link #createServer(TlsOptions)}, with a handler for each connection. */
  public static Server createServer(TlsOptions options, Net.Handler handler) {
    return Net.createServer(SocketOptions.defaults().tls(options), handler);
  }

  /**
   * Like {@link #createServer(TlsOptions)}, with a handler that returns the promise of its work.
   */
  public static Server createServer(
      TlsOptions options,
      ThrowingFunction<? super Socket, ? extends @Nullable Promise<?>> handler) {
    return Net.createServer(SocketOptions.defaults().tls(options), handler);
  }

  /**
   * Connects, and checks the server's chain against the JDK's authorities and its name against the
   * host. The socket counts as connected once that is done, and sends nothing of yours before.
   */
  public static Socket connect(int port, String host) {
    return connect(port, host, TlsOptions.defaults());
  }

  /** Like {@link #connect(int, String)}, with options. */
  public static Socket connect(int port, String host, TlsOptions options) {
    return connect(Addresses.of(host, port), options);
  }

  /** Like {@link #connect(int, String, TlsOptions)}, for a TCP or Unix address. */
  public static Socket connect(SocketAddress address, TlsOptions options) {
    return Net.connect(address, SocketOptions.defaults().tls(options));
  }
}
