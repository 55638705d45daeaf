package io.phaseloop.reactor.fetch;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Transport;
import io.phaseloop.http.Http;
import io.phaseloop.http.HttpOptions;
import io.phaseloop.http.HttpServer;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@code Loop.run} against a server on another loop. */
class LivenessTest {
  private static final int LARGE = 1 << 23;

  static Stream<Transport> transports() {
    return Stream.of(Transport.values()).filter(Transport::isAvailable);
  }

  @ParameterizedTest
  @MethodSource("transports")
  void runWaitsForAReadButNotForAnIdleConnectionOrAnUnreadBody(Transport transport) {
    try (Loop other = Loop.start("server")) {
      String url =
          "http://127.0.0.1:" + other.call(() -> server().listen(0, "127.0.0.1")).join().getPort();
      List<Object> seen = new ArrayList<>();
      List<Response> unread = new ArrayList<>();
      // On this clock no idle limit can end the wait.
      Loop.builder()
          .transport(transport)
          .clock(() -> 0)
          .run(
              loop ->
                  Fetch.fetch(url)
                      .thenAccept(unread::add)
                      .thenCompose(next -> Fetch.fetch(url))
                      .<ByteBuffer>thenCompose(
                          late -> loop.immediate().thenCompose(next -> late.bytes()))
                      .thenAccept(bytes -> seen.add(bytes.remaining())));
      assertThat(seen).containsExactly(LARGE);
      assertThat(unread).hasSize(1);
    }
  }

  private static HttpServer server() {
    return Http.createServer(
        HttpOptions.defaults().keepAliveTimeout(Duration.ofHours(1)),
        (request, response) -> response.end(ByteBuffer.allocate(LARGE)));
  }
}
