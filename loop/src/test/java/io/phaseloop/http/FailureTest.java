package io.phaseloop.http;

import static io.phaseloop.http.RawClient.get;
import static io.phaseloop.http.RawClient.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.LogCapture;
import io.phaseloop.testing.Loops;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.logging.LogRecord;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Handlers that fail, and clients that leave. */
// Results are dropped as programs drop them, which must not end the loop.
@SuppressWarnings({"CheckReturnValue", "FutureReturnValueIgnored"})
class FailureTest extends HttpFixture {
  private static final String FAILED = kept("500 Internal Server Error");

  @EachTransport
  void answers500AndReportsOnceHoweverTheHandlerFails(Transport transport) throws IOException {
    serveAsync(
        transport,
        (request, response) -> {
          IOException error = new IOException(request.url());
          response.setHeader("Secret", "kept back");
          ReadableStream<ByteBuffer> broken = ReadableStream.generate(() -> Promise.reject(error));
          switch (request.url()) {
            case "/throws" -> throw error;
            case "/rejects" -> {
              return loop.immediate().thenCompose(none -> Promise.reject(error));
            }
            case "/pipe" -> {
              return broken.pipeTo(response);
            }
            case "/ignored" -> broken.pipeTo(response);
            default -> {
              request.onEnd(
                  () -> {
                    throw new IllegalStateException("/listener");
                  });
              request.resume();
            }
          }
          return null;
        });
    String[] urls = {"/throws", "/rejects", "/pipe", "/ignored", "/listener"};
    RawClient client = connect();

    for (String url : urls) {
      assertThat(client.send(get(url)).response()).as(url).isEqualTo(FAILED);
    }

    Loops.turn(loop);
    assertThat(requestErrors).containsExactly(urls);
    assertThat(connectionErrors).isEmpty();
  }

  @Test
  void logsAFailureThatNobodyListensForWithoutItsQuery() {
    Http.Handler broken =
        (request, response) -> {
          throw new IOException("broken");
        };
    try (LogCapture log = new LogCapture()) {
      run(
          Transport.NIO,
          own -> {
            HttpServer unheard = Http.createServer(broken);
            return unheard
                .listen(ANY_PORT)
                .thenCompose(
                    at ->
                        offLoop(
                            () -> {
                              try (RawClient client = new RawClient(dial(at))) {
                                seen.add(client.send(get("/a?key=1")).response());
                              }
                            }))
                .finallyCompose(unheard::close);
          });

      assertThat(seen).containsExactly(FAILED);
      assertThat(log.records()).extracting(LogRecord::getMessage).containsExactly("GET /a failed");
    }
  }

  @EachTransport
  void cutsAResponseThatHasBegunAndKeepsOneThatHasEnded(Transport transport) throws IOException {
    serve(
        transport,
        (request, response) -> {
          if (request.url().equals("/ended")) {
            response.end("all");
          } else {
            response.write("half");
          }
          throw new IOException(request.url());
        });

    assertThat(connect().send(get("/ended") + get("/begun") + get("/never")).rest())
        .isEqualTo(ok("all") + CHUNKED + "4\nhalf\n");
    RawClient old = connect().send("GET /old HTTP/1.0\n\n");
    assertThatThrownBy(old::rest).isInstanceOf(SocketException.class);
    await(() -> requestErrors.size() >= 3);
    assertThat(requestErrors).containsExactly("/ended", "/begun", "/old");
  }

  @EachTransport
  void sendsAllOfAnEndedResponseDespiteLaterWrites(Transport transport) throws IOException {
    serve(
        transport,
        (request, response) -> {
          response.end(ByteBuffer.allocate(Integer.parseInt(request.url().substring(1))));
          response.end("late");
          response.write("later", error -> seen.add(code(error)));
        });
    RawClient client = connect();

    for (int size : new int[] {FLOOD, 1}) {
      assertThat(client.send(get("/" + size)).head()).endsWith(" " + size + "\n\n");
      assertThat(client.in.readNBytes(size).length).isEqualTo(size);
    }

    Loops.turn(loop);
    assertThat(seen).hasSize(2).containsOnly("ERR_STREAM_WRITE_AFTER_END");
    assertThat(requestErrors).isEqualTo(seen);
  }

