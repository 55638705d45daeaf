package io.phaseloop.reactor;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.http.LoadShedding;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Shedder;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.netty.ByteBufFlux;
import reactor.netty.Connection;
import reactor.netty.ConnectionObserver;
import reactor.netty.DisposableServer;
import reactor.netty.http.Http3SettingsSpec;
import reactor.netty.http.Http3SslContextSpec;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.resources.ConnectionProvider;

/** A request whose query is {@code late} finds another ahead of it, which takes 200 ms. */
class ShedLoadTest {
  private static final Duration LIMIT = Duration.ofMillis(100);

  private final AtomicLong clock = new AtomicLong();
  private final LoopGroup loops = Loop.builder().clock(clock::get).startGroup("shed", 1);
  private final ConnectionProvider pool = ConnectionProvider.create("shed", 1);
  private final List<String> handled = new CopyOnWriteArrayList<>();
  private DisposableServer server;

  @BeforeEach
  void overload() {
    server = shedding().protocol(HttpProtocol.HTTP11, HttpProtocol.H2C).bindNow();
    int served = 0;
    while (get(client(HttpProtocol.HTTP11), "/?late").equals("200 null fine")) {
      assertThat(++served).isLessThan(20);
    }
    assertThat(served).isGreaterThan(10);
    handled.clear();
  }

  private HttpServer shedding() {
    HttpServer plain =
        HttpServer.create()
            .host("127.0.0.1")
            .runOn(LoopNetty.resources(loops))
            .childObserve(this::delay)
            .handle(
                (request, response) -> {
                  handled.add(request.fullPath());
                  return response.sendString(
                      request.receive().aggregate().asString().defaultIfEmpty("fine"));
                });
    return LoopNetty.shedLoad(plain, LoadShedding.after(LIMIT));
  }

  @AfterEach
  void stop() {
    pool.disposeLater().block();
    server.disposeNow();
    loops.close();
  }

  @Test
  void shedRequestsAmongPipelinedOnesLeaveTheConnectionFramed() throws IOException {
    String smuggled = "GET /health/smuggled HTTP/1.1\r\nHost: h\r\n\r\n";
    String replies =
        exchange(
            "GET /a?late HTTP/1.1\r\nHost: h\r\n\r\n"
                + ("POST /b?late HTTP/1.1\r\nHost: h\r\nContent-Length: " + smuggled.length())
                + ("\r\n\r\n" + smuggled)
                + "POST /health?late HTTP/1.1\r\nHost: h\r\nContent-Length: 4\r\n\r\necho"
                + "POST /c?late HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n"
                + "2\r\nab\r\n0\r\n\r\n"
                + "HEAD /d?late HTTP/1.1\r\nHost: h\r\n\r\n"
                + "GET /livez?late HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n");

    assertThat(statuses(replies)).containsExactly("503", "503", "200", "503", "503", "200");
    assertThat(replies).contains("echo");
    assertThat(handled).containsExactly("/health", "/livez");
  }

  @Test
  void aLargeBodyOfAShedRequestIsSkipped() throws IOException {
    String replies =
        exchange(
            "POST /a?late HTTP/1.1\r\nHost: h\r\nContent-Length: 1000000\r\n\r\n"
                + "x".repeat(1_000_000)
                + "GET /livez HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n");

    assertThat(statuses(replies)).containsExactly("503", "200");
  }

