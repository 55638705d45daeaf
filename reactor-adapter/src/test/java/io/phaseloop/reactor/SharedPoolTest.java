package io.phaseloop.reactor;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.Channel;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.ConnectionProvider;

/** Reactor Netty's pools on shared loops. */
class SharedPoolTest {
  private final LoopGroup loops = Loop.builder().startGroup("shared", 2);
  private final Disposable undo = LoopNetty.install(loops);
  private final Sinks.Empty<Void> release = Sinks.empty();
  private final BlockingQueue<String> served = new LinkedBlockingQueue<>();
  private final List<Channel> opened = new CopyOnWriteArrayList<>();
  private final DisposableServer server =
      HttpServer.create()
          .host("127.0.0.1")
          .handle(
              (request, response) -> {
                served.add(request.path());
                Mono<Void> wait = request.path().equals("held") ? release.asMono() : Mono.empty();
                return response.sendString(wait.thenReturn(request.path()));
              })
          .bindNow();
  private ConnectionProvider pool;
  private HttpClient client;

  @AfterEach
  void close() {
    pool.disposeLater().block();
    server.disposeNow();
    undo.dispose();
    loops.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachLoopComesToHaveAnIdleConnectionOfItsOwn(boolean graceful) throws Exception {
    usePool(settings -> graceful ? settings.disposeTimeout(Duration.ofSeconds(5)) : settings);
    assertThat(get(0, "a").get(30, SECONDS)).isEqualTo("a shared-1");

    // The second loop borrows the first's connection until its own has opened.
    int attempts = 0;
    while (!get(1, "b").get(30, SECONDS).equals("b shared-2")) {
      assertThat(++attempts).isLessThan(1000);
    }

    for (int i = 0; i < 10; i++) {
      assertThat(get(i % 2, "c").get(30, SECONDS)).isEqualTo("c shared-" + (i % 2 + 1));
    }
  }

  @Test
  void theLimitHoldsInTotalAndEveryReplyReachesItsOwnRequest() throws Exception {
    usePool(settings -> settings.maxConnections(3).pendingAcquireMaxCount(-1));
    long seed = 20270104;
    Random random = new Random(seed);

    List<CompletableFuture<String>> replies = new ArrayList<>();
    for (int i = 0; i < 400; i++) {
      replies.add(get(random.nextInt(2), "request" + i));
    }

    for (int i = 0; i < replies.size(); i++) {
      assertThat(replies.get(i).get(30, SECONDS))
          .as("seed %d", seed)
          .startsWith("request" + i + " ");
    }
    assertThat(opened).hasSizeLessThanOrEqualTo(3);
  }

  @Test
  void aWaitingRequestIsOvertakenByThoseOfTheConnectionsLoopButOnlySoOften() throws Exception {
    usePool(settings -> settings.maxConnections(1).pendingAcquireMaxCount(-1));
    List<CompletableFuture<String>> replies = new ArrayList<>(List.of(get(0, "held")));
    assertThat(served.poll(30, SECONDS)).isEqualTo("held");
    replies.add(get(1, "foreign"));
    for (int i = 0; i < 50; i++) {
      replies.add(get(0, "own"));
    }

    release.tryEmitEmpty();

    CompletableFuture.allOf(replies.toArray(CompletableFuture<?>[]::new)).get(30, SECONDS);
    assertThat(List.copyOf(served).indexOf("foreign")).isEqualTo(32);
  }

  @Test
  void aRequestThatGivesUpWaitingLeavesTheQueue() throws Exception {
    Duration brief = Duration.ofMillis(20);
    usePool(
        settings ->
            settings.maxConnections(1).pendingAcquireMaxCount(1).pendingAcquireTimeout(brief));
    CompletableFuture<String> held = get(0, "held");
    assertThat(served.poll(30, SECONDS)).isEqualTo("held");

    // If the first were still in the queue, the second would be refused for that.
    for (int loop = 0; loop < 2; loop++) {
      assertThat(get(loop, "late").handle((reply, error) -> error).get(30, SECONDS))
          .hasMessageContaining("timeout of 20ms");
    }

    release.tryEmitEmpty();
    assertThat(held.get(30, SECONDS)).isEqualTo("held shared-1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void evictionAndDisposalCloseEveryLoopsConnections(boolean evict) throws Exception {
    Duration soon = Duration.ofMillis(20);
    usePool(settings -> evict ? settings.maxIdleTime(soon).evictInBackground(soon) : settings);
    List<CompletableFuture<String>> replies = List.of(get(0, "held"), get(1, "held"));
    release.tryEmitEmpty();
    for (CompletableFuture<String> reply : replies) {
      reply.get(30, SECONDS);
    }
    settle();

    if (!evict) {
      pool.dispose();
    }

    assertThat(opened).hasSize(2);
    for (Channel channel : opened) {
      assertThat(channel.closeFuture().await(30, SECONDS)).isTrue();
    }
  }

  private void usePool(UnaryOperator<ConnectionProvider.Builder> settings) {
    pool = settings.apply(ConnectionProvider.builder("test").maxConnections(10)).build();
    client =
        HttpClient.create(pool)
            .remoteAddress(server::address)
            .doOnChannelInit((observer, channel, address) -> opened.add(channel));
  }

  /** Asks the pool on that loop before it returns. The result is the body and its thread. */
  private CompletableFuture<String> get(int loop, String path) throws Exception {
    settle();
    Mono<String> reply =
        client
            .get()
            .uri("/" + path)
            .responseSingle((head, body) -> body.asString())
            .map(body -> body + " " + Thread.currentThread().getName());
    CompletableFuture<String> result = new CompletableFuture<>();
    Runnable ask = () -> reply.subscribe(result::complete, result::completeExceptionally);
    loops.loops().get(loop).asNetty().submit(ask).get(30, SECONDS);
    return result;
  }

  /** A connection goes back to its pool just after its reply, in the same callback. */
  private void settle() throws Exception {
    for (Loop loop : loops.loops()) {
      loop.asNetty().submit(() -> {}).get(30, SECONDS);
    }
  }
}
