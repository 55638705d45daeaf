package io.phaseloop.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.monitor.LoopStats;
import io.phaseloop.net.Net;
import io.phaseloop.reactor.LoopNetty;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.w3c.dom.Document;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@Timeout(ChildJvm.LIMIT_SECONDS)
class ActuatorTest {
  private static final String EXPOSED = "management.endpoints.web.exposure.include=loops,health";
  private static final InetSocketAddress LOOPBACK =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
  private static final String ODD_NAME = "<script>\"&";

  @Test
  void aStallIsInTheEndpointTheTimelineAndTheMeters() throws Exception {
    try (App app = App.start(Slow.class, EXPOSED);
        Loop odd = Loop.start(ODD_NAME)) {
      String svg;
      do {
        svg = whileStalling(app, "/actuator/loops/timeline.svg?seconds=1");
      } while (!svg.contains("Slow.orders(ActuatorTest.java:"));
      Document picture =
          DocumentBuilderFactory.newInstance()
              .newDocumentBuilder()
              .parse(new ByteArrayInputStream(svg.getBytes(StandardCharsets.UTF_8)));
      assertThat(picture.getElementsByTagName("script").getLength()).isZero();
      assertThat(picture.getDocumentElement().getTextContent()).contains("for GET /orders/{id}");
      assertThat(
              json(app.get("/actuator/loops/timeline.json?seconds=1")).findValuesAsString("name"))
          .anyMatch(name -> name.contains(odd.name()));

      String text = app.get("/actuator/loops");
      assertThat(text).doesNotContain("secret");
      JsonNode report = json(text);
      assertThat(report.get("loops").findValuesAsString("name"))
          .contains("http-phaseloop-1", ODD_NAME);
      assertThat(report.get("loops")).anyMatch(loop -> loop.get("maxDelayMillis").asDouble() > 20);
      assertThat(report.get("stalls"))
          .anySatisfy(
              stall -> {
                assertThat(stall.path("route").asString("")).isEqualTo("GET /orders/{id}");
                assertThat(stall.get("method").asString()).contains("Slow.orders(");
                assertThat(stall.get("cause").asString()).isEqualTo("waiting");
                assertThat(stall.get("stack").toString()).contains("Semaphore");
              });

      MeterRegistry registry = app.context().getBean(MeterRegistry.class);
      assertThat(
              registry
                  .get("phaseloop.stalls")
                  .tags("route", "GET /orders/{id}", "cause", "waiting")
                  .timer()
                  .count())
          .isPositive();
      assertThat(registry.get("phaseloop.loop.delay").timers())
          .anyMatch(delay -> delay.max(TimeUnit.MILLISECONDS) > 20);
      assertThat(registry.get("phaseloop.requests.shed").functionCounter().count()).isNotNegative();

      assertThat(app.open("/actuator/loops/timeline.svg?seconds=1").getContentType())
          .isEqualTo("image/svg+xml");
      assertThat(status(app, "/actuator/loops/timeline.svg?seconds=31")).isEqualTo(400);
      assertThat(status(app, "/actuator/loops/timeline.svg?seconds=soon")).isEqualTo(400);
      assertThat(status(app, "/actuator/loops/other")).isEqualTo(404);
      HttpURLConnection delete = app.open("/actuator/loops");
      delete.setRequestMethod("DELETE");
      assertThat(delete.getResponseCode()).isEqualTo(204);
      assertThat(app.get("/actuator/loops")).doesNotContain("Semaphore");
    }
  }

