package io.phaseloop.http;

import static io.phaseloop.http.RawClient.get;
import static io.phaseloop.http.RawClient.post;
import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.AsyncLocal;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.WorkerPool;
import io.phaseloop.net.Socket;
import io.phaseloop.net.SocketOptions;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loops;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Requests that go well. */
class ExchangeTest extends HttpFixture {
  @EachTransport
  void answersTheJdksClientWithHeadersTextAndTheDate(Transport transport) throws Exception {
    serve(
        transport,
        (request, response) ->
            response
                .writeHead(201, Map.of("Content-Type", "text/plain; charset=utf-8"))
                .appendHeader("Set-Cookie", "a=1")
                .appendHeader("Set-Cookie", "b=2")
                .setHeader("Gone", "soon")
                .removeHeader("gone")
                .end("€ " + request.method() + " " + request.url() + " " + request.path()));
    Instant before = Instant.now().truncatedTo(ChronoUnit.SECONDS);

    HttpResponse<String> reply = JDK.send(to("/a?b=%20").build(), BodyHandlers.ofString());

    assertThat(reply.statusCode()).isEqualTo(201);
    assertThat(reply.body()).isEqualTo("€ GET /a?b=%20 /a");
    assertThat(reply.headers().allValues("set-cookie")).containsExactly("a=1", "b=2");
    assertThat(reply.headers().firstValue("gone")).isEmpty();
    String date = reply.headers().firstValue("date").orElseThrow();
    assertThat(Instant.from(RFC_1123_DATE_TIME.parse(date))).isBetween(before, Instant.now());
  }

  @EachTransport
  void sendsEachResponsesOwnValuesInPlaceOfTheServers(Transport transport) throws IOException {
    serve(
        transport,
        (request, response) -> {
          String value = request.url().substring(1);
          response
              .setHeader("date", "then")
              .setHeader("DATE", value)
              .setHeader("Connection", value);
          response.end(response.headers().get("Date"));
        });

    assertThat(connect().send(get("/keep-alive") + get("/close")).rest())
        .isEqualTo(
            "HTTP/1.1 200 OK\nDATE: keep-alive\nConnection: keep-alive\nContent-Length: 10\n\n"
                + "keep-alive"
                + last("200 OK\nDATE: close", "close"));
  }

  @EachTransport
  void showsRequestHeadersInAnyCase(Transport transport) throws IOException {
    serve(
        transport,
        (request, response) -> {
          Headers headers = request.headers();
          headers.forEach((name, value) -> seen.add(name + "=" + value));
          response.end(
              "%s|%s|%s|%s|%s"
                  .formatted(
                      headers.get("X-a"),
                      headers.get("cookie"),
                      headers.get("none"),
                      headers.getAll("x-A"),
                      headers.names()));
        });

    RawClient client =
        connect().send("GET / HTTP/1.1\nHost: h\nx-a: 1\nCookie: c\nX-A:  2 \ncookie: d\n\n");

    assertThat(client.response()).isEqualTo(ok("1, 2|c; d|null|[1, 2]|[host, x-a, cookie]"));
    assertThat(seen).containsExactly("Host=h", "x-a=1", "Cookie=c", "X-A=2", "cookie=d");
  }

  @EachTransport
  void answersPipelinedRequestsInOrderAndDrainsBetweenHandlers(Transport transport)
      throws IOException {
    serve(
        transport,
        (request, response) -> {
          String url = request.url();
          seen.add(url);
          loop.queueMicrotask(() -> seen.add("microtask"));
          loop.nextTick(() -> seen.add("tick"));
          if (url.equals("/slow")) {
            loop.setImmediate(() -> response.end(url));
          } else {
            response.end(url);
          }
        });

    RawClient client = connect().send(get("/a") + get("/slow") + get("/b"));

    assertThat(List.of(client.response(), client.response(), client.response()))
        .containsExactly(ok("/a"), ok("/slow"), ok("/b"));
    assertThat(String.join(" ", seen))
        .isEqualTo("/a tick microtask /slow tick microtask /b tick microtask");
  }

