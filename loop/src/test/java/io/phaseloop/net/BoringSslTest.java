package io.phaseloop.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelFuture;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import io.netty.util.ReferenceCountUtil;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.Transport;
import io.phaseloop.net.internal.tls.BoringCodec;
import io.phaseloop.net.internal.tls.BoringServer;
import io.phaseloop.net.internal.tls.ClientHello;
import io.phaseloop.testing.Certificates;
import io.phaseloop.testing.ChildJvm;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Which connections BoringSSL takes, and that they go as on the JDK's engine. The other TLS tests
 * run on both engines too: the build has the binding, and CI repeats them with it switched off.
 */
class BoringSslTest extends TlsFixture {
  enum Engine {
    JDK,
    BORINGSSL;

    TlsOptions serving(TlsOptions options) {
      return this == JDK ? options.ciphers("TLS_AES_256_GCM_SHA384") : options;
    }

    static Engine of(Socket socket) {
      return socket.channel().pipeline().get(BoringCodec.class) == null ? JDK : BORINGSSL;
    }
  }

  static Stream<Arguments> transportsAndEngines() {
    return transports().stream()
        .flatMap(each -> Stream.of(Engine.values()).map(engine -> Arguments.of(each, engine)));
  }

  static Stream<Arguments> choices() {
    TlsOptions anyone = TlsOptions.defaults().rejectUnauthorized(false);
    TlsOptions asking = SERVER.rejectUnauthorized(false).requestCert(true);
    return Stream.of(
        Arguments.of(SERVER, anyone, Engine.BORINGSSL),
        Arguments.of(withKey("rsa"), anyone, Engine.BORINGSSL),
        Arguments.of(withKey("ed25519"), anyone, Engine.BORINGSSL),
        Arguments.of(SERVER.alpnProtocols("h2"), anyone.alpnProtocols("h2"), Engine.BORINGSSL),
        Arguments.of(SERVER.alpnProtocols("é"), anyone.alpnProtocols("é"), Engine.JDK),
        Arguments.of(withKey("pss"), anyone, Engine.JDK),
        Arguments.of(SERVER, anyone.protocols("TLSv1.2"), Engine.JDK),
        Arguments.of(SERVER.protocols("TLSv1.2"), anyone, Engine.JDK),
        Arguments.of(Engine.JDK.serving(SERVER), anyone, Engine.JDK),
        Arguments.of(asking, anyone, Engine.JDK));
  }

  @ParameterizedTest
  @MethodSource("choices")
  void takesOnlyWhatItCanServeAsTheJdkWould(TlsOptions serving, TlsOptions calling, Engine engine) {
    assertThat(engineFor(serving, calling)).isEqualTo(engine);
  }

  @Test
  void leavesAClientThatMustSendAnotherKeyShareToTheJdk() throws IOException {
    // Each share starts with its group and length, here in octal. No server has the new groups,
    // which are reserved.
    String hello =
        new String(hello(), ISO_8859_1)
            .replace("\0\35\0\40", "\n\n\0\40")
            .replace("\0\27\0\101", "**\0\101");
    run(Transport.NIO, loop -> SERVER.loadForServer().thenRun(() -> {}));
    byte[] bytes = hello.getBytes(ISO_8859_1);

    run(
        Transport.NIO,
        loop ->
            offLoop(
                () -> {
                  BoringServer boring = requireNonNull(SERVER.boringServer());
                  assertThat(boring.accept(ClientHello.parse(bytes), bytes, List.of())).isNull();
                }));
  }

  @Test
  void damagedHelloIsParsedOrDeclinedButNeverThrows() throws IOException {
    byte[] whole = hello();
    assertThat(ClientHello.parse(whole)).isNotNull();
    for (int length = 0; length < whole.length; length++) {
      assertThat(ClientHello.parse(Arrays.copyOf(whole, length))).isNull();
    }
    Random random = new Random(1);
    int declined = 0;
    for (int i = 0; i < 5000; i++) {
      byte[] damaged = whole.clone();
      damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
      declined += ClientHello.parse(damaged) == null ? 1 : 0;
    }
    assertThat(declined).isBetween(1, 4999);
  }

  @ParameterizedTest
  @MethodSource("transportsAndEngines")
  void echoesRecordsOfEverySizeAndRepliesAfterThePeersEnd(Transport transport, Engine engine) {
    runClient(
        transport,
        SocketOptions.defaults().tls(engine.serving(SERVER)),
        socket -> {
          events.add(Engine.of(socket).name());
          socket.pipeTo(socket);
        },
        plain -> {
          SSLSocket client = secure(plain, "TLSv1.3");
          for (int size : new int[] {1, 2, 16_383, 16_384, 16_385, 70_001}) {
            client.getOutputStream().write(random(size));
            assertSameBytes(client.getInputStream().readNBytes(size), random(size));
            client.startHandshake(); // Under TLS 1.3 this updates the keys of both sides.
          }
          client.getOutputStream().write(random(50_000));
          client.shutdownOutput();
          assertSameBytes(client.getInputStream().readAllBytes(), random(50_000));
        });

    assertThat(events).containsExactly(engine.name());
  }

