package io.phaseloop.net;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.Transport;
import io.phaseloop.testing.Certificates;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.params.provider.Arguments;

/** Runs our TLS against the JDK's sockets, and against itself. */
abstract class TlsFixture extends NetFixture {
  static final TlsOptions SERVER = showing("ec");
  static final SocketOptions SERVING = SocketOptions.defaults().tls(SERVER);
  static final TlsOptions CLIENT = TlsOptions.defaults().ca(file("root.pem"));

  static Stream<Arguments> transportsAndVersions() {
    return transports().stream()
        .flatMap(each -> Stream.of(Arguments.of(each, "TLSv1.3"), Arguments.of(each, "TLSv1.2")));
  }

  static Path file(String name) {
    return Certificates.file(name);
  }

  /** With one of the certificates of the EC key. */
  static TlsOptions showing(String certificate) {
    return TlsOptions.defaults().cert(file(certificate + ".pem"), file("ec.key"));
  }

  /** Makes a connected socket the JDK's TLS client. Closing that leaves the plain socket open. */
  static SSLSocket secure(java.net.Socket plain, String version) throws IOException {
    SSLSocket client =
        (SSLSocket)
            Certificates.jdk()
                .getSocketFactory()
                .createSocket(plain, "localhost", plain.getPort(), false);
    client.setEnabledProtocols(new String[] {version});
    return client;
  }

  /** Our client and the JDK's server side, once they have shaken hands. */
  static Promise<Void> withTlsPair(
      SocketOptions options, String version, ThrowingFunction<Pair, Promise<?>> scenario)
      throws IOException {
    ServerSocket listener =
        Certificates.jdk().getServerSocketFactory().createServerSocket(0, 1, LOOPBACK);
    Socket ours =
        Net.connect(listener.getLocalSocketAddress(), options.tls(CLIENT.protocols(version)));
    SSLSocket[] theirs = new SSLSocket[1];
    return offLoop(
            () -> {
              try (listener) {
                theirs[0] = (SSLSocket) listener.accept();
                theirs[0].startHandshake();
              }
            })
        .thenCompose(none -> ours.connected())
        .thenCompose(none -> scenario.apply(new Pair(ours, theirs[0])).thenRun(() -> {}))
        .andFinally(() -> theirs[0].close());
  }

  static void runTlsPair(
      Transport transport, String version, ThrowingFunction<Pair, Promise<?>> scenario) {
    run(transport, loop -> withTlsPair(SocketOptions.defaults(), version, scenario));
  }

  static Promise<Void> withTlsClient(
      Server server, String version, ThrowingConsumer<SSLSocket> client) {
    return withClient(server, plain -> client.accept(secure(plain, version)));
  }

  /** How one side's connection went: its session if the handshake was done, and its error. */
  record Side(TlsSession session, Throwable error) {
    String code() {
      return error == null ? "fine" : NetFixture.code(error);
    }

    String peer() {
      return session.peerCertificates().get(0).getSubjectX500Principal().getName();
    }
  }

  record Meeting(Side server, Side client) {}

  /** Our client connects to our server, which ends at once. */
  static Meeting meet(TlsOptions serving, TlsOptions calling) {
    return meet(serving, calling, 1).get(0);
  }

  /** Likewise, several times in a row on one port. */
  static List<Meeting> meet(TlsOptions serving, TlsOptions calling, int times) {
    List<Meeting> meetings = new ArrayList<>();
    run(
        Transport.NIO,
        loop -> {
          Server server = Tls.createServer(serving);
          return server
              .listen(ANY_PORT)
              .thenCompose(
                  address ->
                      Promise.whileTrue(
                          () -> meetings.size() < times,
                          () -> meetOnce(server, calling).thenAccept(meetings::add)))
              .thenCompose(none -> server.close());
        });
    return meetings;
  }

  private static Promise<Meeting> meetOnce(Server server, TlsOptions calling) {
    Resolvers<Side> served = Promise.withResolvers();
    server.onConnectionError((socket, error) -> served.resolve(new Side(null, error)));
    server.onConnection(socket -> outcomeOf(socket).thenAccept(served::resolve));
    Socket client = Tls.connect(requireNonNull(server.address()), calling);
    Promise<Side> called = failureOf(client.finished()).then(error -> side(client, error));
    client.resume();
    return called.thenCompose(ours -> served.promise().then(theirs -> new Meeting(theirs, ours)));
  }

  private static Promise<Side> outcomeOf(Socket socket) {
    socket.end();
    socket.resume();
    return failureOf(socket.finished()).then(error -> side(socket, error));
  }

  private static Side side(Socket socket, Throwable error) {
    return new Side(socket.tls().orElse(null), error);
  }
}
