package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.testing.Loops;
import io.phaseloop.testing.VirtualClock;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What a plain socket promises holds under TLS. */
class TlsFlowTest extends TlsFixture {
  @OnEachTransportAndVersion
  void echoesMoreThanItsBuffersAndCountsPlainText(Transport transport, String version) {
    byte[] sent = random(2 * MIB);
    runTlsPair(
        transport,
        version,
        pair -> {
          Socket socket = pair.ours();
          var in = pair.theirs().getInputStream();
          return Promise.all(
                  List.of(
                      socket.pipeTo(socket),
                      offLoop(() -> pair.theirs().getOutputStream().write(sent)),
                      offLoop(
                          () -> {
                            assertSameBytes(in.readNBytes(sent.length), sent);
                            pair.theirs().shutdownOutput();
                          })))
              .thenRun(
                  () -> {
                    assertThat(socket.bytesRead()).isEqualTo(sent.length);
                    assertThat(socket.bytesWritten()).isEqualTo(sent.length);
                  });
        });
  }

  @OnEachTransportAndVersion
  void servesAClientWhoseBytesComeOneAtATime(Transport transport, String version) {
    run(
        transport,
        loop -> {
          Server server = Tls.createServer(SERVER, socket -> socket.pipeTo(socket));
          return serving(
              server,
              address ->
                  offLoop(
                      () -> {
                        try (java.net.Socket plain = new Dripping(loop)) {
                          plain.setTcpNoDelay(true);
                          plain.connect(address);
                          SSLSocket client = secure(plain, version);
                          send(client, "hello");
                          assertThat(receive(client, 5)).isEqualTo("hello");
                        }
                      }));
        });
  }

  @OnEachTransportAndVersion
  void replyThatFillsTheKernelAfterThePeersEndGoesOn(Transport transport, String version) {
    byte[] reply = random(FLOOD);
    run(
        transport,
        loop ->
            withTlsPair(
                SocketOptions.defaults().allowHalfOpen(true),
                version,
                pair -> {
                  Socket socket = pair.ours();
                  var in = pair.theirs().getInputStream();
                  socket.resume();
                  return offLoop(pair.theirs()::shutdownOutput)
                      .thenCompose(none -> socket.readableEnded())
                      .thenRun(() -> socket.end(ByteBuffer.wrap(reply)))
                      .thenCompose(none -> turns(2000))
                      .thenCompose(
                          none -> offLoop(() -> assertSameBytes(in.readAllBytes(), reply)));
                }));
  }

  @OnEachTransportAndVersion
  void repliesAfterThePeersEnd(Transport transport, String version) {
    byte[] reply = random(MIB);
    run(
        transport,
        loop -> {
          Server server = Net.createServer(HALF_OPEN.tls(SERVER));
          server.onConnection(
              socket -> {
                observeData(observe(socket));
                socket.onEnd(() -> loop.setImmediate(() -> socket.end(ByteBuffer.wrap(reply))));
              });
          return withTlsClient(
              server,
              version,
              client -> {
                send(client, "hello");
                client.shutdownOutput();
                assertSameBytes(client.getInputStream().readAllBytes(), reply);
              });
        });

    assertThat(events).containsExactly("data hello", "end", "finish", "close");
  }

  @OnEachTransportAndVersion
  void writesAndTheEndWaitForTheHandshake(Transport transport, String version) {
    run(
        transport,
        loop -> {
          Server server = Tls.createServer(SERVER, socket -> socket.pipeTo(socket));
          return serving(
              server,
              address -> {
                Socket client = observe(Tls.connect(address, CLIENT.protocols(version)));
                client.onConnect(() -> events.add(client.tls().orElseThrow().protocol()));
                observeData(client);
                client.end("hello");
                return client.finished();
              });
        });

    assertThat(events).containsOnlyOnce("finish").endsWith("close");
    events.remove("finish");
    assertThat(events).containsExactly("connect", version, "data hello", "end", "close");
  }

  @OnEachTransportAndVersion
  void streamCutWithoutCloseNotifyJustEnds(Transport transport, String version) {
    runClient(
        transport,
        SERVING,
        socket -> observeData(observe(socket)),
        plain -> {
          send(secure(plain, version), "hello");
          plain.getOutputStream().write(new byte[] {23, 3, 3, 0, 50, 1});
          plain.shutdownOutput();
          plain.getInputStream().readAllBytes();
        });

    assertThat(events).containsExactly("data hello", "end", "finish", "close");
  }

  @OnEachTransportAndVersion
  void damagedRecordFailsTheSocket(Transport transport, String version) {
    runClient(
        transport,
        SERVING,
        socket -> observeData(observe(socket)),
        plain -> {
          send(secure(plain, version), "hello");
          byte[] record = ByteBuffer.allocate(55).put(new byte[] {23, 3, 3, 0, 50}).array();
          plain.getOutputStream().write(record);
          plain.getInputStream().readAllBytes();
        });

    assertThat(events)
        .containsExactly(
            "data hello", "error ERR_SSL_DECRYPTION_FAILED_OR_BAD_RECORD_MAC", "close");
  }

  @OnEachTransportAndVersion
  void resetIsAnError(Transport transport, String version) {
    runClient(
        transport,
        SERVING,
        socket -> observe(socket).write("!"),
        plain -> {
          receive(secure(plain, version), 1);
          reset(plain);
        });

    assertThat(events).containsExactly("error ECONNRESET", "close");
  }

