package io.phaseloop.services;

import static io.phaseloop.services.App.thread;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Transport;
import io.phaseloop.reactor.LoopLettuce;
import io.phaseloop.reactor.PerLoop;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.data.redis.autoconfigure.ClientResourcesBuilderCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import reactor.core.publisher.Mono;

/** Lettuce without Spring, and with an application's own choices. */
@SuppressWarnings("deprecation") // Lettuce 6 has only reactive().
@Tag("oldest-boot")
class LettuceTest {
  private static Server server;
  private static RedisURI uri;

  @BeforeAll
  static void startRedis() throws Exception {
    server = new Server("redis").start();
    uri = RedisURI.create("127.0.0.1", server.port());
  }

  @AfterAll
  static void stopRedis() throws IOException {
    server.close();
  }

  @AfterEach
  void noThreadIsLeft() throws InterruptedException {
    assertThat(App.threadsLeft("lettuce-.*")).isEmpty();
  }

  @Test
  void repliesAndEventsHaveLoopsOfTheirOwnWhichMayBlock() throws Exception {
    ClientResources resources = LoopLettuce.resources();
    try (RedisClient client = RedisClient.create(resources, uri)) {
      CompletableFuture<String> onEvent = new CompletableFuture<>();
      StatefulRedisConnection<String, String> connection = client.connect();
      resources
          .eventBus()
          .get()
          .next()
          .map(event -> thread() + " " + connection.reactive().ping().block())
          .subscribe(onEvent::complete, onEvent::completeExceptionally);

      Mono<String> onReply =
          client
              .connect()
              .reactive()
              .ping()
              .map(pong -> thread() + " " + Mono.delay(Duration.ofMillis(1)).block());

      assertThat(onReply.block()).matches("lettuce-phaseloop-\\d+ 0");
      assertThat(onEvent.get(30, SECONDS)).matches("lettuce-events-phaseloop-\\d+ PONG");
    } finally {
      resources.shutdown().sync();
    }
  }

  @Test
  void oneConnectionStartsNoMoreThreadsThanOnStock() throws Exception {
    long stock = threadsOfOneConnection(large().build());
    assertThat(App.threadsLeft("lettuce-.*")).isEmpty();
    assertThat(threadsOfOneConnection(LoopLettuce.resources(large()))).isBetween(2L, stock);
  }

  private static ClientResources.Builder large() {
    return ClientResources.builder().ioThreadPoolSize(16).computationThreadPoolSize(16);
  }

  private static long threadsOfOneConnection(ClientResources resources) throws Exception {
    try (RedisClient client = RedisClient.create(resources, uri)) {
      client.connect().sync().ping();
      return Thread.getAllStackTraces().keySet().stream()
          .filter(thread -> thread.getName().startsWith("lettuce-"))
          .count();
    } finally {
      resources.shutdown().sync();
    }
  }

  @Test
  void aCommandThatHasItsReplyIsNotKeptByItsTimeout() throws Exception {
    ClientResources resources = LoopLettuce.resources();
    CompletableFuture<Boolean> timerIsHeld = new CompletableFuture<>();
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    try (RedisClient client = RedisClient.create(resources, uri)) {
      StatefulRedisConnection<String, String> connection = client.connect();
      resources
          .timer()
          .newTimeout(
              timeout -> {
                timerIsHeld.complete(true);
                release.join();
              },
              0,
              SECONDS);
      timerIsHeld.get(30, SECONDS);

      WeakReference<String> reply = new WeakReference<>(connection.sync().echo("A long reply"));
      connection.sync().ping(); // Lettuce's thread is done with the command before.
      System.gc();

      assertThat(reply.get()).isNull();
    } finally {
      release.complete(true);
      resources.shutdown().sync();
    }
  }

  @Test
  void aCommandWithNoReplyTimesOut() throws Exception {
    ClientResources resources = LoopLettuce.resources();
    try (RedisClient client = RedisClient.create(resources, uri)) {
      StatefulRedisConnection<String, String> connection = client.connect();
      connection.setTimeout(Duration.ofMillis(10));

      assertThatThrownBy(() -> connection.async().blpop(0, "empty").get(30, SECONDS))
          .hasCauseInstanceOf(RedisCommandTimeoutException.class);
    } finally {
      resources.shutdown().sync();
    }
  }

  @Test
  void theOnlySharedLoopMayConnectByBlocking() throws Exception {
    try (LoopGroup loops = Loop.builder().startGroup("shared", 1)) {
      ClientResources resources = LoopLettuce.resources(loops);
      try (RedisClient client = RedisClient.create(resources, uri)) {
        var lazy = loops.asNetty().submit(() -> client.connect()).get(30, SECONDS);

        assertThat(replyThread(lazy).block()).isEqualTo("lettuce-phaseloop-1");
        assertThat(replyThread(client.connect()).block()).isEqualTo("shared-1");
      } finally {
        resources.shutdown().sync();
      }
      assertThat(loops.asNetty().isShuttingDown()).isFalse();
    }
  }

  @Test
  void eachLoopKeepsItsConnectionThroughAReconnect() throws Exception {
    try (LoopGroup loops = Loop.builder().startGroup("shared", 3);
        PerLoop<StatefulRedisConnection<String, String>> connections =
            LoopLettuce.connectPerLoop(loops, on -> RedisClient.create(on, uri).connect())) {
      assertThat(replyThreads(loops, connections))
          .containsExactly("shared-1", "shared-2", "shared-3");

      assertThat(connections.get().sync().clientKill(KillArgs.Builder.typeNormal())).isEqualTo(2);

      assertThat(replyThreads(loops, connections))
          .containsExactly("shared-1", "shared-2", "shared-3");
    }
  }