  @EachTransport
  void letsTheHandlerAnswerAFailedUpload(Transport transport) throws IOException {
    serve(
        transport,
        (request, response) -> {
          Promise<Void> stored =
              request.pipeTo(
                  WritableStream.of(
                      chunk -> {
                        throw new IOException("disk full");
                      }));
          if (request.url().equals("/handled")) {
            stored.whenSettled(none -> {}, e -> response.setStatus(507).end(e.getMessage()));
          }
        });

    assertThat(connect().send(post("/handled", FLOOD)).send(new byte[FLOOD - 1]).rest())
        .isEqualTo(last("507 Insufficient Storage", "disk full"));
    assertThat(requestErrors).isEmpty();
    assertThat(connect().send(post("/unhandled", 2) + "a").rest())
        .isEqualTo(last("500 Internal Server Error", ""));
    assertThat(requestErrors).containsExactly("disk full");
  }

  @EachTransport
  void answers413ToAChunkedBodyOverTheLimit(Transport transport) throws IOException {
    serve(transport, (request, response) -> request.readText(3).thenAccept(response::end));
    String head = "POST / HTTP/1.1\nHost: h\nTransfer-Encoding: chunked\n\n";

    assertThat(connect().send(head + "3\nabc\n0\n\n" + head + "3\nabc\n1\nd\n").rest())
        .isEqualTo(ok("abc") + last("413 Request Entity Too Large", ""));
    assertThat(requestErrors).isEmpty();
  }

  @EachTransport
  void closesTheSourceOfADownloadThatTheClientLeaves(Transport transport) throws IOException {
    serve(
        transport,
        (request, response) -> {
          Iterable<ByteBuffer> endless =
              () -> Stream.generate(() -> ByteBuffer.allocate(KIB)).iterator();
          ReadableStream<ByteBuffer> source = ReadableStream.from(endless);
          source.onClose(() -> seen.add("closed"));
          source.pipeTo(response);
        });

    for (String method : new String[] {"GET", "HEAD"}) {
      RawClient ending = connect().send(get("/").replace("GET", method));
      RawClient resetting = connect().send(get("/").replace("GET", method));
      ending.head();
      resetting.head();
      ending.socket.shutdownOutput();
      reset(resetting.socket);
    }

    await(() -> seen.size() == 4);
    awaitConnections(0);
    assertThat(requestErrors).isEmpty();
  }

  @EachTransport
  void abortsTheWorkForAClientThatLeavesWhileItWaits(Transport transport) throws IOException {
    CompletableFuture<ServerResponse> waiting = new CompletableFuture<>();
    serveAsync(
        transport,
        (request, response) -> {
          request.signal().onAbort(reason -> seen.add(request.url() + " " + code(reason)));
          if (request.url().equals("/quick")) {
            response.end("a");
            return null;
          }
          waiting.complete(response);
          loop.delay(Duration.ofHours(1), request.signal());
          return loop.delay(Duration.ofHours(1), request.signal());
        });
    RawClient client = connect().send(get("/quick") + get("/slow"));
    ServerResponse response = waiting.join();
    assertThat(client.response()).isEqualTo(ok("a"));

    client.close();

    awaitConnections(0);
    Loops.tell(loop, () -> response.setStatus(404).end("too late, and harmless"));
    Loops.turn(loop);
    assertThat(seen).containsExactly("/slow ABORT_ERR");
    assertThat(requestErrors).isEmpty();
  }

  @EachTransport
  void failsAnUploadThatIsCutShort(Transport transport) throws IOException {
    serve(
        transport,
        (request, response) -> {
          request.onError(error -> seen.add(code(error) + " " + request.isComplete()));
          request.readText(99).thenAccept(seen::add);
        });

    connect().send(post("/", 9) + "half").close();

    await(() -> !seen.isEmpty());
    assertThat(seen).containsExactly("ECONNRESET false");
    assertThat(requestErrors).isEmpty();
  }
}
