package io.phaseloop.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchIOException;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.Transport;
import io.phaseloop.WorkerPool;
import io.phaseloop.testing.Loops;
import io.phaseloop.testing.VirtualClock;
import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TlsHandshakeTest extends TlsFixture {
  private static final TlsOptions DEMANDING = SERVER.ca(file("root.pem")).requestCert(true);

  @Test
  void bothSidesKnowWhatWasSettled() {
    Meeting meeting =
        meet(
            SERVER.alpnProtocols("h2", "http/1.1"),
            CLIENT
                .servername("localhost")
                .alpnProtocols("http/1.1", "h2")
                .ciphers("TLS_AES_128_GCM_SHA256"));

    for (Side side : List.of(meeting.server(), meeting.client())) {
      assertThat(side.code()).isEqualTo("fine");
      assertThat(side.session().protocol()).isEqualTo("TLSv1.3");
      assertThat(side.session().cipher()).isEqualTo("TLS_AES_128_GCM_SHA256");
      assertThat(side.session().alpnProtocol()).contains("h2");
      assertThat(side.session().servername()).contains("localhost");
    }
    assertThat(meeting.client().peer()).isEqualTo("CN=ec");
    assertThat(meeting.client().session().isAuthorized()).isTrue();
    assertThat(meeting.server().session().peerCertificates()).isEmpty();
    assertThat(meeting.server().session().isAuthorized()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "expired, localhost, CERT_HAS_EXPIRED",
    "future, localhost, CERT_NOT_YET_VALID",
    "self-signed, localhost, DEPTH_ZERO_SELF_SIGNED_CERT",
    "chained, localhost, UNABLE_TO_VERIFY_LEAF_SIGNATURE",
    "client, localhost, INVALID_PURPOSE",
    "ec, other.test, ERR_TLS_CERT_ALTNAME_INVALID",
    "ec, 127.0.0.2, ERR_TLS_CERT_ALTNAME_INVALID",
    "ec, under_score.test, ERR_TLS_CERT_ALTNAME_INVALID",
    "wildcard, a.b.example.test, ERR_TLS_CERT_ALTNAME_INVALID",
    "wildcard, example.test, ERR_TLS_CERT_ALTNAME_INVALID"
  })
  void clientRefusesABadCertificate(String certificate, String name, String code) {
    Meeting meeting = meet(showing(certificate), CLIENT.servername(name));

    assertThat(meeting.client().code()).isEqualTo(code);
    assertThat(meeting.server().session()).isNull();
  }

  @Test
  void trustingAnExpiredCertificateItselfDoesNotExcuseIt() {
    Meeting meeting = meet(showing("expired"), TlsOptions.defaults().ca(file("expired.pem")));

    assertThat(meeting.client().code()).isEqualTo("CERT_HAS_EXPIRED");
  }

  @Test
  void byDefaultOnlyTheJdksAuthoritiesAreTrusted() {
    TlsOptions withRoot = TlsOptions.defaults().keyStore(file("ec.p12"), "secret");

    assertThat(meet(withRoot, TlsOptions.defaults()).client().code())
        .isEqualTo("SELF_SIGNED_CERT_IN_CHAIN");
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.3", "TLSv1.2"})
  void lenientSidesKnowTheVerdictAlsoWhenTheyResume(String version) {
    TlsOptions lenient = DEMANDING.rejectUnauthorized(false).protocols(version);
    TlsOptions stranger = showing("expired").rejectUnauthorized(false);
    TlsOptions friend = showing("client").ca(file("root.pem")).rejectUnauthorized(false);

    for (Meeting meeting : meet(lenient, stranger, 3)) {
      assertThat(meeting.server().session().authorizationError().map(NetFixture::code))
          .contains("CERT_HAS_EXPIRED");
      assertThat(meeting.client().session().authorizationError().map(NetFixture::code))
          .contains("UNABLE_TO_VERIFY_LEAF_SIGNATURE");
    }
    for (Meeting meeting : meet(lenient, friend, 3)) {
      assertThat(meeting.server().session().authorizationError()).isEmpty();
      assertThat(meeting.client().session().authorizationError()).isEmpty();
    }
    assertThat(meet(lenient, CLIENT).server().session().isAuthorized()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "localhost, CN=ec",
    "SHOP.example.test, CN=shop",
    "shop.example.test., CN=shop",
    "mail.example.test, CN=wildcard",
    "127.0.0.1, CN=ec"
  })
  void serverShowsTheCertificateForTheName(String name, String subject) {
    TlsOptions several =
        SERVER.cert(file("wildcard.pem"), file("ec.key")).cert(file("shop.pem"), file("rsa.key"));

    for (String version : List.of("TLSv1.3", "TLSv1.2")) {
      assertThat(meet(several, CLIENT.servername(name).protocols(version)).client().peer())
          .isEqualTo(subject);
    }
  }

  @Test
  void nameWithTwoKeysServesAClientThatCanUseOnlyOne() {
    TlsOptions both = SERVER.cert(file("rsa.pem"), file("rsa.key"));
    TlsOptions onlyRsa =
        CLIENT.protocols("TLSv1.2").ciphers("TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256");

    assertThat(meet(both, onlyRsa).client().peer()).isEqualTo("CN=rsa");
    assertThat(meet(SERVER, onlyRsa).server().code()).isEqualTo("ERR_SSL_NO_SHARED_CIPHER");
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.3", "TLSv1.2"})
  void serverCanDemandACertificate(String version) {
    TlsOptions calling = CLIENT.protocols(version);
    Side served = meet(DEMANDING, calling.cert(file("client.pem"), file("ec.key"))).server();
    Meeting without = meet(DEMANDING, calling);
    Meeting forged = meet(DEMANDING, calling.cert(file("self-signed.pem"), file("ec.key")));

    assertThat(served.peer()).isEqualTo("CN=client");
    assertThat(served.session().isAuthorized()).isTrue();
    assertThat(without.server().code()).isEqualTo("ERR_SSL_PEER_DID_NOT_RETURN_A_CERTIFICATE");
    assertThat(without.client().error()).isNotNull();
    assertThat(forged.server().code()).isEqualTo("DEPTH_ZERO_SELF_SIGNED_CERT");
  }

  @Test
  void sidesWithNothingInCommonSaySo() {
    Meeting alpn = meet(SERVER.alpnProtocols("h2"), CLIENT.alpnProtocols("imap"));
    Meeting version = meet(SERVER.protocols("TLSv1.3"), CLIENT.protocols("TLSv1.2"));

    assertThat(alpn.server().code()).isEqualTo("ERR_SSL_NO_APPLICATION_PROTOCOL");
    assertThat(alpn.client().code()).isEqualTo("ERR_SSL_TLSV1_ALERT_NO_APPLICATION_PROTOCOL");
    assertThat(version.server().code()).isEqualTo("ERR_SSL_UNSUPPORTED_PROTOCOL");
    assertThat(version.client().code()).isEqualTo("ERR_SSL_TLSV1_ALERT_PROTOCOL_VERSION");
  }

  @OnEachTransport
  void failedHandshakesNeverReachTheListenerOrEndTheLoop(Transport transport) {
    run(
        transport,
        loop -> {
          Server server = recording(SERVER);
          return serving(
              server,
              address ->
                  exchange(address, "GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8))
                      .thenCompose(none -> exchange(address, new byte[0]))
                      .thenCompose(none -> exchange(address, new byte[] {22, 3, 1, 1})));
        });

    assertThat(events).containsExactly("ERR_SSL_WRONG_VERSION_NUMBER", "ECONNRESET", "ECONNRESET");
  }

  @OnEachTransport
  void silentClientIsDroppedAtTheHandshakeTimeout(Transport transport) {
    VirtualClock clock = new VirtualClock();
    Loop.builder()
        .transport(transport)
        .clock(clock)
        .runAndGet(
            loop -> {
              clock.stepWith(loop, Duration.ofSeconds(10));
              return withClient(recording(SERVER), NetFixture::receiveAll);
            });

    assertThat(events).containsExactly("ERR_TLS_HANDSHAKE_TIMEOUT");
  }

  @OnEachTransport
  void renegotiationIsRefused(Transport transport) {
    run(
        transport,
        loop ->
            withTlsClient(
                recording(SERVER),
                "TLSv1.2",
                client -> {
                  client.startHandshake();
                  assertThatIOException()
                      .isThrownBy(
                          () -> {
                            client.startHandshake();
                            receive(client, 1);
                            throw new IOException("ended");
                          });
                }));

    assertThat(events).containsExactly("connection", "ERR_TLS_RENEGOTIATION_DISABLED");
  }

  @OnEachTransport
  void handshakeWaitsForThePoolAndMayBeDestroyedMeanwhile(Transport transport) {
    WorkerPool pool = WorkerPool.builder().cpuThreads(1).build();
    CompletableFuture<Void> release = new CompletableFuture<>();
    Loop.builder()
        .transport(transport)
        .pool(pool)
        .runAndGet(
            loop -> {
              Server server = recording(SERVER);
              return withClient(
                  server,
                  plain -> {
                    SSLSocket client = secure(plain, "TLSv1.3");
                    loop.call(
                            () ->
                                until(() -> server.connections() == 1)
                                    .thenCompose(none -> turns(2)))
                        .join();
                    CompletableFuture<Void> done =
                        loop.call(
                            () -> {
                              pool.cpu().run(release::join);
                              return until(
                                      () ->
                                          pool.cpu().stats().queueLength() > 0
                                              && pool.cpu().stats().busyThreads() > 0)
                                  .thenCompose(none -> turns(20))
                                  .thenRun(server::closeAllConnections)
                                  .thenRun(() -> release.complete(null));
                            });
                    Loops.turn(loop);
                    // The client may still get the server's part of the handshake.
                    var unused = catchIOException(() -> assertThat(receiveAll(client)).isEmpty());
                    done.join();
                  });
            });

    assertThat(events).isEmpty();
  }

  @OnEachTransport
  void endThatArrivesWhileThePoolChecksTheClientLosesNoData(Transport transport) {
    WorkerPool pool = WorkerPool.builder().cpuThreads(1).build();
    CompletableFuture<Void> release = new CompletableFuture<>();
    Loop.builder()
        .transport(transport)
        .pool(pool)
        .runAndGet(
            loop -> {
              TlsOptions asking = SERVER.rejectUnauthorized(false).requestCert(true);
              Server server = Tls.createServer(asking, socket -> observeData(observe(socket)));
              server.onConnectionError((socket, error) -> events.add(code(error)));
              ThrowingConsumer<InetSocketAddress> client =
                  address -> {
                    try (HoldingSocket plain = new HoldingSocket(address)) {
                      send(secure(plain, "TLSv1.3"), "hello");
                      loop.execute(() -> pool.cpu().run(release::join));
                      Loops.turn(loop);
                      plain.sendHeldAndEnd();
                      loop.call(
                              () ->
                                  until(() -> pool.cpu().stats().queueLength() > 0)
                                      .thenCompose(none -> turns(20))
                                      .thenRun(() -> release.complete(null)))
                          .join();
                      receiveAll(plain);
                    }
                  };
              return serving(server, address -> offLoop(() -> client.accept(address)));
            });

    assertThat(events).containsExactly("data hello", "end", "finish", "close");
  }

  /** Sends its first write, the hello, and holds the rest, so that it can arrive in one piece. */
  private static final class HoldingSocket extends java.net.Socket {
    private final ByteArrayOutputStream held = new ByteArrayOutputStream();
    private final OutputStream wire = super.getOutputStream();

    HoldingSocket(InetSocketAddress address) throws IOException {
      super(address.getAddress(), address.getPort());
    }

    @Override
    public OutputStream getOutputStream() {
      return new FilterOutputStream(wire) {
        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
          out.write(bytes, offset, length);
          out = held;
        }
      };
    }

    void sendHeldAndEnd() throws IOException {
      held.writeTo(wire);
      shutdownOutput();
    }
  }

  @Test
  void clusterServesTlsAndFailsToStartOnABadFile() throws Exception {
    try (LoopGroup loops = LoopGroup.start(2)) {
      Cluster cluster =
          Cluster.listen(loops, ANY_PORT, () -> Tls.createServer(SERVER, s -> s.pipeTo(s))).join();
      try (java.net.Socket plain = dial(cluster.address())) {
        SSLSocket client = secure(plain, "TLSv1.3");
        send(client, "hello");
        assertThat(receive(client, 5)).isEqualTo("hello");
      }
      cluster.close().join();

      assertThat(Cluster.listen(loops, ANY_PORT, () -> Tls.createServer(showing("rsa"))))
          .failsWithin(Duration.ofMinutes(1))
          .withThrowableThat()
          .withMessageContaining("does not match");
    }
  }

  @Test
  void misuseThrowsAtTheCall() {
    assertThatIllegalArgumentException().isThrownBy(() -> CLIENT.protocols("TLSv1"));
    assertThatIllegalArgumentException().isThrownBy(() -> CLIENT.alpnProtocols(""));
    assertThatIllegalArgumentException().isThrownBy(() -> CLIENT.servername(" "));
  }

  private Server recording(TlsOptions options) {
    Server server = Tls.createServer(options);
    server.onConnection(socket -> events.add("connection"));
    server.onConnectionError((socket, error) -> events.add(code(error)));
    return server;
  }
}
