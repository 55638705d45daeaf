package io.phaseloop.reactor;

import static org.assertj.core.api.Assertions.assertThat;

import com.shop.UsersCode;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.monitor.LoopStatus;
import io.phaseloop.monitor.StallTable;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.Fuseable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.netty.ByteBufFlux;
import reactor.netty.DisposableServer;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRoutes;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** The routes of stalls in a Reactor Netty server, as the real watchdog finds them. */
class StallRoutesTest {
  private final LoopGroup loops = LoopGroup.start(1);
  private final LoopGroup clientLoops = LoopGroup.start(1);
  private final Semaphore release = new Semaphore(0);
  private volatile String blockedLoop;
  private DisposableServer server;

  @AfterEach
  void close() {
    release.release(100);
    server.disposeNow();
    clientLoops.close();
    loops.close();
  }

  @ParameterizedTest
  @EnumSource(names = {"HTTP11", "H2C"})
  void handlersTheirPipelinesAndBodiesHaveThePattern(HttpProtocol protocol) {
    HttpClient client =
        serve(
            protocol,
            routes ->
                routes
                    .get("/now/{id}", (in, out) -> out.sendString(Mono.just(block("now"))))
                    .get(
                        "/later/{id}", (in, out) -> out.sendString(nextCallback().map(this::block)))
                    .post(
                        "/body/{id}",
                        (in, out) -> out.sendString(in.receive().asString().map(this::block)))
                    .route(
                        in -> in.uri().startsWith("/own"),
                        (in, out) -> out.sendString(Mono.fromCallable(() -> block("own")))));

    CompletableFuture<?> reply = get(client, "/now/ada?key=secret");
    awaitRelease(reply, "GET /now/{id}");
    reply = get(client, "/later/ada?key=secret");
    awaitRelease(reply, "GET /later/{id}");
    reply = get(client, "/own/17?key=secret");
    awaitRelease(reply, "GET /own/*");
    reply =
        client
            .post()
            .uri("/body/ada")
            .send(ByteBufFlux.fromString(Mono.just("x").delayElement(Duration.ofMillis(1))))
            .responseContent()
            .then()
            .toFuture();
    awaitRelease(reply, "POST /body/{id}");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void workAfterPublishOnHasThePattern(boolean fused) {
    HttpClient client =
        serve(
            HttpProtocol.HTTP11,
            routes ->
                routes.get(
                    "/items/{id}",
                    (in, out) -> {
                      Flux<String> moved =
                          Flux.just("item").hide().publishOn(LoopSchedulers.from(loops));
                      assertThat(moved).isInstanceOf(Fuseable.class);
                      Flux<String> slow = moved.map(this::block);
                      return out.sendString(fused ? slow.concatMap(Mono::just, 8) : slow.hide());
                    }));

    awaitRelease(get(client, "/items/ada"), "GET /items/{id}");
  }

  @Test
  void workThatTheSharedSchedulersTakeOverHasThePattern() {
    Disposable installed = LoopSchedulers.install();
    try {
      Mono<String> call = Mono.fromCallable(() -> block("call"));
      HttpClient client =
          serve(
              HttpProtocol.HTTP11,
              routes ->
                  routes
                      .get(
                          "/call/{id}",
                          (in, out) -> out.sendString(call.subscribeOn(Schedulers.parallel())))
                      .get(
                          "/chain/{id}",
                          (in, out) -> out.sendString(call.hide().subscribeOn(Schedulers.single())))
                      .get(
                          "/rails/{id}",
                          (in, out) ->
                              out.sendString(
                                  Flux.just("rail")
                                      .parallel(1)
                                      .runOn(Schedulers.parallel())
                                      .map(this::block))));

      for (String kind : List.of("call", "chain", "rails")) {
        awaitRelease(get(client, "/" + kind + "/ada"), "GET /" + kind + "/{id}");
      }
      awaitRelease(call.subscribeOn(Schedulers.parallel()).toFuture(), null);
    } finally {
      installed.dispose();
    }
  }

  @Test
  void workThatOneRequestSetsOffForAnotherIsNotTheFirsts() {
    Sinks.One<String> news = Sinks.one();
    CompletableFuture<Void> subscribed = new CompletableFuture<>();
    HttpClient client =
        serve(
            HttpProtocol.HTTP11,
            routes ->
                routes
                    .get(
                        "/listen",
                        (in, out) ->
                            out.sendString(
                                news.asMono()
                                    .doOnSubscribe(s -> subscribed.complete(null))
                                    .map(this::block)))
                    .get("/tell", (in, out) -> Mono.fromRunnable(() -> news.tryEmitValue("news"))));
    CompletableFuture<?> listening = get(client, "/listen");
    subscribed.join();
    awaitRelease(CompletableFuture.allOf(listening, get(client, "/tell")), null);
  }

  @Test
  void libraryWorkThatAUsersCallSetsOffForAnotherRequestIsNotTheFirsts() {
    Sinks.One<Semaphore> news = Sinks.one();
    CompletableFuture<Void> subscribed = new CompletableFuture<>();
    Runnable tell = () -> news.tryEmitValue(release);
    blockedLoop = loops.loops().get(0).name();
    HttpClient client =
        serve(
            HttpProtocol.HTTP11,
            routes ->
                routes
                    .get(
                        "/listen",
                        (in, out) ->
                            news.asMono()
                                .doOnSubscribe(s -> subscribed.complete(null))
                                .doOnNext(Semaphore::acquireUninterruptibly)
                                .then())
                    .get("/tell", (in, out) -> Mono.fromRunnable(() -> UsersCode.run(tell))));
    CompletableFuture<?> listening = get(client, "/listen");
    subscribed.join();
    awaitRelease(CompletableFuture.allOf(listening, get(client, "/tell")), null);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aGroupOrWindowThatAnotherRequestReadsIsNotTheFirsts(boolean isGroup) {
    CompletableFuture<Flux<String>> part = new CompletableFuture<>();
    CompletableFuture<String> second = new CompletableFuture<>();
    Flux<String> items = Flux.just("first").concatWith(Mono.defer(() -> Mono.fromFuture(second)));
    Flux<? extends Flux<String>> parts =
        isGroup ? items.groupBy(item -> 0) : items.windowUntil(item -> false);
    HttpClient client =
        serve(
            HttpProtocol.HTTP11,
            routes ->
                routes
                    .get("/split", (in, out) -> parts.doOnNext(part::complete).then())
                    .get(
                        "/read",
                        (in, out) -> {
                          Loop.current().execute(() -> second.complete("second"));
                          return part.join().skip(1).map(this::block).then();
                        }));
    CompletableFuture<?> splitting = get(client, "/split");
    part.join();
    awaitRelease(CompletableFuture.allOf(splitting, get(client, "/read")), null);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theJobAfterARequestsInASharedQueueIsNotThatRequests(boolean isFlux) {
    HttpClient client =
        serveWithQueue(
            context ->
                isFlux
                    ? nextCallback().flux().contextWrite(context)
                    : nextCallback().contextWrite(context),
            Mono.fromCallable(() -> block("next")));
    awaitRelease(get(client, "/queue"), null);
  }

  @Test
  void theJobAfterARequestsTaskOnASharedSchedulerIsNotThatRequests() {
    Disposable installed = LoopSchedulers.install();
    try {
      HttpClient client =
          serveWithQueue(
              context ->
                  nextCallback()
                      .flux()
                      .parallel(1)
                      .runOn(Schedulers.parallel())
                      .sequential()
                      .contextWrite(context),
              Mono.fromCallable(() -> block("next")));
      awaitRelease(get(client, "/queue"), null);
    } finally {
      installed.dispose();
    }
  }

  @Test
  void theJobAfterADriversReplyInASharedQueueIsNotThatRequests() {
    HttpClient client =
        serveWithQueue(
            context -> driversReply().contextWrite(context),
            Mono.fromCallable(() -> block("next")));
    awaitRelease(get(client, "/queue"), null);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void workAfterADriversReplyHasThePattern(boolean isGathered) {
    HttpClient client =
        serve(
            HttpProtocol.HTTP11,
            routes ->
                routes.get(
                    "/rows/{id}",
                    (in, out) ->
                        out.sendString(
                            isGathered
                                ? Flux.range(0, 2)
                                    .concatMap(i -> driversReply())
                                    .last()
                                    .map(this::block)
                                : driversReply().flatMap(row -> Mono.just(block(row))))));
    awaitRelease(get(client, "/rows/ada"), "GET /rows/{id}");
  }

  @Test
  void aRequestsOwnJobInASharedQueueHasThePattern() {
    HttpClient client =
        serveWithQueue(
            context -> nextCallback().map(this::block).contextWrite(context), Mono.just("next"));
    awaitRelease(get(client, "/queue"), "GET /queue");
  }

  @Test
  void workAfterARequestsOwnContextWriteHasThePattern() {
    HttpClient client =
        serve(
            HttpProtocol.HTTP11,
            routes ->
                routes.get(
                    "/items/{id}",
                    (in, out) -> {
                      Flux<String> items = nextCallback().flux().contextWrite(Context.of("a", "b"));
                      return out.sendString(
                          Flux.just(1).hide().concatMap(one -> items).map(this::block));
                    }));
    awaitRelease(get(client, "/items/ada"), "GET /items/{id}");
  }

  @Test
  void workThatOutlivesItsRequestHasNoRoute() {
    CompletableFuture<ContextView> context = new CompletableFuture<>();
    HttpClient client =
        serve(
            HttpProtocol.HTTP11,
            routes ->
                routes.get(
                    "/open",
                    (in, out) ->
                        Mono.deferContextual(
                            its -> Mono.fromRunnable(() -> context.complete(its)))));
    get(client, "/open").join();
    awaitRelease(nextCallback().map(this::block).contextWrite(context.join()).toFuture(), null);
  }

  @Test
  void pipelinesAreLeftAloneOnceTheServersLoopsHaveClosed() {
    String before = nextCallback().getClass().getName();
    serve(HttpProtocol.HTTP11, routes -> {});
    assertThat(nextCallback().getClass().getName()).startsWith("io.phaseloop.");
    server.disposeNow();
    loops.close();
    // Another test's server may still have its loops.
    while (!List.of(before, "reactor.core.publisher.MonoCreate")
        .contains(nextCallback().getClass().getName())) {
      LockSupport.parkNanos(1_000_000);
    }
  }

  private Mono<String> nextCallback() {
    return Mono.create(sink -> loops.loops().get(0).execute(() -> sink.success("later")));
  }

  /** Like R2DBC's, it passes a subscriber that cannot be scanned, and then a context write. */
  private Flux<String> driversReply() {
    return nextCallback()
        .flux()
        .transform(Operators.<String, String>lift((source, actual) -> new Opaque(actual)))
        .doOnDiscard(String.class, row -> {});
  }

  private record Opaque(CoreSubscriber<? super String> actual) implements CoreSubscriber<String> {
    @Override
    public Context currentContext() {
      return actual.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      actual.onSubscribe(subscription);
    }

    @Override
    public void onNext(String row) {
      actual.onNext(row);
    }

    @Override
    public void onError(Throwable error) {
      actual.onError(error);
    }

    @Override
    public void onComplete() {
      actual.onComplete();
    }
  }

  private String block(String value) {
    blockedLoop = Loop.current().name();
    release.acquireUninterruptibly();
    return value;
  }

  /**
   * Lets the stall end once the watchdog has taken its stack, and checks the route in the table.
   */
  private void awaitRelease(CompletableFuture<?> reply, String route) {
    StallTable.clear();
    while (!release.hasQueuedThreads()) {
      assertThat(reply).isNotDone();
      LockSupport.parkNanos(1_000_000);
    }
    long beforeMillis = blockedMillis();
    while (blockedMillis() < 2 * beforeMillis + 100) {
      LockSupport.parkNanos(1_000_000);
    }
    release.release();
    reply.join();
    long endNanos = System.nanoTime() + Duration.ofSeconds(10).toNanos();
    while (StallTable.rows().stream().noneMatch(StallRoutesTest::isOurs)) {
      assertThat(endNanos - System.nanoTime()).as(() -> StallTable.rows().toString()).isPositive();
      LockSupport.parkNanos(1_000_000);
    }
    assertThat(StallTable.rows())
        .filteredOn(StallRoutesTest::isOurs)
        .allMatch(row -> Objects.equals(row.route(), route));
  }

  private static boolean isOurs(StallTable.Row row) {
    return row.stack().stream()
        .anyMatch(frame -> frame.getMethodName().equals("acquireUninterruptibly"));
  }

  private long blockedMillis() {
    return LoopStatus.all().stream()
        .filter(loop -> loop.name().equals(blockedLoop))
        .mapToLong(loop -> loop.blockedFor().toMillis())
        .max()
        .orElseThrow();
  }

  private static CompletableFuture<?> get(HttpClient client, String uri) {
    return client.get().uri(uri).responseContent().then().toFuture();
  }

  /**
   * A request to /queue adds a job made from its context, then a stranger's, and waits for both.
   */
  private HttpClient serveWithQueue(
      Function<ContextView, Publisher<String>> own, Publisher<String> next) {
    Sinks.Many<Publisher<String>> jobs = Sinks.many().unicast().onBackpressureBuffer();
    CompletableFuture<Void> bothDone =
        jobs.asFlux().hide().concatMap(job -> job, 8).take(2).then().toFuture();
    Mono<Void> response =
        Mono.deferContextual(
            context -> {
              jobs.tryEmitNext(own.apply(context)).orThrow();
              jobs.tryEmitNext(next).orThrow();
              return Mono.fromFuture(bothDone);
            });
    return serve(HttpProtocol.HTTP11, routes -> routes.get("/queue", (in, out) -> response));
  }

  private HttpClient serve(HttpProtocol protocol, Consumer<HttpServerRoutes> routes) {
    server =
        HttpServer.create()
            .host("127.0.0.1")
            .port(0)
            .protocol(protocol)
            .runOn(LoopNetty.resources(loops))
            .route(routes)
            .bindNow();
    return HttpClient.newConnection()
        .runOn(LoopNetty.resources(clientLoops))
        .protocol(protocol)
        .remoteAddress(server::address);
  }
}
