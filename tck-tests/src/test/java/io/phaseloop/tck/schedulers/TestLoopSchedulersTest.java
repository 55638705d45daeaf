package io.phaseloop.tck.schedulers;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import io.netty.handler.timeout.ReadTimeoutException;
import io.phaseloop.KeepAlive;
import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.TestLoop;
import io.phaseloop.Transport;
import io.phaseloop.net.Net;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.rxjava.LoopRxSchedulers;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.functions.Consumer;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.ConnectionProvider;
import reactor.test.StepVerifier;
import reactor.util.function.Tuple2;
import reactor.util.retry.Retry;

/** Unchanged Reactor, RxJava and Netty code on a test's virtual time. */
@SuppressWarnings({"FutureReturnValueIgnored", "CheckReturnValue"})
final class TestLoopSchedulersTest {
  private final List<Object> events = new ArrayList<>();

  @Test
  void oneClockDrivesEveryKindOfTimer() {
    try (TestLoop test = installed(Loop.builder().transport(Transport.NIO))) {
      Loop loop = test.loop();
      InetSocketAddress at = test.await(Net.createServer().listen(0, "127.0.0.1"));
      IdleStateHandler idle =
          new IdleStateHandler(1, 0, 0, HOURS) {
            @Override
            protected void channelIdle(ChannelHandlerContext context, IdleStateEvent event) {
              events.add("idle");
            }
          };
      test.await(
          new Bootstrap()
              .group(loop.asNetty())
              .channel(NioSocketChannel.class)
              .handler(idle)
              .connect(at));
      loop.setTimeout(() -> events.add("timeout"), ofHours(1));
      Mono.delay(ofHours(1)).subscribe(none -> events.add("reactor"));
      Single.timer(1, HOURS).subscribe(none -> events.add("rxjava"));
      loop.asNetty().schedule(() -> events.add("netty"), 1, HOURS);

      test.advance(ofHours(1).minusMillis(1));
      assertThat(events).isEmpty();
      test.advance(ofMillis(1));
      assertThat(events).containsExactly("idle", "timeout", "reactor", "rxjava", "netty");
    }
  }

  @Test
  void reactorsOperatorsReadTheClock() {
    try (TestLoop test = installed(Loop.builder())) {
      Flux<Long> minutes = Flux.interval(ofMinutes(1)).take(5);
      assertThat(test.awaitAll(minutes.elapsed().map(Tuple2::getT1)))
          .hasSize(5)
          .containsOnly(60_000L);
      assertThat(test.await(minutes.timed().map(timed -> timed.timestamp()).last()))
          .isEqualTo(test.clock().instant())
          .isEqualTo("1970-01-01T00:10:00Z");

      Flux<Long> replayed = minutes.replay(ofSeconds(150)).autoConnect(0);
      test.advance(ofSeconds(270));
      assertThat(test.awaitAll(replayed)).containsExactly(2L, 3L, 4L);
    }
  }

  @Test
  void rxJavasOperatorsReadTheClock() {
    try (TestLoop test = installed(Loop.builder())) {
      Flowable<Long> minutes = Flowable.interval(1, MINUTES).take(5);
      assertThat(test.awaitAll(minutes.timestamp(MINUTES).map(timed -> timed.time())))
          .containsExactly(1L, 2L, 3L, 4L, 5L);
      assertThat(test.awaitAll(minutes.throttleFirst(90, SECONDS))).containsExactly(0L, 2L, 4L);

      Flowable<Long> replayed = minutes.replay(150, SECONDS).autoConnect(0);
      replayed.subscribe();
      test.advance(ofSeconds(270));
      assertThat(test.awaitAll(replayed)).containsExactly(2L, 3L, 4L);
      for (Scheduler each : List.of(computation(), io())) {
        assertThat(each.now(MINUTES)).isEqualTo(each.createWorker().now(MINUTES)).isEqualTo(15);
      }
    }
  }

  @Test
  void anHourOfRetriesEndsAtTheHour() {
    try (TestLoop test = installed(Loop.builder())) {
      Mono<Integer> flaky =
          Mono.fromCallable(
              () -> {
                events.add("try");
                if (test.elapsed().compareTo(ofHours(1)) < 0) {
                  throw new IOException("down");
                }
                return events.size();
              });
      Retry backoff = Retry.backoff(1000, ofSeconds(1)).maxBackoff(ofSeconds(8)).jitter(0);

      // 1 + 2 + 4, then 450 times 8 seconds.
      assertThat(test.await(flaky.retryWhen(backoff))).isEqualTo(454);
      assertThat(test.elapsed()).isEqualTo(ofSeconds(3607));
    }
  }

