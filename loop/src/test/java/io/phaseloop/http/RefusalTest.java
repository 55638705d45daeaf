package io.phaseloop.http;

import static io.phaseloop.http.RawClient.get;
import static io.phaseloop.http.RawClient.post;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.phaseloop.Transport;
import io.phaseloop.testing.EachTransport;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Requests that the server does not take, and responses that it does not send. */
class RefusalTest extends HttpFixture {
  private static final String POST = "POST / HTTP/1.1\nHost: h\n";
  private static final String BAD = last("400 Bad Request", "");
  private static final String TOO_LONG = last("431 Request Header Fields Too Large", "");

  @EachTransport
  void refusesMalformedHeadsAndUnclearFraming(Transport transport) throws IOException {
    serve(transport, (request, response) -> seen.add(request.url()));
    List<String> heads =
        List.of(
            "nonsense\n",
            "GET / HTTP/1.1\n",
            "GET /a b HTTP/1.1\nHost: h\n",
            "GET ../a HTTP/1.1\nHost: h\n",
            "GET @other/a HTTP/1.1\nHost: h\n",
            "GET .other/a://b HTTP/1.1\nHost: h\n",
            "GET *a HTTP/1.1\nHost: h\n",
            POST + "Host: other\n",
            POST + "No colon\n",
            POST + "A: b\0c\n",
            POST + "A: b\rContent-Length: 1\n",
            POST + "Content-Length : 1\n",
            POST + "Content-Length: +1\n",
            POST + "Content-Length: 1\nContent-Length: 2\n",
            POST + "Content-Length: 1\nTransfer-Encoding: chunked\n",
            POST + "Transfer-Encoding: chunked, gzip\n",
            POST + "Transfer-Encoding: identity\n",
            POST + "Transfer-Encoding: gzip\n",
            POST + "Transfer-Encoding:\n",
            POST + "Transfer-Encoding: ,\n",
            POST + "Transfer-Encoding: xchunked\n",
            POST + "Transfer-Encoding: chunked, chunked\n",
            POST + "Transfer-Encoding: chunked\nTransfer-Encoding: chunked\n",
            POST + "Transfer-Encoding: chunked\nTransfer-Encoding: identity\n",
            POST + "Transfer-Encoding: gzip\nContent-Length: 1\n",
            POST + "Transfer-Encoding: gzip\nContent-Length: 0\n",
            POST + "Transfer-Encoding: chunked\nContent-Length: 0\n",
            "POST / HTTP/1.0\nTransfer-Encoding: gzip\n",
            "POST / HTTP/1.0\nTransfer-Encoding: chunked\nContent-Length: 1\n",
            "POST / HTTP/1.0\nContent-Length: 0\nContent-Length: 2\n",
            "GET /a\0b HTTP/1.1\nHost: h\n",
            "GET /a\177b HTTP/1.1\nHost: h\n",
            "GET\0 / HTTP/1.1\nHost: h\n",
            "\0GET / HTTP/1.1\nHost: h\n",
            "GET / HTTP/1.1\0\nHost: h\n",
            "GET / \1HTTP/1.1\nHost: h\n",
            POST + "A: b\n Content-Length: 1\n",
            "POST / HTTP/1.0\nTransfer-Encoding: chunked\n",
            "GET / HTTP/1.1\nHost: h\nSec-WebSocket-Key1: 1\nSec-WebSocket-Key2: 2\n");

    for (String head : heads) {
      try (RawClient client = connect()) {
        assertThat(client.send(head + "\n" + get("/hidden")).rest()).as(head).isEqualTo(BAD);
      }
    }
    try (RawClient client = connect()) {
      assertThat(client.send(get("/bare").getBytes(ISO_8859_1)).rest()).isEqualTo(BAD);
    }

    awaitConnections(0);
    assertThat(seen).isEmpty();
    assertThat(connectionErrors).hasSize(heads.size() + 1).containsOnly("ERR_HTTP_INVALID_REQUEST");
  }

  @Test
  void takesAPathAWholeUrlOrAnAsteriskAsTheTarget() throws IOException {
    serve(Transport.NIO, (request, response) -> response.end(request.url()));
    RawClient client = connect();

    for (String target : List.of("//a", "http://h/a?b", "HTTPS://h", "*")) {
      assertThat(client.send(get(target).replace("GET", "OPTIONS")).response())
          .isEqualTo(ok(target));
    }
  }

  @EachTransport
  void namesWhatItDoesNotSupportAfterAnsweringEarlierRequests(Transport transport)
      throws IOException {
    serve(transport, (request, response) -> response.end("a"));

    assertThat(connect().send(get("/") + "GET / HTTP/2.0\n\n").rest())
        .isEqualTo(ok("a") + last("505 HTTP Version Not Supported", ""));
    assertThat(connect().send(POST + "Expect: more\n\n").rest())
        .isEqualTo(last("417 Expectation Failed", ""));
    assertThat(connect().send(POST + "Transfer-Encoding: gzip, chunked\n\n").rest())
        .isEqualTo(last("501 Not Implemented", ""));
    assertThat(connect().send("CONNECT h:1 HTTP/1.1\n\n").rest())
        .isEqualTo(last("501 Not Implemented", ""));
  }

