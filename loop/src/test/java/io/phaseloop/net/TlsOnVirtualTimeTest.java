package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.TestLoop;
import io.phaseloop.Transport;
import java.time.Duration;

class TlsOnVirtualTimeTest extends TlsFixture {
  private static final SocketOptions HURRIED =
      SocketOptions.defaults().tls(CLIENT).connectTimeout(Duration.ofSeconds(5));

  private static TestLoop create(Transport transport) {
    return TestLoop.create(Loop.builder().transport(transport)).patience(Duration.ofMinutes(1));
  }

  @OnEachTransportAndVersion
  void handshakeAndEchoTakeNoTime(Transport transport, String version) {
    try (TestLoop test = create(transport)) {
      Server server = Tls.createServer(SERVER.protocols(version), socket -> socket.pipeTo(socket));
      Socket client = Net.connect(test.await(server.listen(ANY_PORT)), HURRIED);
      client.onData(chunk -> events.add(text(chunk) + " at " + test.elapsed()));
      client.setTimeout(Duration.ofMinutes(2));
      client.onTimeout(() -> events.add("idle at " + test.elapsed()));
      test.loop().setTimeout(() -> client.write("echo"), Duration.ofMinutes(1));

      test.advance(Duration.ofHours(1));

      assertThat(events).containsExactly("echo at PT1M", "idle at PT3M");
    }
  }

  @OnEachTransport
  void connectTimeoutCoversTheHandshake(Transport transport) {
    try (TestLoop test = create(transport)) {
      Server silent = Net.createServer();
      silent.onConnection(Socket::resume);
      Socket client = Net.connect(test.await(silent.listen(ANY_PORT)), HURRIED);

      Throwable error = test.await(failureOf(client.connected()));

      assertThat(code(error) + " at " + test.elapsed()).isEqualTo("ETIMEDOUT at PT5S");
    }
  }
}
