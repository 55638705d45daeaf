package io.phaseloop.samples.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.phaseloop.Loop;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import io.phaseloop.net.Tls;
import io.phaseloop.net.TlsOptions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A TLS echo server and its client. The key is public, so it is good for nothing else. */
public final class TlsExample {
  private TlsExample() {}

  public static void main(String[] args) throws IOException {
    Path dir = Path.of(args[0]);
    for (String name : List.of("cert.pem", "key.pem", "ca.pem")) {
      try (InputStream in = TlsExample.class.getResourceAsStream("/certificates/" + name)) {
        Files.copy(requireNonNull(in), dir.resolve(name));
      }
    }
    Loop.run(loop -> echo(dir));
  }

  private static void echo(Path dir) {
    TlsOptions own = TlsOptions.defaults().cert(dir.resolve("cert.pem"), dir.resolve("key.pem"));
    TlsOptions trust = TlsOptions.defaults().ca(dir.resolve("ca.pem"));
    Server server = Tls.createServer(own, socket -> socket.pipeTo(socket));
    server
        .listen(0, "127.0.0.1")
        .thenCompose(
            address -> {
              Socket client = Tls.connect(address.getPort(), "localhost", trust);
              client.onConnect(() -> System.out.println(client.tls().orElseThrow().protocol()));
              client.onData(chunk -> System.out.print(UTF_8.decode(chunk)));
              client.end("hello\n");
              return client.finished();
            })
        .finallyCompose(server::close);
  }
}