  @Test
  void whatATaskOrASubscriberThrowsReachesTheTest() {
    AssertionError failed = new AssertionError("expected 1");
    Runnable fail =
        () -> {
          throw failed;
        };
    List<Runnable> ways =
        List.of(
            () -> Schedulers.parallel().schedule(fail),
            () -> Schedulers.single().createWorker().schedule(fail, 1, HOURS),
            () -> Schedulers.boundedElastic().schedule(fail),
            () -> Mono.delay(ofHours(1)).subscribe(none -> fail.run()),
            () -> Flux.interval(ofHours(1)).doOnNext(none -> fail.run()).subscribe(),
            () -> computation().scheduleDirect(fail),
            () -> computation().schedulePeriodicallyDirect(fail, 1, 1, HOURS),
            () -> io().scheduleDirect(fail, 1, HOURS),
            () -> Single.timer(1, HOURS).subscribe(none -> fail.run()),
            () -> Flowable.interval(1, HOURS).subscribe(none -> fail.run()));
    for (Runnable way : ways) {
      try (TestLoop test = installed(Loop.builder())) {
        way.run();
        assertThatThrownBy(test::runUntilIdle).as("way %d", ways.indexOf(way)).isSameAs(failed);
      }
    }
    assertThat(failed).hasNoSuppressedExceptions();
  }

  @Test
  void theClockWaitsForBlockingWorkUnlessToldNotTo() {
    CompletableFuture<String> release = new CompletableFuture<>();
    try (TestLoop test = installed(Loop.builder()).patience(ofMillis(30))) {
      CompletableFuture<String> reactor =
          Mono.fromCallable(release::join)
              .subscribeOn(Schedulers.boundedElastic())
              .timeout(ofSeconds(1))
              .toFuture();
      assertThatThrownBy(() -> test.await(reactor)).hasMessageContaining("\n  pool job");
      test.patience(ofSeconds(30)).advanceNow(ofSeconds(1));
      assertThatThrownBy(() -> test.await(reactor)).hasCauseInstanceOf(TimeoutException.class);

      Single<String> rxjava = Single.fromCallable(release::join).subscribeOn(io());
      var result = rxjava.timeout(1, SECONDS).toCompletionStage();
      assertThatThrownBy(() -> test.patience(ofMillis(30)).await(result))
          .hasMessageContaining("still waiting");
      release.complete("in time");
      assertThat(test.patience(ofSeconds(30)).await(result)).isEqualTo("in time");
    }
  }

  @Test
  void theInterruptThatATimeoutSendsToStuckWorkFailsNoTest() throws InterruptedException {
    Semaphore begun = new Semaphore(0);
    Callable<String> stuck =
        () -> {
          begun.release();
          return new CompletableFuture<String>().get();
        };
    try (TestLoop test = installed(Loop.builder())) {
      Mono.fromCallable(stuck)
          .subscribeOn(Schedulers.boundedElastic())
          .timeout(ofSeconds(1))
          .subscribe(events::add, error -> events.add(error.getClass()));
      Flowable.fromCallable(stuck)
          .subscribeOn(io())
          .timeout(1, SECONDS)
          .subscribe(events::add, error -> events.add(error.getClass()));
      begun.acquire(2);

      test.advanceNow(ofSeconds(1));
      test.runUntilIdle();
    }
    assertThat(events).containsExactly(TimeoutException.class, TimeoutException.class);
  }

  @Test
  void closingOnAnotherThreadPutsTheSchedulersBack() {
    Object before = List.of(Schedulers.parallel(), computation());
    try (TestLoop test = installed(Loop.builder())) {
      CompletableFuture.runAsync(test::close, task -> new Thread(task).start()).join();

      assertThat(List.of(Schedulers.parallel(), computation())).isEqualTo(before);
      assertThat(Mono.delay(ofMillis(1)).block()).isZero();
    }
  }

  @Test
  void reactorNettysIdleTimeoutClosesAPooledConnectionOnTheClock() {
    ConnectionProvider pool = ConnectionProvider.create("idle");
    try (TestLoop test = installed(Loop.builder()).quietPeriod(ofHours(1))) {
      DisposableServer server =
          test.await(
              HttpServer.create()
                  .host("127.0.0.1")
                  .runOn(test.loop().asNetty())
                  .idleTimeout(ofMinutes(2))
                  .handle((request, response) -> response.sendString(Mono.just("hello")))
                  .bind());
      HttpClient client =
          HttpClient.create(pool)
              .runOn(test.loop().asNetty())
              .remoteAddress(server::address)
              .doOnConnected(
                  made ->
                      made.channel().closeFuture().addListener(f -> events.add(test.elapsed())));

      events.add(test.await(client.get().responseContent().aggregate().asString()));
      test.advance(ofHours(1));

      assertThat(events).containsExactly("hello", ofMinutes(2));
    } finally {
      pool.dispose();
    }
  }

