package io.phaseloop.samples.docs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.Loop;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;

/** An echo server and its client. */
public final class NetExample {
  private NetExample() {}

  public static void main(String[] args) {
    Loop.run(
        loop -> {
          Server server = Net.createServer(socket -> socket.pipeTo(socket));
          server
              .listen(0, "127.0.0.1")
              .thenCompose(
                  address -> {
                    Socket client = Net.connect(address);
                    client.onData(chunk -> System.out.print(UTF_8.decode(chunk)));
                    client.end("hello\n");
                    return client.finished();
                  })
              .finallyCompose(server::close);
        });
  }
}
