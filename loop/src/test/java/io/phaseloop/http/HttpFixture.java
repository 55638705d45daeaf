package io.phaseloop.http;

import io.phaseloop.Loop;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.Transport;
import io.phaseloop.net.NetFixture;
import io.phaseloop.testing.Loops;
import io.phaseloop.testing.VirtualClock;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;

/**
 * A server on a loop of its own, whose clock stands still, with clients on the test's thread. An
 * error that would have ended {@link Loop#run} is logged there, and so fails the test.
 */
abstract class HttpFixture extends NetFixture {
  static final String KEPT = "Connection: keep-alive\nKeep-Alive: timeout=5\n";
  static final String CHUNKED = "HTTP/1.1 200 OK\n" + KEPT + "Transfer-Encoding: chunked\n\n";
  static final HttpClient JDK = HttpClient.newHttpClient();

  final VirtualClock clock = new VirtualClock();
  final List<String> seen = new CopyOnWriteArrayList<>();
  final List<String> requestErrors = new CopyOnWriteArrayList<>();
  final List<String> connectionErrors = new CopyOnWriteArrayList<>();
  private final List<RawClient> clients = new ArrayList<>();

  Loop loop;
  HttpServer server;
  InetSocketAddress address;

  @AfterEach
  void stop() throws IOException {
    for (RawClient client : clients) {
      client.close();
    }
    if (loop != null) {
      loop.close();
    }
  }

  void serve(Transport transport, Http.Handler handler) {
    start(transport, () -> Http.createServer(handler));
  }

  void serveAsync(Transport transport, Http.AsyncHandler handler) {
    start(transport, () -> Http.createAsyncServer(handler));
  }

  void start(Transport transport, ThrowingSupplier<HttpServer> factory) {
    loop = Loop.builder().transport(transport).clock(clock).start("http");
    address =
        loop.call(
                () -> {
                  server = factory.get();
                  server.onRequestError((request, error) -> requestErrors.add(code(error)));
                  server.onConnectionError((socket, error) -> connectionErrors.add(code(error)));
                  return server.listen(ANY_PORT);
                })
            .join();
  }

  RawClient connect() throws IOException {
    RawClient client = new RawClient(dial(address));
    clients.add(client);
    return client;
  }

  HttpRequest.Builder to(String path) {
    return HttpRequest.newBuilder(URI.create("http://localhost:" + address.getPort() + path));
  }

  /** Lets time pass in steps, as it does for a loop that is not held up. */
  void pass(Duration time) {
    for (long left = time.toMillis(); left > 0; left -= 250) {
      clock.advance(Duration.ofMillis(Math.min(left, 250)));
      Loops.turn(loop);
      Loops.turn(loop);
    }
  }

  /** Turns the loop until something holds there. */
  void await(ThrowingSupplier<Boolean> condition) {
    while (!Loops.ask(loop, condition)) {
      Loops.turn(loop);
    }
    Loops.turn(loop);
  }

  void awaitConnections(int count) {
    await(() -> server.connections() == count);
  }

  static String ok(String body) {
    return "HTTP/1.1 200 OK\n" + KEPT + "Content-Length: " + body.length() + "\n\n" + body;
  }

  static String kept(String status) {
    return "HTTP/1.1 " + status + "\n" + KEPT + "Content-Length: 0\n\n";
  }

  static String last(String status, String body) {
    return "HTTP/1.1 %s\nConnection: close\nContent-Length: %d\n\n%s"
        .formatted(status, body.length(), body);
  }
}
