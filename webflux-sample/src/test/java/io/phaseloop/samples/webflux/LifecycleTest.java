package io.phaseloop.samples.webflux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.InputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.test.context.TestContextManager;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.LoopResources;

class LifecycleTest {
  private static final String ON_LOOP = "http-phaseloop-";

  /** Holds a reply until the test lets it go, and tells when the graceful shutdown has begun. */
  @RestController
  static final class Gate implements SmartLifecycle {
    final CompletableFuture<Void> entered = new CompletableFuture<>();
    final CompletableFuture<Void> draining = new CompletableFuture<>();
    final Sinks.One<String> opened = Sinks.one();

    @GetMapping("/gate")
    Mono<String> reply() {
      entered.complete(null);
      return opened.asMono().delayElement(Duration.ofMillis(200));
    }

    @Override
    public int getPhase() {
      return WebServerApplicationContext.GRACEFUL_SHUTDOWN_PHASE;
    }

    @Override
    public void start() {}

    @Override
    public void stop() {
      draining.complete(null);
    }

    @Override
    public boolean isRunning() {
      return !draining.isDone();
    }
  }

  @Test
  void shutdownLetsRequestsInFlightFinish() {
    try (App app = App.start(Gate.class)) {
      Gate gate = app.context().getBean(Gate.class);
      int port = app.port();
      CompletableFuture<String> reply =
          CompletableFuture.supplyAsync(() -> app.get("/gate"), task -> new Thread(task).start());
      gate.entered.join();
      Mono.fromFuture(gate.draining)
          .doOnSuccess(none -> gate.opened.tryEmitValue("finished").orThrow())
          .subscribe();

      app.context().close();

      assertThat(reply.join()).isEqualTo("finished");
      assertThatThrownBy(() -> new Socket(InetAddress.getLoopbackAddress(), port).close())
          .isInstanceOf(ConnectException.class);
    }
  }

  @Test
  void closingOneContextEndsItsConnectionsAndNoOthers() throws Exception {
    LoopResources elsewhere = LoopResources.create("elsewhere", 1, true);
    Sinks.Many<String> feed = Sinks.many().replay().all();
    feed.tryEmitNext("first\n").orThrow();
    DisposableServer upstream =
        HttpServer.create()
            .runOn(elsewhere)
            .host("127.0.0.1")
            .handle((request, response) -> response.sendString(feed.asFlux()))
            .bindNow();
    try (App staying = App.start()) {
      Stream global = new Stream(WebClient.create(), upstream);
      try (App leaving = App.start("spring.lifecycle.timeout-per-shutdown-phase=100ms")) {
        Stream leavingCall = new Stream(leaving.builtClient(), upstream);
        Stream stayingCall = new Stream(staying.builtClient(), upstream);
        InputStream endless = leaving.open("/events?count=1000000&millis=20").getInputStream();

        leaving.context().close();

        assertThatIOException()
            .isThrownBy(endless::readAllBytes)
            .isNotInstanceOf(SocketTimeoutException.class);
        leavingCall.ended.get(10, TimeUnit.SECONDS);
        feed.tryEmitNext("second\n").orThrow();
        stayingCall.await("second");
        global.await("second");
      }
      assertOnLoops(staying);

      staying.context().close();
      global.ended.get(10, TimeUnit.SECONDS);
    } finally {
      upstream.disposeNow();
      elsewhere.dispose();
    }
  }

  @Test
  void clientsAndPipelinesFromBeforeARestartStillWork() {
    try (App app = App.start("phaseloop.share-loops=true")) {
      WebClient built = app.builtClient();
      WebClient created = WebClient.create();
      Mono<String> assembled =
          Mono.delay(Duration.ofMillis(1)).map(tick -> Thread.currentThread().getName());
      assertThat(app.threadOf(built)).startsWith(ON_LOOP);

      app.context().stop();
      app.context().start();

      assertThat(app.get("/hello")).contains(ON_LOOP);
      assertThat(app.threadOf(built)).startsWith(ON_LOOP);
      assertThat(app.threadOf(created)).startsWith(ON_LOOP);
      assertThat(assembled.block()).startsWith(ON_LOOP);
      app.context().close();
      assertThat(assembled.block()).startsWith("parallel-");
    }
  }

  @Test
  void clientsFromBeforeARestartRunOnTheNewLoops() {
    try (App app = App.start()) {
      WebClient built = app.builtClient();
      WebClient created = WebClient.create();
      app.threadOf(built);
      app.threadOf(created);

      app.context().stop();
      app.context().start();

      assertThat(app.threadOf(built)).startsWith(ON_LOOP);
      assertThat(app.threadOf(created)).startsWith(ON_LOOP);
    }
  }

  @SpringBootTest(
      classes = WebFluxDemo.class,
      webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
      properties = "logging.level.root=warn")
  static final class WithLoops {}

  @SpringBootTest(
      classes = WebFluxDemo.class,
      webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
      properties = {
        "logging.level.root=warn",
        "phaseloop.enabled=false",
        "spring.reactor.netty.shutdown-quiet-period=0"
      })
  static final class WithoutLoops {}

  @Test
  void cachedTestContextOutlivesItsPauseAndAStockNeighbour() throws Exception {
    TestContextManager first = new TestContextManager(WithLoops.class);
    App app = use(first);
    try {
      assertOnLoops(app);
      first.afterTestClass();

      TestContextManager stock = new TestContextManager(WithoutLoops.class);
      assertThat(use(stock).get("/hello")).contains("Hello");
      stock.getTestContext().markApplicationContextDirty(null);

      App again = use(new TestContextManager(WithLoops.class));
      assertThat(again.context()).isSameAs(app.context());
      assertOnLoops(again);
    } finally {
      first.getTestContext().markApplicationContextDirty(null);
    }
  }

  private static App use(TestContextManager manager) throws Exception {
    manager.beforeTestClass();
    return new App(
        (ConfigurableApplicationContext) manager.getTestContext().getApplicationContext());
  }

  private static void assertOnLoops(App app) {
    assertThat(
            Mono.delay(Duration.ofMillis(1)).map(tick -> Thread.currentThread().getName()).block())
        .startsWith("parallel-phaseloop-");
    assertThat(app.get("/hello")).contains(ON_LOOP);
    assertThat(app.threadOf(app.builtClient())).startsWith(ON_LOOP);
    assertThat(app.threadOf(WebClient.create())).startsWith(ON_LOOP);
  }

  /** A client's endless call, which has had its first line. */
  private static final class Stream {
    final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final Flux<String> lines;

    Stream(WebClient client, DisposableServer server) {
      lines =
          client
              .get()
              .uri("http://127.0.0.1:" + server.port())
              .retrieve()
              .bodyToFlux(String.class)
              .doOnTerminate(() -> ended.complete(null))
              .cache();
      await("first");
    }

    void await(String line) {
      assertThat(lines.any(line::equals).block(Duration.ofSeconds(10))).isTrue();
    }
  }
}
