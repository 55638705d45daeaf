package io.phaseloop.http;

import static io.phaseloop.http.RawClient.get;
import static io.phaseloop.http.RawClient.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.phaseloop.Transport;
import io.phaseloop.internal.config.Setting;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A request for {@code /slow} holds the loop for 200 ms of its clock, so the next one is late. */
class LoadSheddingTest extends HttpFixture {
  private static final LoadShedding POLICY =
      LoadShedding.after(Duration.ofMillis(100)).exempt("/Admin/**", "shops/{id}/status", "/");
  private static final String SHED =
      "HTTP/1.1 503 Service Unavailable\nRetry-After: 1\n" + KEPT + "Content-Length: 0\n\n";

  @Test
  void lateRequestsAreShedAndTheConnectionStaysFramed() throws IOException {
    RawClient client = overloaded(each -> each.shedLoad(POLICY));
    long before = LoadShedding.shedRequests();
    String smuggled = get("/health/smuggled");

    client.send(
        get("/slow")
            + post("/late", RawClient.wire(smuggled).length)
            + smuggled
            + "POST /late HTTP/1.1\nHost: h\nTransfer-Encoding: chunked\n\n2\nab\n0\n\n"
            + get("/healthz?full")
            + get("/late"));

    assertThat(responses(client, 5)).containsExactly(ok("/slow"), SHED, SHED, ok("/healthz"), SHED);
    assertThat(seen).containsExactly("/slow", "/healthz");
    assertThat(LoadShedding.shedRequests() - before).isEqualTo(3);
    assertThat(requestErrors).isEmpty();
  }

