package io.phaseloop.samples;

import io.phaseloop.Promise;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import io.phaseloop.net.SocketOptions;
import java.net.InetSocketAddress;
import java.util.List;

/**
 * {@code ./demo proxy [ADDRESS [TARGET]]}: a TCP proxy. The slower side of a connection sets the
 * pace, an end is passed on, and a failure on either side closes both.
 */
public final class TcpProxy {
  private static final SocketOptions HALF_OPEN = SocketOptions.defaults().allowHalfOpen(true);

  private TcpProxy() {}

  public static void main(String[] args) {
    Serving.run("proxy [ADDRESS [TARGET]]", loops -> start(List.of(args)));
  }

  /** The proxy itself. */
  private static Server proxyTo(InetSocketAddress target) {
    return Net.createServer(
        HALF_OPEN,
        client -> {
          Socket upstream = Net.connect(target, HALF_OPEN);
          return Promise.all(List.of(client.pipeTo(upstream), upstream.pipeTo(client)));
        });
  }

  private static Promise<Void> start(List<String> args) {
    InetSocketAddress address = Serving.addressIn(args, 2);
    if (args.size() == 2) {
      return serve(address, Serving.address(args.get(1)), "");
    }
    return Net.createServer(socket -> socket.pipeTo(socket))
        .listen(0, Serving.LOOPBACK)
        .thenCompose(echo -> serve(address, echo, ", an echo server"));
  }

  private static Promise<Void> serve(
      InetSocketAddress address, InetSocketAddress target, String about) {
    Promise<Void> stop = Serving.stopSignal();
    Server proxy = proxyTo(target);
    proxy.onConnectionError(
        (client, error) -> System.out.println("A connection failed: " + error.getMessage()));
    return proxy
        .listen(address)
        .thenAccept(
            bound ->
                System.out.printf(
                    "Listening on %s, for %s%s. Try:%n  nc %s %s%nCtrl-C stops it.%n",
                    Serving.text(bound),
                    Serving.text(target),
                    about,
                    bound.getAddress().getHostAddress(),
                    bound.getPort()))
        .thenCompose(listening -> stop)
        .thenCompose(stopped -> Serving.close(proxy));
  }
}
