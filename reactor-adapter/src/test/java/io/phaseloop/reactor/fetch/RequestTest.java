package io.phaseloop.reactor.fetch;

import static io.phaseloop.reactor.fetch.Fetch.fetch;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.phaseloop.AsyncLocal;
import io.phaseloop.Promise;
import io.phaseloop.fs.Fs;
import io.phaseloop.http.UrlSearchParams;
import io.phaseloop.reactor.fetch.FetchOptions.Redirect;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TextStreams;
import io.phaseloop.stream.TransformStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RequestTest extends FetchFixture {
  @Test
  void targetAndHeadersArriveAsText() {
    String url = echo("x-note", "host", "accept-encoding");
    FetchOptions options =
        GET.header("X-Note", " é\n").appendHeader("x-note", "b").header("Host", "other");
    assertThat(text(url + "/a b/../{é}?q=100%|\r\nX: y#top", options))
        .isEqualTo(
            "GET /%%7B%%C3%%A9%%7D?q=100%%|X:%%20y é, b %s gzip, deflate <>", url.substring(7));
  }

  @Test
  void whatWouldChangeTheRequestIsRefused() {
    for (String value : List.of("a\r\nX: y", "a\0b", "a\u010Ab")) {
      assertThatIllegalArgumentException().isThrownBy(() -> GET.header("x", value));
      assertThatIllegalArgumentException().isThrownBy(() -> GET.header(value, "x"));
      assertThatIllegalArgumentException().isThrownBy(() -> GET.method(value));
    }
    assertThatIllegalArgumentException().isThrownBy(() -> GET.header("Transfer-Encoding", "x"));
    String url = echo();
    assertThatIllegalArgumentException().isThrownBy(() -> fetch(url, GET.body("x")));
    assertThat(code(fetch(url.replace("//", "//me:secret@")))).isEqualTo("ERR_INVALID_URL");
  }

  @Test
  void bodiesHaveTheirLengthAndType() {
    String url = echo("content-type", "content-length", "transfer-encoding");
    assertThat(text(url, POST)).isEqualTo("POST / null 0 null <>");
    assertThat(text(url, POST.body("é"))).isEqualTo("POST / text/plain;charset=UTF-8 2 null <é>");
    assertThat(text(url, POST.header("content-type", "a/b").body("x")))
        .isEqualTo("POST / a/b 1 null <x>");
    assertThat(text(url, POST.body(UrlSearchParams.empty().with("a", "b c"))))
        .isEqualTo("POST / application/x-www-form-urlencoded;charset=UTF-8 5 null <a=b+c>");
    FetchOptions bytes = GET.method("DELETE").body(UTF_8.encode("xyz").position(1));
    assertThat(List.of(text(url, bytes), text(url, bytes)))
        .containsOnly("DELETE / null 2 null <yz>");
    assertThat(text(url, bytes.body(stream("a", "b"))))
        .isEqualTo("DELETE / null null chunked <ab>");
    assertThat(text(url, POST.body(stream()))).isEqualTo("POST / null null chunked <>");
    assertThat(text(url, POST.body(stream("a", "b")).header("Content-Length", "2")))
        .isEqualTo("POST / null 2 null <ab>");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "1", "3"})
  void bodyMustHaveTheStatedLength(String length) {
    String url = echo();
    FetchOptions options = POST.header("Content-Length", length);
    assertThat(
            List.of(
                code(fetch(url, options.body("ab"))), code(fetch(url, options.body(stream("ab"))))))
        .containsOnly("UND_ERR_REQ_CONTENT_LENGTH_MISMATCH");
  }

  @Test
  void streamIsNotSentEmptyASecondTime() {
    String url = echo();
    FetchOptions options = POST.body(stream("a"));
    assertThat(text(url, options)).isEqualTo("POST / <a>");
    assertThat(failure(fetch(url, options))).hasMessageContaining("read already");
  }

  @Test
  void failedStreamFailsTheCallAndCutsTheRequest(@TempDir Path dir) {
    AtomicInteger whole = new AtomicInteger();
    String url =
        serve(
            (request, response) ->
                request.readAll(100).whenSettled(all -> whole.incrementAndGet(), cut -> {}));
    assertThat(code(fetch(url, POST.body(Fs.createReadStream(dir.resolve("no"))))))
        .isEqualTo("ENOENT");
    TransformStream<ByteBuffer, ByteBuffer> source = TransformStream.passThrough();
    TextStreams.write(source, "begun");
    Promise<Response> call = fetch(url, POST.body(source));
    settle();
    Exception error = new Exception("the source");
    source.destroy(error);
    assertThat(failure(call)).isSameAs(error);
    settle();
    assertThat(whole).hasValue(0);
  }

  @Test
  void uploadGoesAtTheServersPaceAndEndsWithAnEarlyAnswer() {
    String url =
        serve(
            (request, response) ->
                test.loop()
                    .delay(Duration.ofSeconds(1))
                    .thenRun(() -> response.setStatus(413).end("too much")));
    AtomicInteger taken = new AtomicInteger();
    ByteBuffer chunk = ByteBuffer.allocate(1 << 16);
    ReadableStream<ByteBuffer> source =
        ReadableStream.generate(
            () -> Promise.resolve(taken.incrementAndGet() < 2000 ? chunk : null));
    Promise<Response> call = fetch(url, POST.body(source));
    settle();
    assertThat(taken.get()).isLessThan(1000);
    Promise<String> answer = call.thenCompose(Response::text);
    assertThat(test.await(answer)).isEqualTo("too much");
    settle();
    assertThat(source.isClosed()).isTrue();
  }

  @Test
  void callbacksSeeTheCallersValues() {
    String url = echo();
    AsyncLocal<String> user = new AsyncLocal<>();
    for (String name : List.of("first", "second")) {
      Promise<String> seen = user.call(name, () -> fetch(url).then(response -> user.get()));
      assertThat(test.await(seen)).isEqualTo(name);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "301, POST, GET /end null <>",
    "302, POST, GET /end null <>",
    "302, PUT, PUT /end a/b <x>",
    "303, PUT, GET /end null <>",
    "307, POST, POST /end a/b <x>",
    "308, POST, POST /end a/b <x>"
  })
  void redirectKeepsOrDropsTheBody(int status, String method, String arrived) {
    String url = echo("content-type");
    FetchOptions options = GET.method(method).header("Content-Type", "a/b").body("x");
    Response response = test.await(fetch(url + "/" + status + "?to=end", options));
    assertThat(test.await(response.text())).isEqualTo(arrived);
    assertThat(response.redirected()).isTrue();
    assertThat(response.url()).hasToString(url + "/end");
  }

  @Test
  void credentialsStayWithTheirOrigin() {
    String[] names = {"authorization", "cookie", "proxy-authorization", "x-other"};
    String home = echo(names);
    String away = echo(names);
    FetchOptions options = GET;
    for (String name : names) {
      options = options.header(name, "v");
    }
    assertThat(text(home + "/302?to=/", options)).isEqualTo("GET / v v v v <>");
    assertThat(text(home + "/302?to=" + away, options)).isEqualTo("GET / null null null v <>");
    assertThat(text(home + "/302?to=" + away + "/302?to=" + home, options))
        .isEqualTo("GET / null null null v <>");
  }

  @Test
  void redirectsThatAreNotFollowed() {
    String url = echo();
    assertThat(text(url + "/302?to=/", GET.redirect(Redirect.MANUAL))).isEqualTo("moved");
    assertThat(code(fetch(url + "/302?to=/", GET.redirect(Redirect.ERROR))))
        .isEqualTo("ERR_HTTP_REDIRECT");
    assertThat(code(fetch(url + "/302?to=file:///x"))).isEqualTo("ERR_INVALID_URL");
    assertThat(failure(fetch(url + "/307?to=/", POST.body(stream("a")))))
        .hasMessageContaining("cannot be sent again");
    assertThat(text(url + "/303?to=/", POST.body(stream("a")))).isEqualTo("GET / <>");
    assertThat(text(url + "/302?to=".repeat(20) + "/", GET)).isEqualTo("GET / <>");
    assertThat(code(fetch(url + "/302?to=".repeat(21) + "/"))).isEqualTo("ERR_HTTP_REDIRECT");
  }

  private static ReadableStream<ByteBuffer> stream(String... chunks) {
    return ReadableStream.from(List.of(chunks)).pipeThrough(TextStreams.encode());
  }
}
