package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Collections;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class HttpServiceTest {
  private static final HttpClient CLIENT = HttpClient.newHttpClient();
  private static final byte[] MEBIBYTE = new byte[1 << 20];

  @TempDir static Path directory;
  private static RunningDemo demo;

  @BeforeAll
  static void start() throws IOException {
    new Random(1).nextBytes(MEBIBYTE);
    Path file = Files.write(directory.resolve("my file"), MEBIBYTE);
    demo = new RunningDemo(HttpService.class, "0", file.toString());
  }

  @AfterAll
  static void stop() {
    demo.close();
  }

  @Test
  void answersInJson() throws Exception {
    HttpResponse<String> reply = get("/");

    assertThat(reply.headers().firstValue("content-type")).contains("application/json");
    assertThat(reply.body()).matches("\\{\"loop\":\"demo-1\",\"requests\":\\d+}\n");
    assertThat(get("/missing").statusCode()).isEqualTo(404);
  }

  @Test
  void sendsTheFile() throws Exception {
    assertThat(CLIENT.send(request(demo, "/file").build(), BodyHandlers.ofByteArray()).body())
        .isEqualTo(MEBIBYTE);
  }

  @Test
  void hashesAnUploadThatIsLargerThanItsHeap() throws Exception {
    List<byte[]> parts = Collections.nCopies(96, MEBIBYTE);
    MessageDigest sha256 = MessageDigest.getInstance("SHA-256");
    parts.forEach(sha256::update);

    HttpRequest upload = request(demo, "/hash").PUT(BodyPublishers.ofByteArrays(parts)).build();

    assertThat(CLIENT.send(upload, BodyHandlers.ofString()).body())
        .isEqualTo("{\"sha256\":\"" + HexFormat.of().formatHex(sha256.digest()) + "\"}\n");
  }

  @Test
  void aClientThatLeavesCancelsItsEvents() throws Exception {
    try (Socket client = demo.connect()) {
      client.getOutputStream().write("GET /events HTTP/1.1\r\nHost: a\r\n\r\n".getBytes(UTF_8));
      var reply = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));

      assertThat(reply.lines().filter(line -> line.startsWith("data")).limit(2))
          .containsExactly("data: 0", "data: 1");
    }
    demo.awaitLine("A stream of events has stopped.");
  }

  @Test
  void callsItsBackendAndHangsUpOnOneThatTakesTooLong() throws Exception {
    assertThat(get("/outbound").body()).isEqualTo("{\"backend\":{\"answer\":42}}\n");

    assertThat(get("/outbound/hang").statusCode()).isEqualTo(504);
    demo.awaitLine("The backend's caller has hung up.");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void sigtermEndsTheEventsInGoodOrder() throws Exception {
    try (RunningDemo own = new RunningDemo(HttpService.class)) {
      Iterator<String> events =
          CLIENT.send(request(own, "/events").build(), BodyHandlers.ofLines()).body().iterator();
      assertThat(events.next()).isEqualTo("data: 0");

      own.terminate();

      // A body that is cut short makes the iterator throw.
      events.forEachRemaining(line -> assertThat(line).matches("(data: \\d+)?"));
      assertThat(own.exitStatus()).isZero();
      assertThat(own.printed()).contains("curl -N http://").doesNotContain("Exception");
    }
  }

  @Test
  void refusesAFileThatIsNotThere() throws Exception {
    assertThat(RunningDemo.refusal(HttpService.class, "0", directory.resolve("none").toString()))
        .contains("demo: ENOENT");
  }

  private static HttpResponse<String> get(String path) throws IOException, InterruptedException {
    return CLIENT.send(request(demo, path).build(), BodyHandlers.ofString());
  }

  private static HttpRequest.Builder request(RunningDemo of, String path) throws IOException {
    return HttpRequest.newBuilder(of.uri("http", path));
  }
}