  @Test
  void healthIsDownWhileALoopIsStuckButNoProbeIsAndTheEndpointIsHidden() throws IOException {
    Semaphore release = new Semaphore(0);
    try (App app =
            App.start(
                "phaseloop.stuck-limit=300ms",
                "management.endpoint.health.probes.enabled=true",
                "management.endpoint.health.show-details=always");
        Loop loop = Loop.start("stuck")) {
      assertThat(status(app, "/actuator/loops")).isEqualTo(404);
      assertThat(status(app, "/actuator/loops/timeline.svg")).isEqualTo(404);
      loop.call(() -> Net.createServer(socket -> socket.pipeTo(socket)).listen(LOOPBACK)).join();
      loop.execute(release::acquireUninterruptibly);
      try {
        await(() -> health(app).contains("stuck has been blocked for"));
        assertThat(status(app, "/actuator/health/loops")).isEqualTo(503);
        assertThat(status(app, "/actuator/health/liveness")).isEqualTo(200);
        assertThat(status(app, "/actuator/health/readiness")).isEqualTo(200);
      } finally {
        release.release();
      }
      await(() -> health(app).contains("\"UP\""));
    }
  }

  /** The server goes on dealing connections to that loop, and they hang. */
  @Test
  void healthIsDownWhileAServersLoopIsStuckWithNoConnectionLeft() throws IOException {
    Semaphore release = new Semaphore(0);
    CompletableFuture<Loop> serving = new CompletableFuture<>();
    try (App app =
            App.start(
                "phaseloop.stuck-limit=300ms", "management.endpoint.health.show-details=always");
        LoopGroup loops = LoopGroup.start(2)) {
      DisposableServer server =
          HttpServer.create()
              .bindAddress(() -> LOOPBACK)
              .runOn(LoopNetty.resources(loops))
              .doOnChannelInit((observer, channel, address) -> serving.complete(Loop.current()))
              .bindNow();
      new Socket(LOOPBACK.getAddress(), server.port()).close();
      Loop loop = serving.join();
      await(() -> LoopStats.of(loop).channels() == 0);
      loop.execute(release::acquireUninterruptibly);
      try {
        await(() -> health(app).contains(loop.name() + " has been blocked for"));
        assertThat(status(app, "/actuator/health/loops")).isEqualTo(503);
      } finally {
        release.release();
      }
    }
  }

  @Test
  void aWaitOnASchedulerIsInTheDetailsButLeavesTheHealthUp() throws IOException {
    Semaphore release = new Semaphore(0);
    try (App app =
        App.start(
            "phaseloop.stuck-limit=300ms", "management.endpoint.health.show-details=always")) {
      Schedulers.single().schedule(release::acquireUninterruptibly);
      try {
        await(() -> health(app).contains("single-phaseloop"));
        assertThat(status(app, "/actuator/health")).isEqualTo(200);
      } finally {
        release.release();
      }
    }
  }

  /** Keeps the slow route at work until the reply comes. */
  private static String whileStalling(App app, String path) {
    CompletableFuture<String> reply =
        CompletableFuture.supplyAsync(() -> app.get(path), task -> new Thread(task).start());
    while (!reply.isDone()) {
      app.get("/orders/7?token=secret");
    }
    return reply.join();
  }

  private static String health(App app) {
    try {
      HttpURLConnection connection = app.open("/actuator/health/loops");
      boolean isUp = connection.getResponseCode() == 200;
      try (var body = isUp ? connection.getInputStream() : connection.getErrorStream()) {
        return new String(body.readAllBytes(), StandardCharsets.UTF_8);
      }
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  private static int status(App app, String path) throws IOException {
    return app.open(path).getResponseCode();
  }

  private static JsonNode json(String text) {
    return new JsonMapper().readTree(text);
  }

  private static void await(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      LockSupport.parkNanos(10_000_000);
    }
  }

  @RestController
  static final class Slow {
    @GetMapping("/orders/{id}")
    Mono<Boolean> orders() {
      // In a later callback, on another loop.
      return Mono.delay(Duration.ofMillis(1)).flatMap(tick -> Mono.fromCallable(() -> load()));
    }

    private static boolean load() throws InterruptedException {
      return new Semaphore(0).tryAcquire(80, TimeUnit.MILLISECONDS);
    }
  }
}
