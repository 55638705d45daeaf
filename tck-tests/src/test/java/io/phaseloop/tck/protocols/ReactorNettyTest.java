package io.phaseloop.tck.protocols;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.channel.socket.DatagramPacket;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.pkitesting.X509Bundle;
import io.netty.resolver.NoopAddressResolverGroup;
import io.phaseloop.Loop;
import io.phaseloop.reactor.LoopNetty;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import javax.net.ssl.KeyManagerFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.Connection;
import reactor.netty.http.Http11SslContextSpec;
import reactor.netty.http.Http2SslContextSpec;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.resources.ConnectionProvider;
import reactor.netty.tcp.SslProvider.GenericSslContextSpec;
import reactor.netty.udp.UdpClient;
import reactor.netty.udp.UdpServer;

/** Reactor Netty's servers and clients on {@link LoopNetty#resources}. */
class ReactorNettyTest extends ProtocolSuite {
  private static final List<String> MESSAGES =
      IntStream.range(0, 100).mapToObj(i -> "message " + i).toList();

  private static X509Bundle certificate;
  private static KeyManagerFactory keys;

  private final ConnectionProvider pool =
      ConnectionProvider.builder("protocols").maxConnections(4).pendingAcquireMaxCount(-1).build();

  enum Wire {
    HTTP_1(HttpProtocol.HTTP11, "http HTTP/1.1"),
    HTTP_1_TLS(HttpProtocol.HTTP11, "https HTTP/1.1"),
    HTTP_2(HttpProtocol.H2C, "http HTTP/2.0"),
    HTTP_2_TLS(HttpProtocol.H2, "https HTTP/2.0");

    final HttpProtocol protocol;

    /** The scheme and protocol that the server sees. */
    final String seen;

    Wire(HttpProtocol protocol, String seen) {
      this.protocol = protocol;
      this.seen = seen;
    }
  }

  @BeforeAll
  static void makeCertificate() throws Exception {
    certificate = selfSigned();
    keys = certificate.toKeyManagerFactory();
  }

  /** The server stops reading while a reply is pending, and must start again for the next one. */
  @ParameterizedTest
  @EnumSource
  void pooledConnectionsCarryManyRequestsWithLateReplies(Wire wire) {
    HttpClient http =
        serve(
            wire,
            (request, response) -> {
              server.note(request);
              Sinks.One<String> reply = Sinks.one();
              String text = request.scheme() + " " + request.protocol() + " " + request.uri();
              Loop.current().setImmediate(() -> reply.tryEmitValue(text));
              return response.sendString(reply.asMono());
            });

    List<String> replies =
        Flux.range(0, 100)
            .flatMapSequential(
                i -> http.get().uri("/" + i).responseContent().aggregate().asString(), 16)
            .collectList()
            .block(PATIENCE);

    assertThat(replies)
        .isEqualTo(IntStream.range(0, 100).mapToObj(i -> wire.seen + " /" + i).toList());
  }

  @ParameterizedTest
  @EnumSource
  void aLargeBodyIsEchoedWhileItIsSent(Wire wire) {
    byte[] body = randomBytes(4 << 20);
    int chunk = 16 << 10;
    HttpClient http =
        serve(wire, (in, out) -> out.send(in.receive().retain().doOnNext(server::note)));

    byte[] echo =
        http.post()
            .uri("/")
            .send(
                Flux.range(0, body.length / chunk)
                    .map(i -> Unpooled.wrappedBuffer(body, i * chunk, chunk)))
            .responseContent()
            .aggregate()
            .asByteArray()
            .doOnNext(client::note)
            .block(PATIENCE);

    assertThat(echo).isEqualTo(body);
  }

  @ParameterizedTest
  @EnumSource
  void aClientThatLeavesCancelsAnEndlessReply(Wire wire) {
    Sinks.Empty<Void> cancelled = Sinks.empty();
    HttpClient http =
        serve(
            wire,
            (request, response) ->
                response.sendString(
                    Flux.just("x".repeat(1024))
                        .repeat()
                        .doOnNext(server::note)
                        .doOnCancel(cancelled::tryEmitEmpty)));

    long chunks =
        http.get()
            .uri("/")
            .responseContent()
            .doOnNext(client::note)
            .take(5)
            .count()
            .block(PATIENCE);

    assertThat(chunks).isEqualTo(5);
    cancelled.asMono().block(PATIENCE);
  }