  @ParameterizedTest
  @MethodSource("transportsAndEngines")
  void fullBuffersHoldBackBothDirections(Transport transport, Engine engine) {
    run(
        transport,
        loop -> {
          Resolvers<Socket> accepted = Promise.withResolvers();
          Server server = Tls.createServer(engine.serving(SERVER));
          server.onConnection(accepted::resolve);
          return serving(
              server,
              address -> {
                Socket client = Tls.connect(address, CLIENT);
                client.write(ByteBuffer.allocate(FLOOD));
                return accepted
                    .promise()
                    .thenCompose(socket -> flood(socket).andFinally(socket::destroy))
                    .andFinally(client::destroy);
              });
        });
  }

  private static Promise<Void> flood(Socket socket) {
    socket.write(ByteBuffer.allocate(FLOOD));
    return until(() -> socket.bytesRead() >= 64 * KIB)
        .thenCompose(none -> turns(200))
        .thenRun(
            () -> {
              assertThat(socket.bytesRead()).isLessThan(150 * KIB);
              assertThat(socket.bytesWritten()).isLessThan(FLOOD);
              assertThat(socket.channel().unsafe().outboundBuffer().totalPendingWriteBytes())
                  .isLessThan(70 * KIB);
            });
  }

  @ParameterizedTest
  @EnumSource
  void tellsOfTheAlertOfAClientThatRefusesTheCertificate(Engine engine) {
    assertThat(meet(engine.serving(showing("expired")), CLIENT).server().code())
        .isEqualTo("ERR_SSL_SSL/TLS_ALERT_CERTIFICATE_UNKNOWN");
  }

  /** OpenSSL's clients refuse a certificate so. */
  @ParameterizedTest
  @EnumSource
  void unencryptedAlertInTheHandshakeIsAProtocolError(Engine engine) {
    run(
        Transport.NIO,
        loop -> {
          Server server = Tls.createServer(engine.serving(SERVER));
          server.onConnectionError((socket, error) -> events.add(code(error)));
          return withClient(
              server,
              plain -> {
                plain.getOutputStream().write(hello());
                receive(plain, 1);
                plain.getOutputStream().write(new byte[] {21, 3, 3, 0, 2, 2, 48});
                receiveAll(plain);
              });
        });

    assertThat(events).containsExactly("EPROTO");
  }

  @ParameterizedTest
  @EnumSource
  void plainTextAfterTheHandshakeIsRefused(Engine engine) {
    runClient(
        Transport.NIO,
        SocketOptions.defaults().tls(engine.serving(SERVER)),
        socket -> observeData(observe(socket)),
        plain -> {
          send(secure(plain, "TLSv1.3"), "hello");
          send(plain, "GET / HTTP/1.1");
          plain.getInputStream().readAllBytes();
        });

    assertThat(events).containsExactly("data hello", "error ERR_SSL_WRONG_VERSION_NUMBER", "close");
  }

  @Test
  void refusesAFloodOfKeyUpdatesWithTheSameCode() {
    runClient(
        Transport.NIO,
        SERVING,
        socket -> observe(socket).resume(),
        plain -> {
          SSLSocket client = secure(plain, "TLSv1.3");
          assertThatIOException()
              .isThrownBy(
                  () -> {
                    for (int i = 0; i < 40; i++) {
                      client.startHandshake();
                    }
                    receive(client, 1);
                  });
        });

    assertThat(events).containsExactly("error ERR_SSL_TOO_MANY_KEY_UPDATES", "close");
  }

  /** Netty's client can be made to offer a session under another name, which the JDK's cannot. */
  @ParameterizedTest
  @EnumSource
  void resumesASessionOnlyUnderItsName(Engine engine) throws Exception {
    SslContext clients =
        SslContextBuilder.forClient()
            .sslProvider(SslProvider.OPENSSL_REFCNT)
            .endpointIdentificationAlgorithm(null)
            .trustManager(new RecordingTrust())
            .build();
    try {
      run(
          Transport.NIO,
          loop -> {
            Server server = Tls.createServer(engine.serving(showing("wildcard")));
            server.onConnection(socket -> socket.end("bye"));
            server.onConnection(Socket::resume);
            return serving(
                server,
                address ->
                    visit(clients, address, "a.example.test")
                        .thenCompose(none -> visit(clients, address, "a.example.test"))
                        .thenCompose(none -> visit(clients, address, "b.example.test")));
          });
    } finally {
      ReferenceCountUtil.release(clients);
    }

    assertThat(events)
        .containsExactly(
            "a.example.test", "checked", "a.example.test", "b.example.test", "checked");
  }