  @Test
  void misuseIsRefusedAndLeavesNothing() throws Exception {
    try (LoopGroup nio = Loop.builder().transport(Transport.NIO).startGroup("nio", 1);
        LoopGroup loops = LoopGroup.start(2);
        Server down = new Server("redis")) {
      RedisURI refusing = RedisURI.create("127.0.0.1", down.port());
      Runnable connect =
          () -> LoopLettuce.connectPerLoop(loops, on -> RedisClient.create(on, refusing).connect());

      assertThatThrownBy(() -> LoopLettuce.resources(nio)).hasMessageContaining("Lettuce uses");
      assertThatThrownBy(connect::run).isInstanceOf(RedisConnectionException.class);
      assertThatThrownBy(() -> loops.asNetty().submit(connect).get())
          .hasMessageContaining("must not be called on the loop");
    }
  }

  @Test
  void theWatchdogReportsACallbackThatBlocksAfterAReply() throws Exception {
    CompletableFuture<String> warning = new CompletableFuture<>();
    AppenderBase<ILoggingEvent> appender =
        new AppenderBase<>() {
          @Override
          protected void append(ILoggingEvent event) {
            if (event.getFormattedMessage().contains("lettuce-phaseloop-")) {
              warning.complete(event.getFormattedMessage());
            }
          }
        };
    appender.start();
    try (App app = start(Mode.OWN_LOOPS, App.Routes.class, "phaseloop.stall-limit=500ms")) {
      ReactiveStringRedisTemplate redis = app.bean(ReactiveStringRedisTemplate.class);
      Logger log = (Logger) LoggerFactory.getLogger("io.phaseloop");
      log.setLevel(Level.WARN);
      log.addAppender(appender);

      Mono<String> blocked =
          redis.hasKey("key").map(found -> warning.orTimeout(30, SECONDS).join());

      assertThat(blocked.block()).contains("lettuce-phaseloop-");
    } finally {
      appender.stop();
    }
  }

  static class OwnResources {
    @Bean(destroyMethod = "shutdown")
    ClientResources resources() {
      return DefaultClientResources.create();
    }
  }

  static class OwnThreads {
    @Bean
    ClientResourcesBuilderCustomizer threads() {
      ThreadFactory threads = task -> new Thread(task, "lettuce-chosen");
      return builder -> builder.threadFactoryProvider(pool -> threads);
    }
  }

  static class OwnFactory {
    @Bean
    LettuceConnectionFactory factory(ClientResources resources) {
      return new LettuceConnectionFactory(
          new RedisStandaloneConfiguration("127.0.0.1", server.port()),
          LettuceClientConfiguration.builder().clientResources(resources).build());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "io.phaseloop.services.LettuceTest$OwnResources, lettuce-\\w+EventLoop-.*",
    "io.phaseloop.services.LettuceTest$OwnThreads, lettuce-chosen",
    "io.phaseloop.services.LettuceTest$OwnFactory, lettuce-phaseloop-.*"
  })
  void theApplicationsBeansWin(Class<?> beans, String threads) throws Exception {
    try (App app = start(Mode.CONNECTION_PER_LOOP, beans)) {
      ReactiveStringRedisTemplate redis = app.bean(ReactiveStringRedisTemplate.class);

      assertThat(app.serve(() -> redis.hasKey("key").map(found -> thread()))).matches(threads);
    }
  }

  static class UsesLoops {
    @Bean
    ClientResourcesBuilderCustomizer size() {
      return builder -> builder.ioThreadPoolSize(5);
    }

    @Bean
    LoopGroup own() {
      return Loop.builder().startGroup("own", 1);
    }

    @Bean
    String injected(
        LoopGroup any,
        @Qualifier("httpLoops") LoopGroup http,
        @Qualifier("redisLoops") LoopGroup redis) {
      return any + " " + http + " " + redis;
    }
  }

  @Test
  void theLoopsAreBeansThatOutlastAStopAndDoNotCompeteWithTheApplications() throws Exception {
    try (App app = start(Mode.OWN_LOOPS, UsesLoops.class)) {
      app.bean(ReactiveStringRedisTemplate.class).hasKey("key").block();
      app.context().stop();
      app.context().start();
      app.bean(ReactiveStringRedisTemplate.class).hasKey("key").block();

      assertThat(app.context().getBean("injected").toString())
          .matches(".*own, 1.*http-phaseloop, .*lettuce-phaseloop, 5.*");
      assertThat(app.context().getBeansOfType(LoopGroup.class).values())
          .hasSize(3)
          .noneMatch(loops -> loops.asNetty().isShuttingDown());
    }
    assertThat(App.threadsLeft(".*-phaseloop-.*")).isEmpty();
  }

  private static App start(Mode mode, Class<?> beans, String... properties) {
    List<String> all = new ArrayList<>(List.of(properties));
    all.add("spring.data.redis.url=redis://127.0.0.1:" + server.port());
    return App.start(mode, List.of(beans), all.toArray(String[]::new));
  }

  private static List<String> replyThreads(
      LoopGroup loops, PerLoop<StatefulRedisConnection<String, String>> connections) {
    return loops.loops().stream()
        .map(loop -> CompletableFuture.supplyAsync(connections::get, loop.asNetty()).join())
        .map(connection -> App.retrying(replyThread(connection)).block())
        .toList();
  }

  private static Mono<String> replyThread(StatefulRedisConnection<String, String> connection) {
    return connection.reactive().ping().map(pong -> thread());
  }
}