  @Test
  void delaysOnTheBlockingSchedulersAreVirtualToo() {
    try (TestLoop test = installed(Loop.builder())) {
      test.awaitAll(Flux.interval(ofHours(1), Schedulers.boundedElastic()).take(3));
      test.await(Single.timer(1, HOURS, io()).toCompletionStage());

      assertThat(test.elapsed()).isEqualTo(ofHours(4));
      assertThat(Schedulers.boundedElastic().now(HOURS)).isEqualTo(4);
    }
  }

  @Test
  void waitsThatCannotEndThrow() {
    try (TestLoop test = installed(Loop.builder()).patience(ofMillis(30))) {
      Flux<Long> endless = Flux.interval(ofHours(1)).doOnCancel(() -> events.add("cancelled"));
      assertThatThrownBy(() -> test.await(endless.then()))
          .hasMessageContainingAll("kept coming", "scheduler's task every 1h");
      assertThat(events).containsExactly("cancelled");
      assertThatThrownBy(() -> test.await(Mono.never())).hasMessageContaining("nothing keeps");
      assertThatThrownBy(Mono.delay(ofHours(1))::block).hasMessageContaining("blocking");
      assertThatThrownBy(Single.timer(1, HOURS)::blockingGet).hasMessageContaining("block");
    }
  }

  @Test
  void closingPutsBackSchedulersAndHooksWhichHeardOfErrorsMeanwhile() {
    IOException lost = new IOException("lost");
    Consumer<Throwable> handler = error -> events.add("rxjava");
    Object before =
        List.of(Schedulers.parallel(), Schedulers.boundedElastic(), computation(), io());
    Hooks.onErrorDropped(error -> events.add("reactor"));
    RxJavaPlugins.setErrorHandler(handler);
    try {
      try (TestLoop test = installed(Loop.builder())) {
        Mono.error(lost).subscribe();
        Single.error(lost).subscribe(none -> {});
        assertThatThrownBy(test::runUntilIdle).hasCause(lost);
      }
      Mono.error(lost).subscribe();

      assertThat(events).containsExactly("reactor", "rxjava", "reactor");
      assertThat(RxJavaPlugins.getErrorHandler()).isSameAs(handler);
      assertThat(RxJavaPlugins.isFailOnNonBlockingScheduler()).isFalse();
      assertThat(List.of(Schedulers.parallel(), Schedulers.boundedElastic(), computation(), io()))
          .isEqualTo(before);
    } finally {
      Hooks.resetOnErrorDropped();
      RxJavaPlugins.setErrorHandler(null);
    }
  }

  @Test
  void stepVerifierCanMoveTheClock() {
    try (TestLoop test = installed(Loop.builder())) {
      StepVerifier.create(Mono.delay(ofHours(1)))
          .then(() -> test.advance(ofHours(1)))
          .expectNext(0L)
          .verifyComplete();
    }
  }

  @Test
  void reactorNettyServesAndTimesOutOnTheClock() {
    try (TestLoop test = installed(Loop.builder()).quietPeriod(ofHours(1))) {
      DisposableServer server =
          test.await(
              HttpServer.create()
                  .host("127.0.0.1")
                  .runOn(test.loop().asNetty())
                  .handle(
                      (request, response) ->
                          response.sendString(Mono.delay(ofMinutes(5)).thenReturn("late")))
                  .bind());
      HttpClient client =
          HttpClient.newConnection().runOn(test.loop().asNetty()).remoteAddress(server::address);

      String body = test.await(client.get().responseContent().aggregate().asString());
      assertThat(body + test.elapsed()).isEqualTo("latePT5M");
      assertThatThrownBy(() -> test.await(client.responseTimeout(ofMinutes(1)).get().response()))
          .isInstanceOf(ReadTimeoutException.class);
      assertThat(test.elapsed()).isEqualTo(ofMinutes(6));
    }
  }

  @Test
  void aSchedulersTimerIsListedWithTheUsersCallbackAndFrame() {
    try (TestLoop test = installed(Loop.builder().debug(true))) {
      Mono.delay(ofHours(1)).subscribe(tick -> events.add(tick));
      Flowable.interval(2, HOURS).subscribe(tick -> events.add(tick));
      String lambda = " for lambda in " + getClass().getName();

      List<KeepAlive> reasons = test.loop().keptAliveBy().join();
      assertThat(reasons)
          .extracting(KeepAlive::description)
          .containsExactly(
              "scheduler's task" + lambda + ", due in 1h",
              "scheduler's task every 2h" + lambda + ", due in 2h");
      assertThat(reasons)
          .allMatch(
              each -> each.origin().orElseThrow().getClassName().equals(getClass().getName()));
    }
  }

  private static TestLoop installed(LoopBuilder options) {
    TestLoop test = TestLoop.create(options);
    LoopSchedulers.install(test);
    LoopRxSchedulers.install(test);
    return test;
  }

  private static Scheduler computation() {
    return io.reactivex.rxjava3.schedulers.Schedulers.computation();
  }

  private static Scheduler io() {
    return io.reactivex.rxjava3.schedulers.Schedulers.io();
  }
}