  @OnEachTransportAndVersion
  void dataOfAPeerThatHasClosedStaysToBeRead(Transport transport, String version) {
    runTlsPair(
        transport,
        version,
        pair ->
            offLoop(
                    () -> {
                      send(pair.theirs(), "bye");
                      pair.theirs().shutdownOutput();
                      pair.theirs().close();
                    })
                .thenCompose(none -> turns(20))
                .thenCompose(
                    none -> {
                      observeData(observe(pair.ours()));
                      return pair.ours().finished();
                    }));

    assertThat(events).containsExactly("data bye", "end", "finish", "close");
  }

  @OnEachTransport
  void fullBuffersHoldBackBothDirections(Transport transport) {
    runTlsPair(
        transport,
        "TLSv1.3",
        pair -> {
          Socket socket = pair.ours();
          Promise<Void> sent =
              offLoop(() -> pair.theirs().getOutputStream().write(new byte[FLOOD]));
          socket.write(ByteBuffer.allocate(FLOOD), callback());
          return until(() -> socket.bytesRead() >= 64 * KIB)
              .thenCompose(none -> turns(200))
              .thenCompose(
                  none -> {
                    assertThat(socket.bytesRead()).isLessThan(150 * KIB);
                    assertThat(socket.bytesWritten()).isLessThan(FLOOD);
                    events.add("both read");
                    socket.resume();
                    return offLoop(() -> pair.theirs().getInputStream().skipNBytes(FLOOD));
                  })
              .thenCompose(none -> sent)
              .thenCompose(none -> until(() -> socket.bytesRead() == FLOOD))
              .thenRun(socket::destroy);
        });

    assertThat(events).containsExactly("both read", "cb");
  }

  @OnEachTransport
  void keyUpdatesAreAnsweredButDoNotPileUp(Transport transport) {
    runTlsPair(
        transport,
        "TLSv1.3",
        pair -> {
          Socket socket = observe(pair.ours());
          observeData(socket);
          return offLoop(
                  () -> {
                    updateKeys(pair);
                    send(pair.theirs(), "fine");
                  })
              .thenCompose(none -> until(() -> socket.bytesRead() > 0))
              .thenCompose(
                  none -> {
                    socket.write(ByteBuffer.allocate(FLOOD));
                    return failureOf(
                        Promise.whileTrue(
                            socket::isWritable, () -> offLoop(() -> updateKeys(pair))));
                  });
        });

    assertThat(events).containsExactly("data fine", "error ERR_SSL_TOO_MANY_KEY_UPDATES", "close");
  }

  @OnEachTransport
  void smallWritesLeaveAsOneRecord(Transport transport) {
    runTlsPair(
        transport,
        "TLSv1.2",
        pair -> {
          List<Integer> sizes = Wiretap.on(pair.ours());
          for (int i = 0; i < 100; i++) {
            pair.ours().write("x");
          }
          return offLoop(() -> receive(pair.theirs(), 100))
              .thenRun(() -> assertThat(sizes).containsExactly(100 + 29))
              .thenRun(pair.ours()::destroy);
        });
  }

  @OnEachTransport
  void silenceGivesATimeout(Transport transport) {
    VirtualClock clock = new VirtualClock();
    Loop.builder()
        .transport(transport)
        .clock(clock)
        .runAndGet(
            loop ->
                withTlsPair(
                    SocketOptions.defaults(),
                    "TLSv1.3",
                    pair -> {
                      Socket socket = observe(pair.ours()).setTimeout(Duration.ofMinutes(5));
                      clock.stepWith(loop, Duration.ofMinutes(1));
                      return once(socket::onTimeout).thenRun(socket::destroy);
                    }));

    assertThat(events).containsExactly("timeout", "close");
  }

  @OnEachTransport
  void unreferencedSocketLetsTheLoopEndInTheMiddleOfItsHandshake(Transport transport)
      throws IOException {
    try (var silent = jdkServer()) {
      run(
          transport,
          loop -> {
            Socket socket = observe(Tls.connect(silent.getLocalSocketAddress(), CLIENT));
            return offLoop(() -> events.add("record " + silent.accept().getInputStream().read()))
                .thenRun(socket::unref);
          });
    }

    assertThat(events).containsExactly("record 22");
  }

  @OnEachTransport
  @DisabledOnOs(OS.WINDOWS)
  void worksOverAUnixSocket(Transport transport, @TempDir Path folder) {
    run(
        transport,
        loop -> {
          Server server = Tls.createServer(SERVER);
          server.onConnection(socket -> socket.end("hello"));
          return server
              .listen(UnixDomainSocketAddress.of(folder.resolve("s")))
              .thenCompose(
                  address -> {
                    Socket client = Tls.connect(address, CLIENT);
                    observeData(client);
                    return client.finished();
                  })
              .finallyCompose(server::close);
        });

    assertThat(events).containsExactly("data hello");
  }

  private static void updateKeys(Pair pair) throws IOException {
    for (int i = 0; i < 110; i++) {
      ((SSLSocket) pair.theirs()).startHandshake();
    }
  }

  /** Lets the loop poll after each byte that it sends. */
  private static final class Dripping extends java.net.Socket {
    private final Loop loop;

    Dripping(Loop loop) {
      this.loop = loop;
    }

    @Override
    public OutputStream getOutputStream() throws IOException {
      OutputStream whole = super.getOutputStream();
      return new FilterOutputStream(whole) {
        @Override
        public void write(int value) throws IOException {
          whole.write(value);
          Loops.turn(loop);
        }
      };
    }
  }
}
