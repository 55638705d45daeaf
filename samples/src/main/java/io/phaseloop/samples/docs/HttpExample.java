package io.phaseloop.samples.docs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.fs.Fs;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpServer;
import io.phaseloop.net.Net;
import io.phaseloop.net.Socket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Two HTTP servers, and a request to each. */
public final class HttpExample {
  private HttpExample() {}

  public static void main(String[] args) throws IOException {
    Path report = Files.writeString(Path.of(args[0], "report.csv"), "a,b\n");
    Loop.run(loop -> Promise.all(List.of(hello(0), files(report))));
  }

  private static Promise<Void> hello(int port) {
    HttpServer server = Http.createServer((request, response) -> response.end("Hello\n"));
    Promise<InetSocketAddress> listening = server.listen(port, "127.0.0.1");
    return ask(server, listening);
  }

  private static Promise<Void> files(Path report) {
    HttpServer server =
        Http.createAsyncServer(
            (request, response) -> {
              if (request.method().equals("POST")) {
                return request.readText(1 << 20).thenAccept(text -> response.end("Got " + text));
              }
              response.setHeader("Content-Type", "text/csv");
              return Fs.createReadStream(report).pipeTo(response);
            });
    return ask(server, server.listen(0, "127.0.0.1"));
  }

  private static Promise<Void> ask(HttpServer server, Promise<InetSocketAddress> listening) {
    return listening
        .thenCompose(
            address -> {
              Socket client = Net.connect(address);
              client.onData(chunk -> System.out.print(UTF_8.decode(chunk)));
              client.write("GET / HTTP/1.0\r\n\r\n");
              return client.finished();
            })
        .finallyCompose(server::close);
  }
}
