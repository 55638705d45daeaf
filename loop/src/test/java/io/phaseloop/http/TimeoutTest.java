package io.phaseloop.http;

import static io.phaseloop.http.RawClient.get;
import static io.phaseloop.http.RawClient.post;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Transport;
import io.phaseloop.net.Socket;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loops;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** How connections end: by a timeout, or because the server closes. */
class TimeoutTest extends HttpFixture {
  private static final String LATE = last("408 Request Timeout", "");

  @Test
  void hasNodesDefaults() {
    HttpOptions options = HttpOptions.defaults();

    assertThat(options.values.maxHeaderSize).isEqualTo(16_384);
    assertThat(
            List.of(
                options.values.keepAliveTimeout,
                options.values.headersTimeout,
                options.values.requestTimeout,
                options.values.timeout))
        .containsExactly(ofSeconds(5), ofSeconds(60), ofSeconds(300), Duration.ZERO);
  }

  @EachTransport
  void closesAnIdleConnectionASecondAfterTheAdvertisedTime(Transport transport) throws IOException {
    serve(transport, (request, response) -> response.end("a"));
    RawClient client = connect();

    for (int round = 0; round < 3; round++) {
      assertThat(client.send(get("/")).response()).isEqualTo(ok("a"));
      pass(ofMillis(5_999));
    }
    pass(ofMillis(1_500));

    assertThat(client.rest()).isEmpty();
    assertThat(connectionErrors).isEmpty();
  }

  @EachTransport
  void answers408ToAStalledHeadOrBodyButWaitsForAHandler(Transport transport) throws IOException {
    HttpOptions brief =
        HttpOptions.defaults().headersTimeout(ofSeconds(5)).requestTimeout(ofSeconds(8));
    List<Socket> sockets = new ArrayList<>();
    CompletableFuture<ServerResponse> slow = new CompletableFuture<>();
    Http.AsyncHandler handler =
        (request, response) -> request.readText(9).thenRun(() -> slow.complete(response));
    start(transport, () -> Http.createAsyncServer(brief, handler));
    Loops.tell(loop, () -> server.onConnection(sockets::add));
    RawClient silent = connect();
    RawClient head = connect().send("GET / HT");
    RawClient body = connect().send(post("/", 9) + "half");
    RawClient patient = connect().send(post("/", 5) + "whole");
    await(() -> sockets.stream().filter(socket -> socket.bytesRead() > 0).count() == 3);

    pass(ofMillis(4_999));
    assertThat(Loops.ask(loop, () -> sockets.get(0).bytesWritten())).isZero();
    head.send("TP/1.1\n");
    pass(ofMillis(1_500));
    assertThat(silent.rest() + head.rest()).isEqualTo(LATE + LATE);
    assertThat(Loops.ask(loop, () -> sockets.get(2).bytesWritten())).isZero();
    pass(ofSeconds(3));
    assertThat(body.rest()).isEqualTo(LATE);
    pass(ofSeconds(7));
    Loops.tell(loop, () -> slow.getNow(null).end("at last"));

    assertThat(patient.response()).isEqualTo(ok("at last"));
    assertThat(connectionErrors).hasSize(3).containsOnly("ERR_HTTP_REQUEST_TIMEOUT");
    assertThat(requestErrors).isEmpty();
  }

  @EachTransport
  void cutsASilentConnectionIfAskedTo(Transport transport) throws IOException {
    HttpOptions strict = HttpOptions.defaults().timeout(ofSeconds(2));
    start(transport, () -> Http.createServer(strict, (request, response) -> seen.add("asked")));
    RawClient client = connect().send(get("/"));
    await(() -> !seen.isEmpty());

    pass(ofSeconds(3));

    assertThat(client.rest()).isEmpty();
    assertThat(connectionErrors).containsExactly("ETIMEDOUT");
  }

  @EachTransport
  void servesARequestThatCameWhileAnotherHandlerStalled(Transport transport) throws IOException {
    HttpOptions brief = HttpOptions.defaults().keepAliveTimeout(ofSeconds(1));
    CompletableFuture<Void> stalled = new CompletableFuture<>();
    CompletableFuture<Void> released = new CompletableFuture<>();
    Http.Handler handler =
        (request, response) -> {
          if (request.url().equals("/stall")) {
            stalled.complete(null);
            released.join();
          }
          response.end("a");
        };
    start(transport, () -> Http.createServer(brief, handler));
    RawClient idle = connect();
    assertThat(idle.send(get("/")).response()).contains("timeout=1\n");
    pass(ofMillis(500));

    connect().send(get("/stall"));
    stalled.join();
    idle.send(get("/"));
    clock.advance(ofSeconds(3));
    released.complete(null);

    assertThat(idle.response()).startsWith("HTTP/1.1 200 OK");
  }