  @EachTransport
  void sendsTheAnswersToABatchInOneWrite(Transport transport) throws IOException {
    serve(transport, (request, response) -> response.end("" + request.socket().bytesWritten()));

    RawClient client = connect().send(get("/").repeat(16));

    for (int i = 0; i < 16; i++) {
      assertThat(client.response()).isEqualTo(ok("0"));
    }
  }

  @EachTransport
  void readsRequestsThatArriveAByteAtATime(Transport transport) throws IOException {
    List<Socket> sockets = new ArrayList<>();
    serveAsync(
        transport,
        (request, response) ->
            request
                .readText(100)
                .thenAccept(body -> response.end(body + "|" + request.trailers().get("sum"))));
    Loops.tell(loop, () -> server.onConnection(sockets::add));
    RawClient client = connect();
    awaitConnections(1);
    String chunked =
        "POST / HTTP/1.1\nHost: h\nTransfer-Encoding: chunked\n\n2;x=y\nab\nA\n0123456789\n0\n";

    long sent = 0;
    for (byte next : RawClient.wire(post("/", 3) + "xyz\n" + chunked + "Sum: 7\n\n" + get("/"))) {
      client.send(new byte[] {next});
      long total = ++sent;
      await(() -> sockets.get(0).bytesRead() == total);
    }

    assertThat(List.of(client.response(), client.response(), client.response()))
        .containsExactly(ok("xyz|null"), ok("ab0123456789|7"), ok("|null"));
  }

  @EachTransport
  void chunksAStreamedBodyAndAddsTrailers(Transport transport) throws IOException {
    serve(
        transport,
        (request, response) -> {
          if (request.url().equals("/streamed")) {
            response.write("0123456789");
            response.write("");
          }
          response.addTrailer("Sum", "7").end("ab");
        });

    RawClient client = connect().send(get("/streamed") + get("/whole"));

    assertThat(client.head() + client.head())
        .isEqualTo(CHUNKED + "a\n0123456789\n2\nab\n0\nSum: 7\n\n");
    assertThat(client.head() + client.head()).isEqualTo(CHUNKED + "2\nab\n0\nSum: 7\n\n");
  }

  @EachTransport
  void sendsTheHeadAheadOfTheBodyWhenAsked(Transport transport) throws IOException {
    serve(transport, (request, response) -> response.flushHeaders());

    assertThat(connect().send(get("/")).head()).isEqualTo(CHUNKED);
  }

  @EachTransport
  void sendsNoBodyForHeadNoContentAndNotModified(Transport transport) throws IOException {
    serve(
        transport,
        (request, response) -> {
          response.setStatus(Integer.parseInt(request.path().substring(1)));
          if (request.url().endsWith("?streamed")) {
            response.setHeader("Content-Length", "9").write("1234");
          }
          response.end("Hello");
        });

    RawClient client =
        connect()
            .send(get("/200").replace("GET", "HEAD") + get("/200?streamed").replace("GET", "HEAD"))
            .send(get("/204?streamed") + get("/304") + get("/200"));

    assertThat(client.head()).isEqualTo(ok("Hello").replace("Hello", ""));
    assertThat(client.head()).isEqualTo("HTTP/1.1 200 OK\n" + KEPT + "Content-Length: 9\n\n");
    assertThat(client.head()).isEqualTo("HTTP/1.1 204 No Content\n" + KEPT + "\n");
    assertThat(client.head()).isEqualTo("HTTP/1.1 304 Not Modified\n" + KEPT + "\n");
    assertThat(client.response()).isEqualTo(ok("Hello"));
  }

  @EachTransport
  void keepsAnOldClientsConnectionOnlyIfItAsksAndTheLengthIsKnown(Transport transport)
      throws IOException {
    serve(
        transport,
        (request, response) -> {
          if (request.url().equals("/streamed")) {
            response.write("HTTP/");
          }
          response.end(request.httpVersion());
        });
    String asking = " HTTP/1.0\nConnection: Keep-Alive\n\n";

    assertThat(connect().send("GET / HTTP/1.0\n\n").rest()).isEqualTo(last("200 OK", "1.0"));
    assertThat(connect().send("GET /" + asking + "GET /streamed" + asking).rest())
        .isEqualTo(ok("1.0") + "HTTP/1.1 200 OK\nConnection: close\n\nHTTP/1.0");
  }

