package io.phaseloop.reactor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.http.HttpResources;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.resources.LoopResources;
import reactor.netty.tcp.TcpClient;
import reactor.netty.udp.UdpServer;

class LoopNettyTest {
  private static final String HOST = "127.0.0.1";

  private final LoopGroup loops = Loop.builder().startGroup("first", 3);
  private final Disposable.Composite cleanUp = Disposables.composite();

  @AfterEach
  void close() {
    cleanUp.dispose();
    HttpResources.disposeLoopsAndConnections();
    loops.close();
  }

  @Test
  void serverSpreadsItsConnectionsOverTheLoops() {
    DisposableServer server = serve(HttpServer.create().runOn(LoopNetty.resources(loops)));
    Set<String> threads = new HashSet<>();
    for (int i = 0; i < 3; i++) {
      threads.add(serverThread(server));
    }
    assertThat(threads).containsExactlyInAnyOrder("first-1", "first-2", "first-3");
  }

  @Test
  void clientStaysOnTheLoopThatCallsIt() {
    LoopResources resources = LoopNetty.resources(loops);
    DisposableServer server = serve(HttpServer.create().runOn(resources));
    for (Loop loop : loops.loops()) {
      ConnectionProvider pool = ConnectionProvider.create("own");
      cleanUp.add(pool);
      for (HttpClient client : Set.of(HttpClient.create(pool), HttpClient.newConnection())) {
        Mono<String> call = clientThread(client.runOn(resources), server);
        assertThat(call.subscribeOn(LoopSchedulers.from(loop)).block()).isEqualTo(loop.name());
      }
    }
  }

  @Test
  void disposingLeavesTheLoopsRunning() {
    LoopResources resources = LoopNetty.resources(loops);
    resources.disposeLater().block();
    assertThat(serverThread(serve(HttpServer.create().runOn(resources)))).startsWith("first-");
  }

  @Test
  void closedGroupIsRefused() {
    loops.close();
    assertThatIllegalStateException()
        .isThrownBy(() -> LoopNetty.resources(loops))
        .withMessageContaining("LoopGroup[first, 3] is closed");
  }

  @Test
  void installCoversHttpTcpAndUdp() {
    cleanUp.add(LoopNetty.install(loops));
    DisposableServer server = serve(HttpServer.create());
    assertThat(serverThread(server)).startsWith("first-");
    assertThat(clientThread(HttpClient.create(), server).block()).startsWith("first-");
    for (Connection connection :
        Set.of(
            TcpClient.create().host(HOST).port(server.port()).connectNow(),
            UdpServer.create().host(HOST).port(0).bindNow())) {
      assertThat(connection.channel().eventLoop().parent()).isSameAs(loops.asNetty());
      connection.disposeNow();
    }
  }

  @Test
  void whatRanBeforeGoesOnAndComesBack() {
    HttpResources before = HttpResources.set(ConnectionProvider.create("mine", 7));
    DisposableServer earlier = serve(HttpServer.create());
    HttpClient client = HttpClient.create();
    assertThat(clientThread(client, earlier).block()).startsWith("reactor-http-");

    Disposable undo = LoopNetty.install(loops);
    cleanUp.add(undo);
    assertThat(HttpResources.get().maxConnections()).isEqualTo(7);
    assertThat(serverThread(earlier)).startsWith("reactor-http-");
    assertThat(clientThread(client, earlier).block()).startsWith("first-");

    undo.dispose();
    assertThat(HttpResources.get()).isSameAs(before);
    assertThat(clientThread(client, earlier).block()).startsWith("reactor-http-");
  }

  @Test
  void installsAreUndoneInAnyOrder() {
    try (LoopGroup second = Loop.builder().startGroup("second", 1)) {
      Disposable outer = LoopNetty.install(loops);
      Disposable inner = LoopNetty.install(second);
      Disposable innermost = LoopNetty.install(loops);
      assertThat(serverThread(serve(HttpServer.create()))).startsWith("first-");
      outer.dispose();
      innermost.dispose();
      assertThat(serverThread(serve(HttpServer.create()))).isEqualTo("second-1");
      inner.dispose();
      assertThat(serverThread(serve(HttpServer.create()))).startsWith("reactor-http-");
    }
  }

  @Test
  void poolThatTheUserSetsMeanwhileSurvivesTheUndo() {
    Disposable undo = LoopNetty.install(loops);
    HttpResources.set(ConnectionProvider.create("mine", 9));
    undo.dispose();
    loops.close();
    assertThat(HttpResources.get().maxConnections()).isEqualTo(9);
    assertThat(serverThread(serve(HttpServer.create()))).startsWith("reactor-http-");
  }

  @Test
  void installHoldsWhenSomeoneDisposesOfTheGlobalResources() {
    cleanUp.add(LoopNetty.install(loops));
    HttpResources.disposeLoopsAndConnectionsLater().block();
    DisposableServer server = serve(HttpServer.create());
    assertThat(clientThread(HttpClient.create(), server).block()).startsWith("first-");
  }

  private DisposableServer serve(HttpServer server) {
    DisposableServer bound =
        server
            .host(HOST)
            .handle((request, response) -> response.sendString(Mono.just(threadName())))
            .bindNow();
    cleanUp.add(bound);
    return bound;
  }

  private static String serverThread(DisposableServer server) {
    return HttpClient.newConnection()
        .runOn(Elsewhere.RESOURCES)
        .remoteAddress(server::address)
        .get()
        .responseSingle((response, body) -> body.asString())
        .block();
  }

  private static Mono<String> clientThread(HttpClient client, DisposableServer server) {
    return client
        .remoteAddress(server::address)
        .get()
        .responseSingle((response, body) -> body.asString().map(text -> threadName()));
  }

  private static String threadName() {
    return Thread.currentThread().getName();
  }

  /** Where the client runs when it must not take a turn of the server's loops. */
  private static final class Elsewhere {
    static final LoopResources RESOURCES = LoopResources.create("elsewhere", 1, true);
  }
}
