package io.phaseloop.services;

import static io.phaseloop.services.App.retrying;
import static io.phaseloop.services.App.thread;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.event.command.CommandListener;
import io.lettuce.core.event.command.CommandStartedEvent;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.LoopResources;

/** One application's life in each mode, from a start without Redis to its shutdown. */
@Tag("oldest-boot")
@ParameterizedClass
@EnumSource(Mode.class)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RedisTest {
  private static final int FIRST = 0;
  private static final int LAST = Integer.MAX_VALUE;
  private static final Set<String> COMMANDS = ConcurrentHashMap.newKeySet();

  private static Server server;
  private static LoopResources upstreamThreads;
  private static DisposableServer upstream;
  private static App app;
  private static ReactiveStringRedisTemplate redis;

  @Parameter Mode mode;

  static class Gateway {
    /** It allows three requests, and one more each minute. */
    @Bean
    RedisRateLimiter limiter() {
      return new RedisRateLimiter(1, 180, 60);
    }

    @Bean
    RouteLocator gatewayRoutes(RouteLocatorBuilder routes, RedisRateLimiter limiter) {
      return routes
          .routes()
          .route(
              route ->
                  route
                      .path("/limited/**")
                      .filters(
                          filters ->
                              filters.requestRateLimiter(
                                  limit ->
                                      limit
                                          .setRateLimiter(limiter)
                                          .setKeyResolver(
                                              exchange ->
                                                  Mono.just("" + exchange.getRequest().getPath()))))
                      .uri("http://127.0.0.1:" + upstream.port()))
          .build();
    }
  }

  @BeforeParameterizedClassInvocation
  static void startWithoutRedis(Mode mode) throws Exception {
    server = new Server("redis");
    upstreamThreads = LoopResources.create("upstream", 1, true);
    upstream =
        HttpServer.create()
            .runOn(upstreamThreads)
            .host("127.0.0.1")
            .handle((request, response) -> response.sendString(Mono.just(request.uri())))
            .bindNow();
    app =
        App.start(
            mode,
            List.of(Gateway.class),
            "spring.data.redis.host=127.0.0.1",
            "spring.data.redis.port=" + server.port(),
            "spring.cloud.gateway.server.webflux.enabled=true",
            "spring.cloud.gateway.server.webflux.redis.enabled=true");
    redis = app.bean(ReactiveStringRedisTemplate.class);
    COMMANDS.clear();
    app.bean(LettuceConnectionFactory.class)
        .getRequiredNativeClient()
        .addListener(
            new CommandListener() {
              @Override
              public void commandStarted(CommandStartedEvent event) {
                COMMANDS.add(event.getCommand().getType().toString());
              }
            });
  }

  @AfterParameterizedClassInvocation
  static void stop() throws IOException {
    try {
      app.close();
      upstream.disposeNow();
      upstreamThreads.disposeLater(Duration.ZERO, Duration.ofSeconds(5)).block();
    } finally {
      server.close();
    }
  }

  @Test
  @Order(FIRST)
  void requestsFailWhileRedisIsDownAndTheFirstConnectionKeepsItsCommandsInOrder() throws Exception {
    assertThat(app.serveAll(6, i -> redis.opsForValue().get("key")))
        .containsOnly("RedisConnectionFailureException");

    server.start();

    // Each sends all of its pushes before any reply has come.
    List<String> lengths =
        app.serveAll(
            6,
            request ->
                Flux.range(1, 20)
                    .flatMapSequential(i -> redis.opsForList().rightPush("list" + request, "" + i))
                    .collectList());
    assertThat(lengths).containsOnly(IntStream.rangeClosed(1, 20).boxed().toList().toString());
  }

  @Test
  void repliesArriveOnTheModesThreads() throws Exception {
    assertRepliesArriveOnTheModesThreads();
  }

  @Test
  void aListenerOnTheFactorysClientHearsOfEveryCommand() throws Exception {
    app.serve(() -> redis.opsForValue().size("key"));

    assertThat(COMMANDS).contains("STRLEN");
  }

  @Test
  void everyReplyReachesItsOwnRequest() throws Exception {
    long seed = 20270104;
    List<String> replies =
        app.serveAll(
            150,
            request -> {
              Random random = new Random(seed + request);
              List<Mono<Boolean>> checks = new ArrayList<>();
              for (int i = random.nextInt(8); i >= 0; i--) {
                String key = "own:" + request + ":" + i;
                String value = key.repeat(1 + random.nextInt(random.nextBoolean() ? 3 : 3000));
                Mono<String> read = redis.opsForValue().get(key);
                // A reply that nobody wants any more must not go to the next in line.
                Mono<?> abandoned = random.nextInt(4) == 0 ? read.or(Mono.just("")) : Mono.empty();
                checks.add(
                    redis
                        .opsForValue()
                        .set(key, value)
                        .then(abandoned)
                        .then(read)
                        .map(value::equals));
              }
              return Flux.merge(checks).all(same -> same).map(same -> request + " " + same);
            });

    assertThat(replies)
        .as("seed %d", seed)
        .isEqualTo(IntStream.range(0, 150).mapToObj(request -> request + " true").toList());
  }

  @Test
  void aHandlerMayWaitForATransactionOfTheBlockingApi() throws Exception {
    StringRedisTemplate blocking = app.bean(StringRedisTemplate.class);

    List<String> replies =
        app.serveAll(
            6,
            request -> {
              String key = "counter" + request;
              blocking.opsForValue().set(key, "10");
              return Mono.just(blocking.execute(incrementTwice(key)));
            });

    assertThat(replies).containsOnly("[11, 12]");
  }

  @Test
  void aBlockingCommandHoldsUpNoOther() throws Exception {
    CompletableFuture<String> popped = new CompletableFuture<>();
    app.serve(
        () -> {
          redis.opsForList().leftPop("jobs", Duration.ofSeconds(40)).subscribe(popped::complete);
          return Mono.empty();
        });

    app.serveAll(3, request -> redis.opsForList().rightPush("jobs", "job"));

    assertThat(popped.get(30, SECONDS)).isEqualTo("job");
  }

  @Test
  void commandsAndSubscriptionsOutliveARestart() throws Exception {
    BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    CompletableFuture<Disposable> subscription = new CompletableFuture<>();
    app.serve(
        () ->
            redis
                .listenToChannelLater("news")
                .map(
                    news ->
                        subscription.complete(news.subscribe(it -> heard.add(it.getMessage())))));
    app.serve(() -> publish("before"));
    assertThat(heard.poll(30, SECONDS)).isEqualTo("before");

    server.stop();
    CompletableFuture<Long> sentMeanwhile = new CompletableFuture<>();
    app.serve(
        () -> {
          retrying(redis.opsForValue().increment("meanwhile")).subscribe(sentMeanwhile::complete);
          return Mono.empty();
        });
    server.start();

    assertThat(sentMeanwhile.get(30, SECONDS)).isOne();
    app.serve(() -> publish("after"));
    assertThat(heard.poll(30, SECONDS)).isEqualTo("after");
    assertRepliesArriveOnTheModesThreads();
    subscription.get().dispose();
  }

  @Test
  void theGatewayLimitsEachKeyAcrossAllLoops() throws Exception {
    List<Integer> statuses = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      statuses.add(app.open("/limited/ann").getResponseCode());
    }
    HttpURLConnection other = app.open("/limited/bob");

    assertThat(statuses).containsExactly(200, 200, 200, 429, 429);
    assertThat(other.getHeaderField("X-RateLimit-Remaining")).isEqualTo("120");
    assertThat(other.getInputStream()).hasContent("/limited/bob");
  }

  @Test
  @Order(LAST - 1)
  void theContextStopsAndStartsAgain() throws Exception {
    app.context().stop();
    app.context().start();

    assertRepliesArriveOnTheModesThreads();
  }

  @Test
  @Order(LAST)
  void closingFailsWhatIsUnderWayAndLeavesNoThread() throws Exception {
    app.bean(StringRedisTemplate.class).hasKey("key");
    server.stop();
    CompletableFuture<String> waiting = redis.opsForValue().get("key").toFuture();

    app.close();

    assertThat(waiting.handle((value, error) -> error).get(30, SECONDS)).isNotNull();
    assertThat(App.threadsLeft("lettuce-.*|.*-phaseloop-.*")).isEmpty();
  }

  private void assertRepliesArriveOnTheModesThreads() throws Exception {
    List<String> replies =
        app.serveAll(
            6,
            request -> {
              String caller = thread();
              return redis.hasKey("key").map(found -> caller + " " + thread());
            });

    assertThat(replies).allMatch(reply -> reply.matches("\\S+ (" + mode.redisThreads + ")"));
    if (mode == Mode.CONNECTION_PER_LOOP) {
      assertThat(replies).allMatch(reply -> reply.matches("(\\S+) \\1"));
      assertThat(Set.copyOf(replies)).hasSizeGreaterThan(1);
    }
  }

  /** Until someone listens. */
  private static Mono<Long> publish(String message) {
    return retrying(redis.convertAndSend("news", message).filter(heard -> heard > 0).single());
  }

  private static SessionCallback<List<Object>> incrementTwice(String key) {
    return new SessionCallback<>() {
      @Override
      public <K, V> List<Object> execute(RedisOperations<K, V> operations) {
        StringRedisTemplate session = (StringRedisTemplate) operations;
        session.watch(key);
        session.multi();
        session.opsForValue().increment(key);
        session.opsForValue().increment(key);
        return session.exec();
      }
    };
  }
}
