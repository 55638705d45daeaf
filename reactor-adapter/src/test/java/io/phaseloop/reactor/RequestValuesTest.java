package io.phaseloop.reactor;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.AsyncLocal;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Promise;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.resources.LoopResources;

/** An {@link AsyncLocal} under a real server, whose connections each carry many requests. */
class RequestValuesTest {
  private static final int REQUESTS = 1000;
  private static final int CONNECTIONS = 10;

  private final AsyncLocal<String> id = new AsyncLocal<>();
  private final Set<SocketAddress> peers = ConcurrentHashMap.newKeySet();

  @Test
  void everyStepSeesItsOwnRequestsIdAndEachRequestStartsWithNone() {
    ConnectionProvider pool = ConnectionProvider.create("keep-alive", CONNECTIONS);
    try (LoopGroup loops = LoopGroup.start(2)) {
      LoopResources resources = LoopNetty.resources(loops);
      DisposableServer server =
          HttpServer.create()
              .runOn(resources)
              .host("127.0.0.1")
              .doOnChannelInit((observer, channel, remote) -> peers.add(channel.remoteAddress()))
              .handle(
                  (request, response) ->
                      response.sendString(Mono.<String>create(to -> serve(request.path(), to))))
              .bindNow();
      HttpClient client = HttpClient.create(pool).runOn(resources).remoteAddress(server::address);

      List<String> replies =
          Flux.range(0, REQUESTS)
              .flatMapSequential(
                  n -> client.get().uri("/" + n).responseSingle((head, body) -> body.asString()),
                  CONNECTIONS)
              .collectList()
              .block();

      assertThat(replies)
          .containsExactlyElementsOf(
              IntStream.range(0, REQUESTS)
                  .mapToObj("start=null timer=%1$d promise=%1$d pool=%1$d back=%1$d"::formatted)
                  .toList());
      assertThat(peers).hasSizeBetween(2, CONNECTIONS);
    } finally {
      pool.dispose();
    }
  }

  /** The reply is written while the id is still set, as it would be in an application. */
  private void serve(String requestId, MonoSink<String> reply) {
    String start = "start=" + id.get();
    Loop loop = Loop.current();
    Runnable onTimer =
        () ->
            Promise.resolve(start + " timer=" + id.get())
                .then(seen -> seen + " promise=" + id.get())
                .thenCompose(seen -> loop.pool().cpu().submit(() -> seen + " pool=" + id.get()))
                .whenSettled(seen -> reply.success(seen + " back=" + id.get()), reply::error);
    id.run(requestId, () -> loop.setTimeout(onTimer, Duration.ofMillis(1)));
  }
}
