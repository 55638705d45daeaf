package io.phaseloop.samples.docs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.net.Cluster;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import java.io.IOException;
import java.net.Socket;

/** One port, served from two loops. */
public final class ClusterExample {
  private ClusterExample() {}

  @SuppressWarnings("AddressSelection") // A literal names only one address.
  public static void main(String[] args) throws IOException {
    try (LoopGroup loops = Loop.builder().startGroup("web", 2)) {
      Cluster cluster = Cluster.listen(loops, 0, "127.0.0.1", ClusterExample::greeter).join();
      for (int i = 0; i < 3; i++) {
        try (Socket client = new Socket("127.0.0.1", cluster.address().getPort())) {
          System.out.println(new String(client.getInputStream().readAllBytes(), UTF_8));
        }
      }
      cluster.close().join();
    }
  }

  private static Server greeter() {
    Server server = Net.createServer();
    server.onConnection(socket -> socket.end("Hello from " + Loop.current().name()));
    return server;
  }
}
