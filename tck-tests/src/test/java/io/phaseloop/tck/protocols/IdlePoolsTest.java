package io.phaseloop.tck.protocols;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.pool.AbstractChannelPoolHandler;
import io.netty.channel.pool.SimpleChannelPool;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.Future;
import io.phaseloop.Loop;
import io.phaseloop.Transport;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Mono;
import reactor.netty.ByteBufFlux;
import reactor.netty.DisposableServer;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.ConnectionProvider;

/**
 * A pooled connection keeps {@link Loop#run} alive while it is lent, and no longer. The callers are
 * plain subscribers, so nothing else holds the loop while they wait for another thread.
 */
class IdlePoolsTest {
  /** Long enough for a loop that wrongly found itself idle to have ended. */
  private static final Duration WAIT = Duration.ofMillis(50);

  private final List<String> events = new CopyOnWriteArrayList<>();
  private final AtomicInteger connections = new AtomicInteger();
  private final ConnectionProvider pool = ConnectionProvider.create("idle", 1);
  private Loop serverLoop;
  private DisposableServer server;

  @BeforeEach
  void startServer() {
    serverLoop = Loop.builder().transport(Transport.NIO).start("server");
    server =
        HttpServer.create()
            .runOn(serverLoop.asNetty())
            .host("127.0.0.1")
            .protocol(HttpProtocol.HTTP11, HttpProtocol.H2C)
            .httpRequestDecoder(decoder -> decoder.h2cMaxContentLength(1024))
            .doOnChannelInit((observer, channel, address) -> connections.incrementAndGet())
            .handle(
                (request, response) ->
                    response.sendString(
                        request.receive().aggregate().asString().delayElement(WAIT)))
            .bindNow();
  }

  @AfterEach
  void stopServer() {
    pool.dispose();
    serverLoop.close();
  }

  static Stream<Arguments> transportsAndProtocols() {
    return ProtocolSuite.transports()
        .flatMap(
            transport ->
                Stream.of(
                        List.of(HttpProtocol.HTTP11),
                        List.of(HttpProtocol.H2C),
                        List.of(HttpProtocol.HTTP11, HttpProtocol.H2C))
                    .map(protocols -> Arguments.of(transport, protocols)));
  }

  @ParameterizedTest
  @MethodSource("transportsAndProtocols")
  void reactorNettysPool(Transport transport, List<HttpProtocol> protocols) {
    Loop.builder()
        .transport(transport)
        .run(
            loop -> {
              HttpClient client =
                  HttpClient.create(pool)
                      .runOn(loop.asNetty())
                      .protocol(protocols.toArray(HttpProtocol[]::new))
                      .remoteAddress(server::address);
              echo(client, "new")
                  .concatWith(echo(client, "reused"))
                  .subscribe(events::add, error -> events.add(error.toString()));
            });

    assertThat(events).containsExactly("new", "reused");
    assertThat(connections).hasValue(1);
  }

  /** Both the body and the answer come late. */
  private static Mono<String> echo(HttpClient client, String text) {
    return client
        .post()
        .uri("/")
        .send(ByteBufFlux.fromString(Mono.just(text).delayElement(WAIT)))
        .responseContent()
        .aggregate()
        .asString();
  }

  @Test
  @SuppressWarnings("FutureReturnValueIgnored") // The events tell.
  void nettysOwnPool() {
    Loop.builder()
        .transport(Transport.NIO)
        .run(
            loop -> {
              SimpleChannelPool channels =
                  new SimpleChannelPool(
                      new Bootstrap()
                          .group(loop.asNetty())
                          .channel(NioSocketChannel.class)
                          .remoteAddress(server.address()),
                      new AbstractChannelPoolHandler() {
                        @Override
                        public void channelCreated(Channel channel) {}
                      });
              Future<Channel> lent = channels.acquire();
              lent.addListener(
                  connected ->
                      Mono.delay(WAIT)
                          .subscribe(
                              later -> {
                                events.add("open: " + lent.getNow().isOpen());
                                channels.release(lent.getNow());
                              }));
            });

    assertThat(events).containsExactly("open: true");
  }
}