  @EachTransport
  void limitsTheLineAndTheHeadersTogether(Transport transport) throws IOException {
    serve(transport, (request, response) -> response.end("a"));
    String half = "x".repeat(8_500);

    assertThat(connect().send(POST + "A: " + "x".repeat(16_000) + "\n\n").response())
        .isEqualTo(ok("a"));
    assertThat(connect().send(POST + "A: " + half + half).rest()).isEqualTo(TOO_LONG);
    assertThat(connect().send(get("/" + half + half)).rest()).isEqualTo(TOO_LONG);
    assertThat(connect().send("GET /" + half + " HTTP/1.0\nA: " + half + "\n\n").rest())
        .isEqualTo(TOO_LONG);
  }

  @EachTransport
  void takesHeadsUpToARaisedLimit(Transport transport) throws IOException {
    HttpOptions roomy = HttpOptions.defaults().maxHeaderSize(MIB);
    start(transport, () -> Http.createServer(roomy, (request, response) -> response.end("a")));

    assertThat(connect().send(get("/" + "x".repeat(300 * KIB))).response()).isEqualTo(ok("a"));
  }

  @EachTransport
  void failsTheUploadAtAMalformedChunk(Transport transport) throws IOException {
    serveAsync(
        transport,
        (request, response) -> {
          request.onError(error -> seen.add(code(error)));
          return request.readText(99).thenAccept(response::end);
        });
    List<String> bodies =
        new ArrayList<>(List.of("x\n", "1\nab\n0\n\n", "-1\n", "fffffffffffffffff\n"));
    for (String size :
        List.of("1 x", "1 ", " 1", "1\0", "100000001", "1;a=\"b", "1;a=", "1;a\rb", "1;a=\"b\"c")) {
      bodies.add(size + "\na\n0\n\n");
    }
    for (String trailers : List.of("A: b\n c\n", "A: b\n\tc: d\n", " A: b\n", "A: b\n \n")) {
      bodies.add("1\na\n0\n" + trailers + "\n");
    }

    for (String body : bodies) {
      assertThat(connect().send(POST + "Transfer-Encoding: chunked\n\n" + body).rest())
          .as(body)
          .isEqualTo(BAD);
    }

    await(() -> seen.size() == bodies.size());
    assertThat(seen).containsOnly("ERR_HTTP_INVALID_REQUEST");
    assertThat(requestErrors).isEmpty();
  }

  @EachTransport
  void letsAClientThatIsStillSendingReadItsRefusalAndThenGivesUp(Transport transport)
      throws IOException {
    serveAsync(transport, (request, response) -> request.readText(9).thenAccept(response::end));

    RawClient client = connect().send(post("/", 2L * FLOOD)).send(new byte[FLOOD]);

    assertThat(client.rest()).isEqualTo(last("413 Request Entity Too Large", ""));
    pass(Duration.ofSeconds(7));
    awaitConnections(0);
  }

  @Test
  void refusesHeadersThatWouldNotStayText() throws IOException {
    serve(
        Transport.NIO,
        (request, response) -> {
          for (String value : List.of("a\r\nB: c", "a\n", "a\r", "a\0", "a\u010d\u010aB: c")) {
            refused(() -> response.setHeader("A", value));
            refused(() -> response.appendHeader("A", value));
            refused(() -> response.addTrailer("A", value));
            refused(() -> response.setStatus(200, value));
            refused(() -> response.setHeader(value, "a"));
          }
          List.of("", "A:", "A B", "\u0141").forEach(n -> refused(() -> response.setHeader(n, "")));
          List.of("", "-1", "1, 1", "9".repeat(19))
              .forEach(length -> refused(() -> response.setHeader("Content-Length", length)));
          refused(() -> response.setHeader("Transfer-Encoding", "gzip"));
          refused(() -> response.addTrailer("Content-Length", "1"));
          refused(() -> response.setStatus(101));
          response.setHeader("Content-Length", "1").setHeader("A", "caf\u00e9\tau lait");
          refused(() -> response.appendHeader("content-length", "1"));
          refused(() -> response.setHeader("Transfer-Encoding", "chunked"));
          assertThatIllegalStateException().isThrownBy(() -> response.addTrailer("A", "b"));
          response.write("a");
          assertThatIllegalStateException().isThrownBy(() -> response.setHeader("B", "late"));
          response.end();
        });

    assertThat(connect().send(get("/")).response())
        .isEqualTo(ok("a").replace("OK\n", "OK\nA: caf\u00e9\tau lait\n"));
    await(() -> true);
    assertThat(requestErrors).isEmpty();
  }

  @EachTransport
  void neverSendsABodyThatDisagreesWithItsLengthAsWhole(Transport transport) throws IOException {
    serve(
        transport,
        (request, response) -> {
          response.setHeader("Content-Length", "3");
          String body = request.path().substring(1);
          if (request.url().endsWith("?streamed")) {
            response.write("a");
          }
          response.end(body);
        });
    String cutShort = ok("abc").replace("abc", "");

    RawClient client = connect().send(get("/ab") + get("/abcd") + get("/abc"));

    assertThat(client.response() + client.response() + client.response())
        .isEqualTo(kept("500 Internal Server Error").repeat(2) + ok("abc"));
    assertThat(connect().send(get("/b?streamed") + get("/abc")).rest()).isEqualTo(cutShort + "ab");
    assertThat(connect().send(get("/bcd?streamed") + get("/abc")).rest()).isEqualTo(cutShort + "a");
    await(() -> requestErrors.size() >= 4);
    assertThat(requestErrors).hasSize(4).containsOnly("ERR_HTTP_CONTENT_LENGTH_MISMATCH");
  }

  private static void refused(Runnable change) {
    assertThatIllegalArgumentException().isThrownBy(change::run);
  }
}
