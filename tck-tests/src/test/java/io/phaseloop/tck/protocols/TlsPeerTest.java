package io.phaseloop.tck.protocols;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.pkitesting.X509Bundle;
import io.netty.resolver.NoopAddressResolverGroup;
import io.phaseloop.Promise;
import io.phaseloop.net.Socket;
import io.phaseloop.net.Tls;
import io.phaseloop.net.TlsOptions;
import io.phaseloop.reactor.LoopNetty;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.tcp.TcpClient;
import reactor.netty.tcp.TcpServer;

/** Our TLS against Reactor Netty's, with a certificate on each side. */
class TlsPeerTest extends ProtocolSuite {
  private static final byte[] MESSAGE = randomBytes(300_000);

  private static X509Bundle certificate;
  private static TlsOptions ours;

  @BeforeAll
  static void makeCertificate() throws Exception {
    certificate = selfSigned();
    ours =
        TlsOptions.defaults()
            .certPem(certificate.getCertificatePEM(), certificate.getPrivateKeyPEM())
            .caPem(certificate.getCertificatePEM())
            .requestCert(true);
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.3", "TLSv1.2"})
  void ourServerAnswersItsClient(String version) throws Exception {
    InetSocketAddress address =
        server
            .loops
            .next()
            .call(() -> Tls.createServer(ours, this::greet).listen(0, LOOPBACK))
            .join();
    SslContext theirs =
        trusting(
            SslContextBuilder.forClient().keyManager(certificate.toKeyManagerFactory()), version);

    Connection connection =
        TcpClient.newConnection()
            .runOn(LoopNetty.resources(client.loops))
            .resolver(NoopAddressResolverGroup.INSTANCE)
            .remoteAddress(() -> address)
            .secure(spec -> spec.sslContext(theirs))
            .connectNow(PATIENCE);

    assertThat(
            connection
                .inbound()
                .receive()
                .aggregate()
                .asByteArray()
                .doOnNext(client::note)
                .block(PATIENCE))
        .isEqualTo(MESSAGE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.3", "TLSv1.2"})
  void ourClientTalksToItsServer(String version) throws Exception {
    SslContext theirs =
        trusting(
            SslContextBuilder.forServer(certificate.toKeyManagerFactory())
                .clientAuth(ClientAuth.REQUIRE),
            version);
    DisposableServer echo =
        TcpServer.create()
            .runOn(LoopNetty.resources(server.loops))
            .host(LOOPBACK)
            .secure(spec -> spec.sslContext(theirs))
            .handle((in, out) -> out.send(in.receive().retain().doOnNext(server::note)))
            .bindNow(PATIENCE);
    ByteArrayOutputStream echoed = new ByteArrayOutputStream();

    client
        .loops
        .next()
        .call(
            () -> {
              Socket socket = Tls.connect(echo.port(), LOOPBACK, ours);
              socket.write(ByteBuffer.wrap(MESSAGE));
              socket.onData(
                  chunk -> {
                    client.note(chunk);
                    echoed.writeBytes(ByteBufUtil.getBytes(Unpooled.wrappedBuffer(chunk)));
                    if (echoed.size() == MESSAGE.length) {
                      socket.end();
                    }
                  });
              return socket.finished();
            })
        .join();

    assertThat(echoed.toByteArray()).isEqualTo(MESSAGE);
  }

  private Promise<Void> greet(Socket socket) {
    server.note(socket);
    socket.resume();
    socket.end(ByteBuffer.wrap(MESSAGE));
    return socket.finished();
  }

  private static SslContext trusting(SslContextBuilder builder, String version) throws Exception {
    return builder.trustManager(certificate.getCertificate()).protocols(version).build();
  }
}
