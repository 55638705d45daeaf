package io.phaseloop.samples.webflux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.ChannelOption;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import reactor.core.publisher.Flux;
import reactor.netty.http.server.HttpServer;

class WebFluxDemoTest {
  private static App app;

  /** Left to itself, the kernel takes megabytes of events before it pushes back. */
  static final class SmallSendBuffer implements NettyServerCustomizer {
    @Override
    public HttpServer apply(HttpServer server) {
      return server.childOption(ChannelOption.SO_SNDBUF, 64 * 1024);
    }
  }

  @BeforeAll
  static void start() {
    app = App.start(SmallSendBuffer.class);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @Test
  void answersJsonOnALoop() {
    assertThat(app.get("/hello?name=Zo%C3%AB"))
        .matches("\\{\"message\":\"Hello, Zoë\",\"thread\":\"http-phaseloop-\\d+\"}");
  }

  @Test
  void clientCallIsRetriedAfterATimeoutAndAnError() {
    // A busy machine may let a good attempt time out too.
    assertThat(app.get("/retry")).containsPattern("Answered at attempt [3-6].*http-phaseloop-");
  }

  @Test
  void eventsComeInOrder() {
    List<String> events =
        app.get("/events?count=2000&millis=0").lines().filter(line -> !line.isEmpty()).toList();
    assertThat(events).allMatch(line -> line.contains("-phaseloop-"));
    assertThat(events.stream().map(line -> line.replaceAll(".*Event (\\d+).*", "$1")))
        .isEqualTo(IntStream.rangeClosed(1, 2000).mapToObj(Integer::toString).toList());
  }

  @Test
  void negativeCountIsABadRequest() throws IOException {
    assertThat(app.open("/events?count=-1").getResponseCode()).isEqualTo(400);
  }

  @Test
  void slowClientHoldsTheEventsBack() throws IOException {
    AtomicLong made = app.context().getBean(Routes.class).eventsMade;
    made.set(0);
    try (Socket socket = new Socket()) {
      socket.setReceiveBufferSize(4096);
      socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), app.port()));
      socket
          .getOutputStream()
          .write(
              "GET /events?count=2000000000&millis=0 HTTP/1.1\r\nHost: a\r\n\r\n".getBytes(UTF_8));
      BufferedReader reply =
          new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
      assertThat(reply.readLine()).isEqualTo("HTTP/1.1 200 OK");

      // A stream that nothing held back would never stand still.
      long stalledAt =
          Flux.interval(Duration.ofMillis(300))
              .map(tick -> made.get())
              .buffer(2, 1)
              .filter(pair -> pair.get(0).equals(pair.get(1)))
              .blockFirst(Duration.ofSeconds(40))
              .get(0);
      assertThat(app.get("/hello")).contains("Hello, world");

      String later = "\"Event " + (stalledAt + 1000) + "\"";
      assertThat(reply.lines().anyMatch(line -> line.contains(later))).isTrue();
    }
  }

  @Test
  void largeUploadArrivesWhole() throws Exception {
    byte[] block = new byte[1 << 20];
    new Random(1).nextBytes(block);
    MessageDigest sent = MessageDigest.getInstance("SHA-256");
    HttpURLConnection upload = app.open("/upload");
    upload.setRequestMethod("PUT");
    upload.setDoOutput(true);
    upload.setFixedLengthStreamingMode(128L << 20);
    try (OutputStream body = upload.getOutputStream()) {
      for (int i = 0; i < 128; i++) {
        block[i] = (byte) i;
        sent.update(block);
        body.write(block);
      }
    }
    assertThat(new String(upload.getInputStream().readAllBytes(), UTF_8))
        .contains("134217728 bytes, SHA-256 " + HexFormat.of().formatHex(sent.digest()));
  }
}