  @ParameterizedTest
  @EnumSource(names = {"HTTP_1", "HTTP_1_TLS"})
  void aWebSocketEchoesMessagesAndPassesItsCloseStatus(Wire wire) {
    Sinks.One<WebSocketCloseStatus> closed = Sinks.one();
    HttpClient http =
        serve(
            wire,
            (request, response) ->
                response.sendWebsocket(
                    (in, out) -> {
                      in.receiveCloseStatus().subscribe(closed::tryEmitValue);
                      return out.sendString(in.receive().asString().doOnNext(server::note));
                    }));
    Sinks.One<List<String>> echoes = Sinks.one();

    http.websocket()
        .uri("/")
        .handle(
            (in, out) -> {
              in.receive()
                  .asString()
                  .doOnNext(client::note)
                  .buffer(MESSAGES.size())
                  .subscribe(echoes::tryEmitValue, echoes::tryEmitError);
              return out.sendString(Flux.fromIterable(MESSAGES))
                  .then()
                  .then(echoes.asMono())
                  .then(Mono.defer(() -> out.sendClose(4321, "done")));
            })
        .blockLast(PATIENCE);

    assertThat(echoes.asMono().block(PATIENCE)).isEqualTo(MESSAGES);
    assertThat(closed.asMono().block(PATIENCE).code()).isEqualTo(4321);
  }

  /** One datagram travels at a time, so none can be dropped for want of room. */
  @Test
  void datagramsAreEchoed() {
    Connection listener =
        UdpServer.create()
            .runOn(LoopNetty.resources(server.loops))
            .host(LOOPBACK)
            .port(0)
            .handle(
                (in, out) ->
                    in.receiveObject()
                        .cast(DatagramPacket.class)
                        .doOnNext(server::note)
                        .map(got -> new DatagramPacket(got.content().retain(), got.sender()))
                        .concatMap(out::sendObject))
            .bindNow(PATIENCE);
    Connection sender =
        UdpClient.create()
            .runOn(LoopNetty.resources(client.loops))
            .resolver(NoopAddressResolverGroup.INSTANCE)
            .remoteAddress(listener::address)
            .connectNow(PATIENCE);
    Flux<String> incoming =
        sender.inbound().receive().asString().doOnNext(client::note).replay().autoConnect(0);

    List<String> echoes =
        Flux.range(0, MESSAGES.size())
            .concatMap(
                i ->
                    sender
                        .outbound()
                        .sendString(Mono.just(MESSAGES.get(i)))
                        .then()
                        .then(incoming.elementAt(i)))
            .collectList()
            .block(PATIENCE);

    assertThat(echoes).isEqualTo(MESSAGES);
  }

  /** Starts a server, and returns a client of it. Closing the loops closes both. */
  private HttpClient serve(
      Wire wire, BiFunction<HttpServerRequest, HttpServerResponse, Publisher<Void>> handler) {
    HttpServer httpServer =
        HttpServer.create()
            .runOn(LoopNetty.resources(server.loops))
            .host(LOOPBACK)
            .port(0)
            .protocol(wire.protocol)
            .handle(handler);
    HttpClient httpClient =
        HttpClient.create(pool)
            .runOn(LoopNetty.resources(client.loops))
            .resolver(NoopAddressResolverGroup.INSTANCE)
            .host(LOOPBACK)
            .protocol(wire.protocol)
            .doOnResponse((response, connection) -> client.note(response));
    if (wire.seen.startsWith("https")) {
      boolean http2 = wire.protocol == HttpProtocol.H2;
      GenericSslContextSpec<?> identity =
          http2 ? Http2SslContextSpec.forServer(keys) : Http11SslContextSpec.forServer(keys);
      GenericSslContextSpec<SslContextBuilder> trust =
          http2 ? Http2SslContextSpec.forClient() : Http11SslContextSpec.forClient();
      trust.configure(builder -> builder.trustManager(certificate.getCertificate()));
      httpServer = httpServer.secure(tls -> tls.sslContext(identity).handshakeTimeout(PATIENCE));
      httpClient = httpClient.secure(tls -> tls.sslContext(trust).handshakeTimeout(PATIENCE));
    }
    return httpClient.port(httpServer.bindNow(PATIENCE).port());
  }
}
