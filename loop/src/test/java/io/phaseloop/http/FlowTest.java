package io.phaseloop.http;

import static io.phaseloop.http.RawClient.get;
import static io.phaseloop.http.RawClient.post;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.CodedError;
import io.phaseloop.Transport;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loops;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** Large bodies, and backpressure both ways. */
class FlowTest extends HttpFixture {
  @EachTransport
  void takesAndSendsLargeBodiesWithTheJdksClient(Transport transport) throws Exception {
    serveAsync(
        transport,
        (request, response) ->
            request
                .readAll(FLOOD)
                .thenAccept(
                    body -> {
                      if (request.headers().has("transfer-encoding")) {
                        response.write(body.slice(0, 20 * KIB));
                        body.position(20 * KIB);
                      }
                      response.end(body);
                    }));
    byte[] bytes = random(5 * MIB + 1);
    var sized = to("/").POST(BodyPublishers.ofByteArray(bytes)).expectContinue(true);
    var chunked = to("/").POST(BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(bytes)));

    assertSameBytes(JDK.send(sized.build(), BodyHandlers.ofByteArray()).body(), bytes);
    assertSameBytes(JDK.send(chunked.build(), BodyHandlers.ofByteArray()).body(), bytes);
  }

  @EachTransport
  void leavesAnUploadWithTheClientUntilItIsRead(Transport transport) throws IOException {
    CompletableFuture<IncomingMessage> arrived = new CompletableFuture<>();
    CompletableFuture<ServerResponse> answer = new CompletableFuture<>();
    serve(
        transport,
        (request, response) -> {
          answer.complete(response.setHeader("Content-Length", "" + FLOOD));
          arrived.complete(request);
        });
    byte[] bytes = random(FLOOD);
    RawClient client = connect().send(post("/", FLOOD));
    CompletableFuture<Void> sent = sendAside(client, bytes);
    IncomingMessage request = arrived.join();

    await(() -> request.readableLength() >= 64 * KIB);
    assertThat(settled(request.socket()::bytesRead)).isLessThan(300 * KIB);
    CompletableFuture<Void> echoed = loop.call(() -> request.pipeTo(answer.getNow(null)));

    client.head();
    assertSameBytes(client.in.readNBytes(FLOOD), bytes);
    sent.join();
    echoed.join();
  }

  @EachTransport
  void goesOnPastAnUnreadUploadThatHasFilledItsBuffer(Transport transport) throws IOException {
    CompletableFuture<IncomingMessage> arrived = new CompletableFuture<>();
    CompletableFuture<ServerResponse> answer = new CompletableFuture<>();
    serve(
        transport,
        (request, response) -> {
          if (answer.complete(response)) {
            arrived.complete(request);
          } else {
            response.end("next");
          }
        });
    RawClient client = connect().send(post("/", MIB));
    CompletableFuture<Void> sent = sendAside(client, new byte[MIB]);
    IncomingMessage request = arrived.join();
    await(() -> request.readableLength() >= 64 * KIB);

    Loops.tell(loop, () -> answer.getNow(null).end("unread"));

    sent.join();
    assertThat(client.send(get("/")).response() + client.response())
        .isEqualTo(ok("unread") + ok("next"));
  }

  @EachTransport
  void holdsASourceBackUntilTheClientReads(Transport transport) throws IOException {
    AtomicInteger made = new AtomicInteger();
    serveAsync(
        transport,
        (request, response) -> {
          Iterable<ByteBuffer> chunks =
              () ->
                  Stream.generate(() -> ByteBuffer.allocate(KIB))
                      .limit(FLOOD / KIB)
                      .peek(chunk -> made.incrementAndGet())
                      .iterator();
          response.setHeader("Content-Length", "" + FLOOD);
          return ReadableStream.from(chunks).pipeTo(response);
        });

    RawClient client = connect().send(get("/"));
    client.head();

    assertThat(settled(made::get)).isLessThan(FLOOD / KIB / 2);
    assertThat(client.in.readNBytes(FLOOD)).hasSize(FLOOD);
  }

  @EachTransport
  void stopsServingAPipelineWhoseAnswersAreNotRead(Transport transport) throws IOException {
    AtomicInteger served = new AtomicInteger();
    String filler = "x".repeat(4 * KIB);
    serve(
        transport,
        (request, response) -> response.setHeader("A", filler).end("" + served.getAndIncrement()));
    int count = FLOOD / filler.length();

    RawClient client = connect();
    CompletableFuture<Void> sent = sendAside(client, RawClient.wire(get("/").repeat(count)));

    await(() -> served.get() > 0);
    assertThat(settled(served::get)).isLessThan(count / 2);
    for (int i = 0; i < count; i++) {
      client.in.skipNBytes(filler.length());
      assertThat(client.response()).endsWith("\n\n" + i);
    }
    sent.join();
  }

  @EachTransport
  void finishesAResponseOnlyOnceTheKernelHasIt(Transport transport) throws IOException {
    AtomicInteger finished = new AtomicInteger();
    String filler = "x".repeat(4 * KIB);
    serve(
        transport,
        (request, response) -> {
          Runnable check =
              () -> {
                if (request.socket().bytesWritten() < finished.incrementAndGet() * 4L * KIB) {
                  seen.add("early: " + request.url());
                }
              };
          response.setHeader("Content-Length", "" + filler.length());
          switch (request.url()) {
            case "/write" -> {
              response.write(filler, error -> check.run());
              response.end();
            }
            case "/callback" -> {
              response.write(filler);
              response.end(error -> check.run());
            }
            case "/listener" -> {
              response.onFinish(check);
              response.end(filler);
            }
            case "/late-listener" -> {
              response.end(filler);
              response.onFinish(check);
            }
            default -> {
              response.end(filler);
              response.finished().thenRun(check::run);
            }
          }
        });
    List<String> ways = List.of("/write", "/callback", "/listener", "/late-listener", "/promise");

    RawClient client = connect().send(ways.stream().map(way -> get(way)).collect(joining()));

    for (String way : ways) {
      assertThat(client.response()).as(way).isEqualTo(ok(filler));
    }
    await(() -> finished.get() == ways.size());
    assertThat(seen).isEmpty();
  }

  /** With no write of a body to wait for, only the connection can hold these back. */
  @EachTransport
  void holdsBackAndKeepsAPipelineOfUnreadAnswersThatHaveNoBody(Transport transport)
      throws IOException {
    AtomicInteger served = new AtomicInteger();
    String filler = "x".repeat(32 * KIB);
    serve(
        transport,
        (request, response) -> response.setHeader("A", filler + served.getAndIncrement()).end());
    int count = FLOOD / filler.length();
    byte[] requests = RawClient.wire(get("/").repeat(count));

    RawClient client = connect().send(requests);

    await(() -> served.get() > 0 && server.open.all().get(0).socket.bytesRead() == requests.length);
    assertThat(settled(served::get)).isLessThan(count / 2);
    pass(Duration.ofSeconds(8));
    for (int i = 0; i < count; i++) {
      client.in.skipNBytes(filler.length());
      assertThat(client.response()).contains("x" + i + "\n");
    }
  }

  @EachTransport
  void holdsBackAPipelineOfUnreadAnswersThatAreWaitedForAfterTheirEnd(Transport transport)
      throws IOException {
    AtomicInteger served = new AtomicInteger();
    String filler = "x".repeat(15 * KIB);
    serve(
        transport,
        (request, response) -> {
          served.incrementAndGet();
          response.end(filler);
          response.onFinish(() -> {});
        });
    int count = FLOOD / (2 * filler.length());

    RawClient client = connect().send(get("/").repeat(count));

    await(() -> served.get() > 0);
    assertThat(settled(served::get)).isLessThan(count / 2);
    for (int i = 0; i < count; i++) {
      assertThat(client.response()).endsWith(filler);
    }
  }

  @EachTransport
  void aSmallWriteThatTheClientLeavesUnreadFailsWithACode(Transport transport) throws IOException {
    AtomicInteger served = new AtomicInteger();
    String filler = "x".repeat(15 * KIB);
    serve(
        transport,
        (request, response) -> {
          served.incrementAndGet();
          response.write(
              filler,
              error -> {
                if (error == null) {
                  response.end();
                } else {
                  seen.add("coded: " + (error instanceof CodedError));
                }
              });
        });
    RawClient client = connect().send(get("/").repeat(FLOOD / (2 * filler.length())));
    await(() -> served.get() > 0);
    settled(served::get);

    client.close();

    awaitConnections(0);
    assertThat(seen).isSubsetOf("coded: true");
    assertThat(requestErrors).isEmpty();
  }

  @EachTransport
  void keepsTheFirstChunksOfCancelledUploadsIntact(Transport transport) throws IOException {
    List<ByteBuffer> kept = new CopyOnWriteArrayList<>();
    serve(
        transport,
        (request, response) ->
            request.onData(
                chunk -> {
                  kept.add(chunk);
                  request.socket().destroy();
                }));
    byte[] bytes = random(33 * KIB);

    // Each upload differs, so that one which overwrote an earlier chunk would show.
    for (int i = 0; i < 1000; i++) {
      try (RawClient client = connect().send(post("/", MIB))) {
        try {
          client.send(Arrays.copyOfRange(bytes, i, i + 32 * KIB)).in.read();
        } catch (IOException reset) {
          // The server has closed with bytes unread.
        }
      }
    }

    assertThat(kept).hasSize(1000).allMatch(ByteBuffer::hasRemaining);
    for (int i = 0; i < 1000; i++) {
      assertThat(kept.get(i)).isEqualTo(ByteBuffer.wrap(bytes, i, kept.get(i).remaining()));
    }
  }

  /** The value once the loop has turned many times without changing it. */
  private long settled(LongSupplier value) {
    long last = -1;
    for (int same = 0; same < 50; same++) {
      Loops.turn(loop);
      long now = Loops.ask(loop, value::getAsLong);
      same = now == last ? same : 0;
      last = now;
    }
    return last;
  }

  private static CompletableFuture<Void> sendAside(RawClient client, byte[] bytes) {
    return Loops.runOnNewThread(
        "sender",
        () -> {
          try {
            client.send(bytes);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }
}