  @EachTransport
  void closesWhenEitherSideSaysSoAndServesNothingAfterThat(Transport transport) throws IOException {
    serve(
        transport,
        (request, response) -> {
          seen.add(request.url());
          if (request.url().equals("/ours")) {
            response.setHeader("connection", "Close");
          }
          response.setStatus(200, "Fine").end();
        });
    String theirs = "GET /theirs HTTP/1.1\nHost: h\nConnection: close\n\n";

    assertThat(connect().send(get("/ours") + get("/late")).rest()).isEqualTo(last("200 Fine", ""));
    assertThat(connect().send(theirs + get("/late")).rest()).isEqualTo(last("200 Fine", ""));
    assertThat(seen).containsExactly("/ours", "/theirs");
  }

  @EachTransport
  void answersWhatCameBeforeTheClientsEnd(Transport transport) throws IOException {
    serveAsync(transport, (request, response) -> request.readText(9).thenAccept(response::end));

    RawClient client = connect().send(post("/", 1) + "a" + post("/", 1) + "b");
    client.socket.shutdownOutput();

    assertThat(client.rest()).isEqualTo(ok("a") + ok("b"));
  }

  @EachTransport
  void asksForAnExpectedBodyOnlyIfTheHandlerWantsIt(Transport transport) throws IOException {
    serveAsync(transport, (request, response) -> request.readText(9).thenAccept(response::end));
    String head = "POST / HTTP/1.1\nHost: h\nExpect: 100-Continue\nContent-Length: ";

    RawClient client = connect().send(head + "2\n\n");

    assertThat(client.head()).isEqualTo("HTTP/1.1 100 Continue\n\n");
    assertThat(client.send("hi").response()).isEqualTo(ok("hi"));
    assertThat(client.send(head + "10\n\n").rest())
        .isEqualTo(last("413 Request Entity Too Large", ""));
    assertThat(requestErrors).isEmpty();
  }

  @EachTransport
  void skipsABodyThatNobodyReadsAndClosesBothStreams(Transport transport) throws IOException {
    serve(
        transport,
        (request, response) -> {
          request.onEnd(() -> seen.add("end"));
          request.onClose(() -> seen.add("request close"));
          response.onFinish(() -> seen.add("finish"));
          response.onClose(() -> seen.add("response close"));
          response.end(request.url());
        });

    RawClient client = connect().send(post("/a", MIB)).send(random(MIB)).send(get("/b"));

    assertThat(client.response() + client.response()).isEqualTo(ok("/a") + ok("/b"));
    await(() -> seen.size() == 8);
    assertThat(String.join(", ", seen))
        .isEqualTo(
            "finish, response close, end, request close, finish, response close, end, request close");
    assertThat(requestErrors).isEmpty();
  }

  @EachTransport
  void endsAnUnreadRequestWithoutAnErrorAndStillFailsALateReader(Transport transport)
      throws IOException {
    serve(
        transport,
        (request, response) -> {
          request.onError(error -> seen.add("error"));
          request
              .finished()
              .thenCompose(ended -> request.readText(MIB))
              .catchError(error -> code(error))
              .thenAccept(seen::add);
          response.end("a");
        });

    connect().send(post("/small", 2) + "hi" + post("/large", MIB)).send(random(MIB));

    await(() -> seen.size() == 2);
    assertThat(seen).containsOnly("ERR_HTTP_BODY_DROPPED");
    assertThat(requestErrors).isEmpty();
  }

  @EachTransport
  void answersAHalfClosedClientLateIfTheOptionsAllowThat(Transport transport) throws IOException {
    List<ServerResponse> waiting = new ArrayList<>();
    HttpOptions halfOpen =
        HttpOptions.defaults().socket(SocketOptions.defaults().allowHalfOpen(true));
    start(
        transport, () -> Http.createServer(halfOpen, (request, response) -> waiting.add(response)));
    RawClient client = connect().send(get("/a") + post("/b", 2) + "hi" + post("/cut", 9) + "half");
    client.socket.shutdownOutput();

    for (int i = 0; i < 2; i++) {
      await(() -> !waiting.isEmpty());
      pass(Duration.ofSeconds(1));
      Loops.tell(loop, () -> waiting.remove(0).end("late"));
    }

    assertThat(client.rest()).isEqualTo(ok("late") + ok("late"));
    awaitConnections(0);
  }