  @Test
  void aBodyThatComesAfterTheRefusalIsSkipped() throws IOException {
    RawClient client = overloaded(each -> each.shedLoad(POLICY));

    client.send(get("/slow") + post("/late", 1 << 20));
    assertThat(responses(client, 2)).containsExactly(ok("/slow"), SHED);
    client.send(new byte[1 << 20]).send(get("/livez"));

    assertThat(client.response()).isEqualTo(ok("/livez"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"Expect: 100-continue\nContent-Length: 5", "Connection: upgrade\nUpgrade: chat"})
  void theConnectionClosesIfWhatFollowsIsUnclear(String headers) throws IOException {
    RawClient client =
        overloaded(
            each ->
                each.shedLoad(POLICY)
                    .setUpgradeHandler("chat", (request, socket) -> seen.add("chat")));

    client.send(get("/slow") + "POST /late HTTP/1.1\nHost: h\n" + headers + "\n\n");

    assertThat(client.response()).isEqualTo(ok("/slow"));
    assertThat(client.rest()).startsWith("HTTP/1.1 503").contains("Connection: close");
    assertThat(seen).containsExactly("/slow");
  }

  @Test
  void aRequestThatHasBegunIsFinished() throws IOException {
    RawClient client = overloaded(each -> each.shedLoad(POLICY));
    RawClient uploader = connect().send(post("/upload", 4) + "ab");
    await(() -> seen.contains("/upload"));

    assertThat(responses(client.send(get("/slow") + get("/late")), 2)).endsWith(SHED);

    assertThat(uploader.send("cd").response()).isEqualTo(ok("abcd"));
  }

  @Test
  void sheddingEndsByItself() throws IOException {
    RawClient client = overloaded(each -> each.shedLoad(POLICY));
    // A jump may fall inside a round and pass for work. The second is shorter, so that queue
    // drains.
    for (long millis : new long[] {3000, 2500}) {
      clock.advance(Duration.ofMillis(millis));
      await(() -> true);
      await(() -> true);
    }

    assertThat(responses(client.send(get("/slow") + get("/late")), 2)).endsWith(ok("/late"));
  }

  @Test
  void theSettingsTurnItOn() throws IOException {
    Runnable undo =
        Setting.override(
            Map.of("phaseloop.overload.max-delay", "100ms", "phaseloop.overload.exempt", "/a, /B"));
    try {
      RawClient client = overloaded(each -> each);

      client.send(get("/slow") + get("/B/c") + get("/c"));
      assertThat(responses(client, 3)).containsExactly(ok("/slow"), ok("/B/c"), SHED);
    } finally {
      undo.run();
    }
  }

  @Test
  void tasksKeepUpWithSlowRequests() throws IOException {
    CompletableFuture<Integer> doneAtCheck = new CompletableFuture<>();
    serve(
        Transport.NIO,
        (request, response) -> {
          clock.advance(Duration.ofSeconds(1));
          for (int i = 0; i < 20; i++) {
            loop.execute(
                () -> {
                  for (long start = System.nanoTime(); System.nanoTime() - start < 200_000; ) {
                    Thread.onSpinWait();
                  }
                  seen.add("task");
                });
          }
          loop.setImmediate(() -> doneAtCheck.complete(seen.size()));
          response.end();
        });

    connect().send(get("/")).response();

    assertThat(doneAtCheck.join()).isGreaterThan(5);
  }

  @Test
  void itIsOffByDefault() throws IOException {
    serve(each -> each);
    RawClient client = connect();

    for (int i = 0; i < 20; i++) {
      assertThat(responses(client.send(get("/slow") + get("/late")), 2)).endsWith(ok("/late"));
    }
  }

  @ParameterizedTest
  @MethodSource("transports")
  void onePollAcceptsAllConnectionsThatWait(Transport transport) throws Exception {
    start(transport, () -> Http.createServer(this::handle).shedLoad(POLICY));
    connect().send(get("/")).response();
    CountDownLatch held = new CountDownLatch(1);
    CompletableFuture<Void> release = new CompletableFuture<>();
    CompletableFuture<Integer> afterFirstPoll = new CompletableFuture<>();
    loop.execute(
        () -> {
          server.onConnection(socket -> afterFirstPoll.complete(server.connections()));
          held.countDown();
          release.join();
        });
    held.await();
    for (int i = 0; i < 50; i++) {
      connect();
    }
    release.complete(null);

    // Netty's own limit is 16. With io_uring the kernel hands over 20 at a time.
    assertThat(afterFirstPoll.join()).isGreaterThan(20);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/health",
        "/health/",
        "/actuator/health/liveness?x=/../..",
        "//actuator//health",
        "/%61ctuator/prometheus",
        "/ACTUATOR",
        "/readyz;jsessionid=1",
        "/a/../livez",
        "/./healthz#x",
        "/health/%zz",
        "http://host:80/actuator/health",
        "/admin/users",
        "/shops/7/status",
        "/?from=balancer",
        "http://host"
      })
  void everySpellingOfAnExemptPathIsExempt(String target) {
    assertThat(POLICY.isExempt(target)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/healthy-food",
        "/a/health",
        "/a?next=/health",
        "/health/../work",
        "/health/%2e%2e/work",
        "/a/http://host/health",
        "/shops/7",
        "/%",
        "*"
      })
  void otherPathsAreNot(String target) {
    assertThat(POLICY.isExempt(target)).isFalse();
  }

  @Test
  void badArgumentsAreNamed() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> LoadShedding.after(Duration.ZERO))
        .withMessageContaining("maxDelay");
    for (String path : List.of(" ", "/a*", "/**/a", "/{*rest}", "http://host/a")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> POLICY.exempt(path))
          .withMessageContaining('"' + path + '"');
    }
  }

  private void serve(UnaryOperator<HttpServer> setUp) {
    start(Transport.NIO, () -> setUp.apply(Http.createServer(this::handle)));
  }

  private void handle(IncomingMessage request, ServerResponse response) {
    seen.add(request.path());
    if (request.path().equals("/upload")) {
      request.readText(10).thenAccept(response::end);
      return;
    }
    if (request.path().equals("/slow")) {
      clock.advance(Duration.ofMillis(200));
    }
    response.end(request.path());
  }

  /** Keeps the loop overloaded until it sheds, which it must not do at once. */
  private RawClient overloaded(UnaryOperator<HttpServer> setUp) throws IOException {
    serve(setUp);
    RawClient client = connect();
    int rounds = 0;
    while (!responses(client.send(get("/slow") + get("/late")), 2).contains(SHED)) {
      assertThat(++rounds).isLessThan(20);
    }
    assertThat(rounds).isGreaterThan(10);
    seen.clear();
    return client;
  }

  private static List<String> responses(RawClient client, int count) throws IOException {
    List<String> responses = new ArrayList<>();
    while (responses.size() < count) {
      responses.add(client.response());
    }
    return responses;
  }
}