  @Test
  void aClientThatWaitsToSendItsBodyIsRefusedAndLetGo() throws IOException {
    String replies =
        exchange(
            "POST /a?late HTTP/1.1\r\nHost: h\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n");

    assertThat(statuses(replies)).containsExactly("503");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void http2ShedsStreamsAndKeepsTheConnection(boolean byUpgrade) {
    HttpClient client =
        byUpgrade ? client(HttpProtocol.HTTP11, HttpProtocol.H2C) : client(HttpProtocol.H2C);
    long before = LoadShedding.shedRequests();

    assertThat(get(client, "/a?late")).isEqualTo("503 1 ");
    // Together the bodies exceed the connection's window, so each must have been given back.
    for (int i = 0; i < 8; i++) {
      assertThat(post(client, "/b?late", "x".repeat(16_000))).isEqualTo("503 1 ");
    }
    assertThat(post(client, "/readyz?late", "echo")).isEqualTo("200 null echo");
    assertThat(get(client, "/c")).isEqualTo("200 null fine");

    assertThat(handled).containsExactly("/readyz", "/c");
    assertThat(LoadShedding.shedRequests() - before).isEqualTo(9);
  }

  @Test
  void http3ShedsStreams() throws Exception {
    X509Bundle keys =
        new CertificateBuilder()
            .subject("cn=test")
            .addSanIpAddress("127.0.0.1")
            .setIsCertificateAuthority(true)
            .buildSelfSigned();
    Http3SslContextSpec serverTls =
        Http3SslContextSpec.forServer(keys.getKeyPair().getPrivate(), null, keys.getCertificate());
    Http3SslContextSpec clientTls =
        Http3SslContextSpec.forClient().configure(tls -> tls.trustManager(keys.getCertificate()));
    Consumer<Http3SettingsSpec.Builder> windows =
        settings ->
            settings
                .maxData(1_000_000)
                .maxStreamDataBidirectionalLocal(100_000)
                .maxStreamDataBidirectionalRemote(100_000)
                .maxStreamsBidirectional(10);
    DisposableServer quic =
        shedding()
            .protocol(HttpProtocol.HTTP3)
            .secure(tls -> tls.sslContext(serverTls))
            .http3Settings(windows)
            .bindNow();
    try {
      HttpClient client =
          client(HttpProtocol.HTTP3)
              .remoteAddress(quic::address)
              .secure(tls -> tls.sslContext(clientTls))
              .http3Settings(windows);

      assertThat(get(client, "/a?late")).isEqualTo("503 1 ");
      assertThat(post(client, "/b?late", "body")).isEqualTo("503 1 ");
      assertThat(post(client, "/readyz?late", "echo")).isEqualTo("200 null echo");
      assertThat(get(client, "/c")).isEqualTo("200 null fine");
      assertThat(handled).containsExactly("/readyz", "/c");
    } finally {
      quic.disposeNow();
    }
  }

  @Test
  void onePollAcceptsAllConnectionsThatWait() throws Exception {
    CountDownLatch held = new CountDownLatch(1);
    CompletableFuture<Void> release = new CompletableFuture<>();
    CompletableFuture<Integer> inFirstPoll = new CompletableFuture<>();
    ChannelHandler counter =
        new ChannelInboundHandlerAdapter() {
          private int accepted;

          @Override
          public void channelRead(ChannelHandlerContext context, Object connection) {
            accepted++;
            context.fireChannelRead(connection);
          }

          @Override
          public void channelReadComplete(ChannelHandlerContext context) {
            inFirstPoll.complete(accepted);
            context.fireChannelReadComplete();
          }
        };
    server
        .channel()
        .eventLoop()
        .execute(
            () -> {
              server.channel().pipeline().addFirst(counter);
              held.countDown();
              release.join();
            });
    held.await();
    try {
      for (int i = 0; i < 50; i++) {
        new Socket(server.host(), server.port()).close();
      }
    } finally {
      release.complete(null);
    }

    assertThat(inFirstPoll.join()).isGreaterThan(40);
  }

  private void delay(Connection connection, ConnectionObserver.State state) {
    if (state.equals(ConnectionObserver.State.CONFIGURED)
        && connection instanceof HttpServerRequest request
        && request.uri().endsWith("?late")) {
      Shedder shedder = Engine.current().backlog().shedder(LIMIT.toNanos());
      shedder.sheds(shedder.accepted(), "/ahead", target -> clock.get() > 0);
      clock.addAndGet(2 * LIMIT.toNanos());
    }
  }

  private HttpClient client(HttpProtocol... protocols) {
    return HttpClient.create(pool).remoteAddress(server::address).protocol(protocols);
  }

  private static String get(HttpClient client, String target) {
    return outcome(client.get().uri(target));
  }

  private static String post(HttpClient client, String target, String body) {
    return outcome(client.post().uri(target).send(ByteBufFlux.fromString(Mono.just(body))));
  }

  private static String outcome(HttpClient.ResponseReceiver<?> request) {
    return request
        .responseSingle(
            (response, body) ->
                body.asString()
                    .defaultIfEmpty("")
                    .map(
                        text ->
                            "%d %s %s"
                                .formatted(
                                    response.status().code(),
                                    response.responseHeaders().get("Retry-After"),
                                    text)))
        .block(Duration.ofSeconds(30));
  }

  /** All that the server sends before it closes the connection. */
  private String exchange(String requests) throws IOException {
    try (Socket socket = new Socket(server.host(), server.port())) {
      socket.setSoTimeout(30_000);
      socket.getOutputStream().write(requests.getBytes(US_ASCII));
      return new String(socket.getInputStream().readAllBytes(), US_ASCII);
    }
  }

  private static List<String> statuses(String replies) {
    return Pattern.compile("HTTP/1.1 (\\d+)")
        .matcher(replies)
        .results()
        .map(each -> each.group(1))
        .toList();
  }
}
