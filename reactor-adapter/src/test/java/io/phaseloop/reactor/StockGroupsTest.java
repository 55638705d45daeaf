package io.phaseloop.reactor;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.Metrics;
import io.micrometer.core.instrument.search.Search;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.InternetProtocolFamily;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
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
import reactor.netty.tcp.TcpResources;
import reactor.netty.tcp.TcpServer;
import reactor.netty.udp.UdpResources;
import reactor.netty.udp.UdpServer;

/** {@code LoopNetty.install()}, whose loops are its own. */
class StockGroupsTest {
  private static final String HOST = "127.0.0.1";

  private final Disposable.Composite servers = Disposables.composite();
  private final Disposable.Swap install = Disposables.swap();

  @AfterEach
  void close() throws InterruptedException {
    servers.dispose();
    install.dispose();
    HttpResources.disposeLoopsAndConnections();
    assertLoopsEnd("(http|tcp|udp)");
  }

  @Test
  void eachProtocolStartsItsOwnLoopsAtItsFirstUse() {
    install.update(LoopNetty.install());
    assertThat(threads("(http|tcp|udp)")).isEmpty();

    assertThat(threadOf(HttpResources.get().onServer(true)).getName())
        .startsWith("http-phaseloop-");
    assertThat(threads("(tcp|udp)")).isEmpty();
    assertThat(threadOf(TcpResources.get().onClient(true)).getName()).startsWith("tcp-phaseloop-");
    assertThat(threadOf(UdpResources.get().onClient(true)).getName()).startsWith("udp-phaseloop-");
    assertThat(threads("tcp"))
        .hasSize(LoopResources.DEFAULT_IO_WORKER_COUNT)
        .allMatch(Thread::isDaemon);
  }

  @Test
  void handlerMayWaitForAReplyOverTcp() {
    install.update(LoopNetty.install());
    DisposableServer database = greeter();
    DisposableServer web =
        HttpServer.create()
            .host(HOST)
            .handle(
                (request, response) ->
                    response.sendString(
                        Mono.just(greeting(database).toFuture().orTimeout(20, SECONDS).join())))
            .bindNow();
    servers.add(web);

    HttpClient client = HttpClient.newConnection().remoteAddress(web::address);
    for (int i = 0; i < 20; i++) {
      assertThat(client.get().responseContent().aggregate().asString().block()).isEqualTo("hi");
    }
  }

  @Test
  @SuppressWarnings("deprecation") // The one way to ask for a protocol family.
  void channelThatNeedsNioGetsIt() {
    install.update(LoopNetty.install());
    Connection bound =
        UdpServer.create()
            .runOn(UdpResources.get(), InternetProtocolFamily.IPv4)
            .host(HOST)
            .port(0)
            .bindNow();
    servers.add(bound);
    assertThat(threadOf(bound.channel().eventLoop()).getName())
        .matches("udp-(nio-)?phaseloop-\\d+");
  }

  @Test
  void serverOutlivesTheUndoAndItsLoopsEndWithIt() throws InterruptedException {
    install.update(LoopNetty.install());
    Disposable inner = LoopNetty.install();
    DisposableServer server = greeter();
    EventLoopGroup idle = HttpResources.get().onServer(true);

    install.dispose();
    assertThat(idle.isShuttingDown()).isFalse();
    inner.dispose();
    assertThat(idle.isTerminated()).isTrue();
    assertThat(greeting(server).block()).isEqualTo("hi");

    server.disposeNow();
    assertLoopsEnd("tcp");
  }

  @Test
  void disposingOfAGlobalEndsItsLoopsAndTheNextUseStartsOthers() {
    install.update(LoopNetty.install());
    EventLoopGroup before = TcpResources.get().onClient(true);

    TcpResources.disposeLoopsAndConnectionsLater(Duration.ZERO, Duration.ofSeconds(30)).block();

    assertThat(before.isTerminated()).isTrue();
    assertThat(greeting(greeter()).block()).isEqualTo("hi");
    assertThat(threads("tcp")).isNotEmpty();
  }

  @Test
  void loopsThatTheUserMadeTheDefaultStayButAPoolIsNoObstacle() {
    HttpResources.set(LoopResources.create("mine", 1, true));
    TcpResources.set(ConnectionProvider.create("mine", 7));
    install.update(LoopNetty.install());

    assertThat(threadOf(HttpResources.get().onServer(true)).getName()).startsWith("mine-");
    assertThat(threadOf(TcpResources.get().onServer(true)).getName()).startsWith("tcp-phaseloop-");
  }

  @Test
  void globalRegistryHasTheGaugeOfPendingTasksWhileTheLoopsRun() {
    Search gauge =
        Metrics.globalRegistry
            .find("reactor.netty.eventloop.pending.tasks")
            .tag("name", "tcp-phaseloop-1");
    install.update(LoopNetty.install());
    TcpResources.get().onServer(true);
    assertThat(gauge.gauges()).hasSize(1);

    install.dispose();
    assertThat(gauge.gauges()).isEmpty();
  }

  private DisposableServer greeter() {
    DisposableServer server =
        TcpServer.create()
            .host(HOST)
            .handle((in, out) -> out.sendString(Mono.just("hi")))
            .bindNow();
    servers.add(server);
    return server;
  }

  private static Mono<String> greeting(DisposableServer server) {
    CompletableFuture<String> text = new CompletableFuture<>();
    return TcpClient.newConnection()
        .remoteAddress(server::address)
        .handle((in, out) -> in.receive().asString().next().doOnNext(text::complete).then())
        .connect()
        .then(Mono.fromFuture(text));
  }

  private static Thread threadOf(EventLoopGroup group) {
    return CompletableFuture.supplyAsync(Thread::currentThread, group).join();
  }

  private static List<Thread> threads(String roles) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().matches(roles + "-.*phaseloop-\\d+"))
        .toList();
  }

  private static void assertLoopsEnd(String roles) throws InterruptedException {
    for (Thread thread : threads(roles)) {
      thread.join(20_000);
      assertThat(thread.isAlive()).as(thread.getName()).isFalse();
    }
  }
}