  @EachTransport
  void servesARequestThatCameDuringAStallBetweenThePollAndTheSweep(Transport transport)
      throws IOException {
    HttpOptions brief = HttpOptions.defaults().keepAliveTimeout(ofSeconds(1));
    start(transport, () -> Http.createServer(brief, (request, response) -> response.end("a")));
    RawClient idle = connect();
    idle.send(get("/")).response();
    pass(ofMillis(500));
    CompletableFuture<Void> stalled = new CompletableFuture<>();
    CompletableFuture<Void> released = new CompletableFuture<>();
    Runnable stall =
        () -> {
          stalled.complete(null);
          released.join();
        };

    loop.execute(
        () -> {
          loop.setTimeout(() -> loop.setImmediate(stall), ofMillis(1));
          clock.advance(ofMillis(250));
        });
    stalled.join();
    idle.send(get("/"));
    clock.advance(ofSeconds(3));
    released.complete(null);

    assertThat(idle.response()).startsWith("HTTP/1.1 200 OK");
  }

  @EachTransport
  void closesIdleConnectionsFirstAndBusyOnesAfterTheirResponse(Transport transport)
      throws IOException {
    List<ServerResponse> held = new ArrayList<>();
    serve(
        transport,
        (request, response) -> {
          switch (request.url()) {
            case "/slow" -> held.add(response);
            case "/large" -> response.end(ByteBuffer.allocate(FLOOD));
            default -> response.end("a");
          }
        });
    RawClient idle = connect().send(get("/"));
    RawClient unused = connect();
    RawClient slow = connect().send(get("/slow"));
    RawClient large = connect().send(get("/large"));
    idle.response();
    large.head();
    await(() -> held.size() == 1);

    CompletableFuture<Void> closed = loop.call(server::close);

    assertThat(idle.rest() + unused.rest()).isEmpty();
    Loops.tell(loop, () -> held.get(0).end("slow"));
    assertThat(slow.rest()).isEqualTo(last("200 OK", "slow"));
    assertThat(closed).isNotDone();
    assertThat(large.in.readAllBytes()).hasSize(FLOOD);
    closed.join();
  }

  @EachTransport
  void sendsAnEndedResponseBeforeTheEndOfItsSocket(Transport transport) throws IOException {
    serve(
        transport,
        (request, response) -> {
          seen.add(request.url());
          switch (request.url()) {
            case "/small" -> response.end("a");
            case "/large" -> response.end(ByteBuffer.allocate(FLOOD));
            default -> response.write("half");
          }
          request.socket().end();
        });

    try (RawClient small = connect().send(get("/small") + get("/never"));
        RawClient upload = connect().send(post("/small", 9));
        RawClient large = connect().send(get("/large"));
        RawClient begun = connect().send(get("/begun"))) {
      assertThat(small.rest() + upload.rest()).isEqualTo(ok("a") + ok("a"));
      assertThat(begun.rest()).isEqualTo(CHUNKED + "4\nhalf\n");
      large.head();
      assertThat(large.in.readAllBytes().length).isEqualTo(FLOOD);
    }

    awaitConnections(0);
    assertThat(seen).doesNotContain("/never");
    assertThat(requestErrors).isEmpty();
    assertThat(connectionErrors).isEmpty();
  }

  @EachTransport
  void cutsAStuckConnectionAtTheLimitOfAShutdown(Transport transport) throws IOException {
    serve(transport, (request, response) -> response.onClose(() -> seen.add("cut")));
    RawClient stuck = connect().send(get("/"));
    await(() -> server.open.all().size() == 1 && server.open.all().get(0).socket.bytesRead() > 0);

    CompletableFuture<Void> closed =
        loop.call(
            () -> {
              server.onClose(() -> seen.add("closed"));
              loop.setTimeout(server::closeAllConnections, ofSeconds(5));
              return server.close();
            });
    Loops.turn(loop);
    pass(ofMillis(4_999));
    assertThat(seen).isEmpty();
    pass(ofMillis(1));

    closed.join();
    assertThat(stuck.rest()).isEmpty();
    assertThat(seen).containsExactly("cut", "closed");
  }
}
