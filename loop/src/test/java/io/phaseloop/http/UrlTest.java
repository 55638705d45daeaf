package io.phaseloop.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.phaseloop.CodedError;
import io.phaseloop.Transport;
import java.io.IOException;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The expected values are Node's. */
class UrlTest extends HttpFixture {
  @ParameterizedTest
  @CsvSource(
      delimiterString = " -> ",
      textBlock =
          """
          note=a+b;c -> [note=a b;c]
          note=100% -> [note=100%]
          ??a=1&&a=2&b&=c&d==e -> [?a=1, a=2, b=, =c, d==e]
          a=%2B%26%3d%zz%4 -> [a=+&=%zz%4]
          caf%C3%A9=%F0%9F%98%80é -> [café=😀é]
          a=%E9x%F0%9F%98 -> [a=\uFFFDx\uFFFD]
          a=%ED%A0%80 -> [a=\uFFFD\uFFFD\uFFFD]
          """)
  void queryIsParsedAsInNode(String query, String pairs) {
    assertThat(UrlSearchParams.parse(query).entries()).hasToString(pairs);
  }

  @Test
  void anyTextSurvivesAQuery() {
    assertThat(UrlSearchParams.empty().with("a b", "+&=é*~"))
        .hasToString("a+b=%2B%26%3D%C3%A9*%7E");
    Random random = new Random(1);
    for (int i = 0; i < 1000; i++) {
      String text = new String(random.ints(8, 0, i % 2 == 0 ? 128 : 0xD800).toArray(), 0, 8);
      UrlSearchParams sent = UrlSearchParams.empty().with(text, text).with("z", "");
      assertThat(Url.parse("http://h/?" + sent).searchParams()).isEqualTo(sent);
    }
  }

  @Test
  void namesRepeat() {
    UrlSearchParams params = UrlSearchParams.parse("a=1&b=2&a=3");
    assertThat(params.get("a")).isEqualTo("1");
    assertThat(params.getAll("a")).containsExactly("1", "3");
    assertThat(params.get("A")).isNull();
    assertThat(params.without("a")).hasToString("b=2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " -> ",
      textBlock =
          """
          HTTPS://Example.TEST:443 -> https://example.test/
          c d/é?q=a b|100%#x y -> http://h:81/a/c%20d/%C3%A9?q=a%20b|100%#x%20y
          ../../%2e%2E/x/. -> http://h:81/x/
          ?z -> http://h:81/a/b?z
          http:c -> http://h:81/a/c
          \\\\other.test\\@h -> http://other.test/@h
          //0x7f.1:080 -> http://127.0.0.1/
          //[0:0::1]:8/ -> http://[::1]:8/
          //bücher.test -> http://xn--bcher-kva.test/
          """)
  void referenceIsResolvedAsInNode(String reference, String resolved) {
    assertThat(Url.parse("http://h:81/a/b?q").resolve(reference)).hasToString(resolved);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/x",
        "localhost:80",
        "file:///x",
        "http://",
        "http://a b/",
        "http://h:65536",
        "http://1.2.3.256",
        "http://[::g]",
        "http://me:secret@h/",
        "http://straße.test"
      })
  void whatIsNoHttpUrlIsRefused(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Url.parse(text))
        .matches(error -> CodedError.hasCode(error, "ERR_INVALID_URL"))
        .withMessageNotContaining("secret");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " -> ",
      textBlock =
          """
          /a/../b%20c/d%2Fe+?note=a+b;c -> /b%20c/d%2Fe+ [b c, d/e+] [note=a b;c]
          //host/x#?a=1 -> //host/x [, host, x] []
          http://h/x/%2e%2e/y?a=100%#z -> /y [y] [a=100%]
          /Ã©?q=Ã© -> /%C3%A9 [é] [q=é]
          """)
  void requestHasItsPathAndQuery(String target, String parts) throws IOException {
    serve(
        Transport.NIO,
        (request, response) -> {
          seen.add(
              "%s %s %s"
                  .formatted(
                      request.pathname(),
                      request.pathSegments(),
                      request.searchParams().entries()));
          response.end();
        });
    connect().send(RawClient.get(target)).head();
    assertThat(seen).containsExactly(parts);
  }
}