  @OnEachTransport
  void freesEachConnectionHoweverItEnds(Transport transport) throws IOException {
    TlsOptions own = showing("ec");
    byte[] hello = hello();
    try (java.net.Socket lingering = new java.net.Socket()) {
      run(
          transport,
          loop -> {
            Server server = Tls.createServer(own, socket -> socket.unref().pipeTo(socket)).unref();
            return server
                .listen(ANY_PORT)
                .thenCompose(
                    address ->
                        exchange(address, hello)
                            .thenCompose(none -> exchange(address, Arrays.copyOf(hello, 2000)))
                            .thenCompose(none -> offLoop(() -> talk(dial(address)).close()))
                            .thenCompose(none -> until(() -> server.connections() == 0))
                            .thenCompose(none -> turns(2))
                            .thenRun(() -> events.add("open: " + openConnections(own)))
                            .thenRun(() -> lingering.connect(address)))
                .thenCompose(none -> offLoop(() -> talk(lingering)))
                .thenRun(() -> events.add("open: " + openConnections(own)));
          });
      events.add("open: " + openConnections(own));
    }

    assertThat(events).containsExactly("open: 0", "open: 1", "open: 0");
  }

  @Test
  void withoutTheBindingTheJdkServes() throws Exception {
    ChildJvm child = ChildJvm.run(PrintsEngine.class, entry -> entry.contains("tcnative"));

    assertThat(child.output().strip()).isEqualTo("JDK");
  }

  @ParameterizedTest
  @CsvSource({"RC4, BORINGSSL", "x25519, JDK", "TLS_AES_128_GCM_SHA256, JDK"})
  void theJdkServesWhereItsSettingsForbidWhatBoringSslAllows(
      String disabled, Engine engine, @TempDir Path folder) throws Exception {
    Path settings = folder.resolve("java.security");
    Files.writeString(settings, "jdk.tls.disabledAlgorithms=SSLv3, " + disabled);

    ChildJvm child = ChildJvm.run(PrintsEngine.class, "-Djava.security.properties=" + settings);

    assertThat(child.output().strip()).isEqualTo(engine.name());
  }

  static final class PrintsEngine {
    private PrintsEngine() {}

    public static void main(String[] arguments) {
      System.out.println(engineFor(SERVER, CLIENT));
    }
  }

  private static Engine engineFor(TlsOptions serving, TlsOptions calling) {
    return run(
        Transport.NIO,
        loop -> {
          Resolvers<Engine> engine = Promise.withResolvers();
          Server server = Tls.createServer(serving);
          server.onConnection(
              socket -> {
                engine.resolve(Engine.of(socket));
                socket.pipeTo(socket);
              });
          return serving(
              server,
              address -> {
                Socket client = Tls.connect(address, calling);
                client.end("hello");
                client.resume();
                return client.finished().thenCompose(none -> engine.promise());
              });
        });
  }

  private static TlsOptions withKey(String name) {
    return TlsOptions.defaults().cert(file(name + ".pem"), file(name + ".key"));
  }

  private static int openConnections(TlsOptions options) {
    return requireNonNull(options.boringServer()).openConnections();
  }

  private static java.net.Socket talk(java.net.Socket plain) throws IOException {
    SSLSocket client = secure(plain, "TLSv1.3");
    send(client, "hello");
    assertThat(receive(client, 5)).isEqualTo("hello");
    return plain;
  }

  private static byte[] hello() throws IOException {
    SSLEngine client = Certificates.jdk().createSSLEngine("a.example.test", 443);
    client.setUseClientMode(true);
    ByteBuffer out = ByteBuffer.allocate(64 * KIB);
    client.wrap(ByteBuffer.allocate(0), out);
    return Arrays.copyOf(out.array(), out.position());
  }

  /** Fulfilled once the server has closed the connection. */
  private Promise<Void> visit(SslContext clients, InetSocketAddress address, String name) {
    events.add(name);
    SslHandler codec = clients.newHandler(ByteBufAllocator.DEFAULT, "localhost", 443);
    SSLParameters parameters = codec.engine().getSSLParameters();
    parameters.setServerNames(List.of(new SNIHostName(name)));
    codec.engine().setSSLParameters(parameters);
    ChannelFuture connecting =
        new Bootstrap()
            .group(Loop.current().asNetty())
            .channel(NioSocketChannel.class)
            .handler(codec)
            .connect(address);
    return once(closed -> connecting.channel().closeFuture().addListener(done -> closed.run()));
  }

  /** Accepts any server. A resumed handshake does not ask it. */
  private final class RecordingTrust implements X509TrustManager {
    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) {
      events.add("checked");
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) {
      throw new UnsupportedOperationException();
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
      return new X509Certificate[0];
    }
  }
}
