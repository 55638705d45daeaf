package io.phaseloop.reactor.fetch;

import static io.phaseloop.reactor.fetch.Fetch.fetch;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.phaseloop.AbortController;
import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.net.Socket;
import io.phaseloop.stream.AtEnd;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.zlib.Zlib;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResponseTest extends FetchFixture {
  private static final int CHUNKS = 1000;
  private static final ByteBuffer CHUNK = ByteBuffer.allocate(1 << 16);
  private static final String BEGUN = wire("HTTP/1.1 200 OK\nContent-Length: 9\n\nab");

  private final AtomicInteger produced = new AtomicInteger();

  @Test
  void anyStatusIsAResponseAndInterimOnesAreSkipped() {
    String answer =
        """
        HTTP/1.1 103 Early Hints
        Link: x

        HTTP/1.1 404 Not Here
        Set-Cookie: a
        Set-Cookie: b
        Content-Length: 5

        """;
    Response response = test.await(fetch(raw(socket -> socket.write(wire(answer) + "\uFEFFé"))));
    assertThat(response.status() + response.statusText()).isEqualTo("404Not Here");
    assertThat(response.ok()).isFalse();
    assertThat(response.headers().getAll("set-cookie")).containsExactly("a", "b");
    assertThat(test.await(response.text())).isEqualTo("é");
    assertThatIllegalStateException().isThrownBy(response::text);
    assertThat(text(raw(socket -> socket.write(wire(answer))), GET.method("HEAD"))).isEmpty();
  }

  @Test
  void compressionIsUndone() {
    ByteBuffer plain = UTF_8.encode("text");
    ByteBuffer gzip = test.await(Zlib.gzip(plain));
    assertThat(text(coded("GZIP", gzip), GET)).isEqualTo("text");
    assertThat(text(coded("deflate", test.await(Zlib.deflate(plain))), GET)).isEqualTo("text");
    assertThat(text(coded("deflate", test.await(Zlib.deflateRaw(plain))), GET)).isEqualTo("text");
    assertThat(text(coded("gzip, deflate", test.await(Zlib.deflate(gzip))), GET)).isEqualTo("text");
    assertThat(text(coded("other", plain), GET)).isEqualTo("text");
    assertThat(text(coded("gzip", gzip), GET.method("HEAD"))).isEmpty();
    assertThat(text(coded("deflate", ByteBuffer.allocate(0)), GET)).isEmpty();
    assertThat(code(fetch(coded("gzip", gzip.slice(0, 15))).thenCompose(Response::text)))
        .isEqualTo("Z_BUF_ERROR");
    String bomb = coded("gzip", test.await(Zlib.gzip(ByteBuffer.allocate(1 << 22))));
    assertThat(code(fetch(bomb).thenCompose(response -> response.bytes(1 << 20))))
        .isEqualTo("ERR_BUFFER_TOO_LARGE");
  }

  @ParameterizedTest
  @ValueSource(strings = {"gzip", "deflate", "gzip, gzip"})
  void compressedBodyMayTurnOutEmptyAfterReadingHasBegun(String coding) {
    Promise<String> text = headOnly(coding).text();
    connections.get(0).write("0\r\n\r\n");
    assertThat(test.await(text)).isEmpty();
  }

  @Test
  void compressedBodyMayBeginOrBreakAfterReadingHasBegun() {
    Promise<String> late = headOnly("deflate").text();
    ByteBuffer bytes = test.await(Zlib.deflateRaw(UTF_8.encode("text")));
    connections.get(0).write(Integer.toHexString(bytes.remaining()) + "\r\n");
    connections.get(0).write(bytes);
    connections.get(0).write("\r\n0\r\n\r\n");
    assertThat(test.await(late)).isEqualTo("text");

    Promise<String> broken = headOnly("gzip").text();
    connections.get(1).end();
    assertThat(code(broken)).isEqualTo("UND_ERR_SOCKET");
  }

  @Test
  void compressedBodyThatHasNotBegunCanBeAbortedOrDropped() {
    AbortController controller = new AbortController();
    Promise<String> aborted = headOnly("gzip", GET.signal(controller.signal())).text();
    controller.abort();
    assertThat(code(aborted)).isEqualTo("ABORT_ERR");

    headOnly("gzip").body().destroy();
    test.await(connections.get(1).finished().catchAccept(reset -> {}));
    assertThat(test.elapsed()).as("no timeout had to close it").isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "'', UND_ERR_SOCKET",
    "HTTP/1.1 200 OK|Content-Le, UND_ERR_SOCKET",
    "HTTP/1.1 200 OK|Content-Length: 9||ab, UND_ERR_SOCKET",
    "HTTP/1.1 200 OK|Transfer-Encoding: chunked||2|ab|, UND_ERR_SOCKET",
    "HTTP/1.1 200 OK|Transfer-Encoding: chunked||zz|, EPROTO",
    "HTTP/1.1 101 Switching Protocols|Upgrade: x||, EPROTO",
    "SSH-2.0-server||, EPROTO"
  })
  void brokenAnswerIsAnError(String answer, String code) {
    String url = raw(socket -> socket.end(answer.replace("|", "\r\n")));
    assertThat(code(fetch(url).thenCompose(Response::text))).isEqualTo(code);
  }

  @Test
  void resetsAndLongHeadsHaveNodesCodes() {
    assertThat(code(fetch(raw(Socket::resetAndDestroy)))).isEqualTo("ECONNRESET");
    String head = wire("HTTP/1.1 200 OK\nX: " + "x".repeat(17_000) + "\n\n");
    assertThat(code(fetch(raw(socket -> socket.end(head))))).isEqualTo("UND_ERR_HEADERS_OVERFLOW");
    assertThat(text(raw(socket -> socket.end(wire("HTTP/1.0 200 OK\n\nall"))), GET))
        .isEqualTo("all");
  }

  @Test
  void silentServerTimesOut() {
    assertThat(code(fetch(raw(socket -> {})))).isEqualTo("UND_ERR_HEADERS_TIMEOUT");
    assertThat(test.elapsed()).hasMinutes(5);
    String url = raw(socket -> socket.write(BEGUN));
    assertThat(code(fetch(url, GET.bodyTimeout(Duration.ofMinutes(1))).thenCompose(Response::text)))
        .isEqualTo("UND_ERR_BODY_TIMEOUT");
    assertThat(test.elapsed()).hasMinutes(6);
  }

  @Test
  void signalStopsTheCallOrItsBodyAndClosesTheConnection() {
    AbortSignal timeout = AbortSignal.timeout(Duration.ofSeconds(2));
    String silent = raw(socket -> {});
    assertThat(failure(fetch(silent, GET.signal(timeout)))).isSameAs(timeout.reason());
    assertThat(failure(fetch(silent, GET.signal(timeout)))).isSameAs(timeout.reason());

    AbortController controller = new AbortController();
    FetchOptions options = GET.signal(controller.signal());
    String begun = raw(socket -> socket.write(BEGUN));
    Promise<String> reading = test.await(fetch(begun, options)).text();
    Response unread = test.await(fetch(begun, options));
    controller.abort();
    assertThat(code(reading)).isEqualTo("ABORT_ERR");
    settle();
    assertThat(code(unread.text())).isEqualTo("ABORT_ERR");
    assertThat(connections).hasSize(3).allMatch(Socket::isClosed);
  }

  @Test
  void unreadBodyStopsTheServerAndIsWholeLater() {
    Response response = test.await(fetch(large()));
    test.advance(Duration.ofHours(1));
    assertThat(produced.get()).isLessThan(CHUNKS / 2);
    long[] bytes = {0};
    response.body().onData(chunk -> bytes[0] += chunk.remaining());
    test.await(response.body().finished());
    assertThat(bytes[0]).isEqualTo((long) CHUNKS * CHUNK.remaining());
  }

  @Test
  void closedOrForgottenBodyClosesItsConnection() {
    String url = large();
    test.await(fetch(url)).close();
    assertThat(test.await(fetch(url).then(Response::status))).isEqualTo(200);
    settle();
    assertThat(connections.get(0).isClosed()).isTrue();
    for (int i = 0; i < 200 && !connections.get(1).isClosed(); i++) {
      System.gc();
      settle();
    }
    assertThat(connections.get(1).isClosed()).isTrue();
  }

  @Test
  void bodyThatWasFullAndThenReadIsGarbage() {
    WeakReference<Object> body = readLate(coded("identity", ByteBuffer.allocate(1 << 20)));
    test.advance(Duration.ofMinutes(1));
    for (int i = 0; i < 20 && !body.refersTo(null); i++) {
      System.gc();
      settle();
    }
    assertThat(body.refersTo(null)).isTrue();
  }

  private WeakReference<Object> readLate(String url) {
    Response response = test.await(fetch(url));
    settle();
    assertThat(test.await(response.bytes()).remaining()).isEqualTo(1 << 20);
    return new WeakReference<>(response.body());
  }

  @Test
  void failureOfAnUnreadBodyWaitsForAReader() {
    Response response = test.await(fetch(raw(socket -> socket.end(BEGUN))));
    settle();
    assertThat(code(response.text())).isEqualTo("UND_ERR_SOCKET");
  }

  @Test
  void bytesNobodyAskedForAreNotTheNextAnswer() {
    String ok = wire("HTTP/1.1 200 OK\nContent-Length: 1\n\n");
    String url = raw(socket -> socket.write(ok + "a" + ok + "b"));
    assertThat(List.of(text(url, GET), text(url, GET))).containsOnly("a");
  }

  private String coded(String coding, ByteBuffer body) {
    return serve(
        (request, response) -> {
          response.setHeader("Content-Encoding", coding);
          response.end(body);
          return Promise.resolve();
        });
  }

  private Response headOnly(String coding) {
    return headOnly(coding, GET);
  }

  private Response headOnly(String coding, FetchOptions options) {
    String head =
        wire("HTTP/1.1 200 OK\nTransfer-Encoding: chunked\nContent-Encoding: " + coding + "\n\n");
    return test.await(fetch(raw(socket -> socket.write(head)), options));
  }

  private String large() {
    return raw(
        socket -> {
          socket.write(
              wire("HTTP/1.1 200 OK\nContent-Length: " + CHUNKS * CHUNK.remaining() + "\n\n"));
          ReadableStream.generate(
                  () -> Promise.resolve(produced.incrementAndGet() <= CHUNKS ? CHUNK : null))
              .pipeTo(socket, AtEnd.KEEP_SINK_OPEN)
              .catchError(cut -> null);
        });
  }
}