  @EachTransport
  void neverShowsALateReaderPartOfABodyAsTheWhole(Transport transport) throws IOException {
    List<IncomingMessage> requests = new ArrayList<>();
    serve(
        transport,
        (request, response) -> {
          requests.add(request);
          if (!request.url().equals("/left")) {
            response.end("a");
          }
        });
    connect().send(post("/large", MIB)).send(random(MIB)).response();
    connect().send(post("/left", 5) + "whole").close();
    await(() -> requests.size() == 2 && requests.get(0).isComplete() && server.connections() == 1);

    Loops.tell(loop, () -> requests.forEach(late -> late.readText(MIB).thenAccept(seen::add)));

    await(() -> !seen.isEmpty() && !requestErrors.isEmpty());
    assertThat(seen).containsExactly("whole");
    assertThat(requestErrors).containsExactly("ERR_HTTP_BODY_DROPPED");
  }

  @EachTransport
  void handsAnUpgradedSocketOverWithTheBytesThatFollowed(Transport transport) throws IOException {
    Http.SocketHandler echo =
        (request, socket) -> {
          socket.write("switched " + request.url() + " ");
          var unused = socket.pipeTo(socket);
        };
    start(
        transport,
        () ->
            Http.createServer((request, response) -> response.end("plain"))
                .setUpgradeHandler("echo", echo)
                .setConnectHandler(echo));
    String upgrade = "GET /u HTTP/1.1\nHost: h\nConnection: keep-alive, Upgrade\nUpgrade: ";

    RawClient client = connect().send(upgrade + "h2c\n\n" + upgrade + "h2c, Echo\n\n\nearly");
    RawClient tunnel = connect().send("CONNECT h:1 HTTP/1.1\nHost: h\n\nearly");
    tunnel.socket.shutdownOutput();

    assertThat(client.response() + client.take(19)).isEqualTo(ok("plain") + "switched /u \nearly");
    assertThat(tunnel.rest()).isEqualTo("switched h:1 early");
    pass(Duration.ofSeconds(8));
    client.send("late").socket.shutdownOutput();
    assertThat(client.rest()).isEqualTo("late");
  }

  @EachTransport
  void startsEachRequestWithTheAsyncLocalsOfTheServersCreation(Transport transport)
      throws IOException {
    AsyncLocal<String> tenant = new AsyncLocal<>();
    Http.Handler handler = (request, response) -> response.end("" + tenant.get());
    start(transport, () -> tenant.call("ours", () -> Http.createServer(handler)));

    RawClient client = connect().send(get("/") + get("/"));

    assertThat(client.response() + client.response()).isEqualTo(ok("ours").repeat(2));
  }

  @EachTransport
  void startsEachRequestWithNoAsyncLocalOfAnEarlierOne(Transport transport) throws IOException {
    AsyncLocal<String> id = new AsyncLocal<>();
    serveAsync(
        transport,
        (request, response) -> {
          StringBuilder steps = new StringBuilder().append(id.get());
          return id.call(
              request.url(),
              () -> {
                Promise<Void> timer = loop.delay(Duration.ofMillis(1));
                clock.advance(Duration.ofMillis(1));
                return timer
                    .thenRun(() -> steps.append(id.get()))
                    .thenCompose(none -> WorkerPool.current().blocking().submit(id::get))
                    .thenAccept(inPool -> response.end(steps + inPool + id.get()));
              });
        });
    List<RawClient> clients = new ArrayList<>();

    for (int each = 0; each < 10; each++) {
      clients.add(connect());
      for (int request = 0; request < 100; request++) {
        clients.get(each).send(get("/" + each + "." + request));
      }
    }

    for (int each = 0; each < 10; each++) {
      for (int request = 0; request < 100; request++) {
        assertThat(clients.get(each).response())
            .isEqualTo(ok("null" + ("/" + each + "." + request).repeat(3)));
      }
    }
  }
}
