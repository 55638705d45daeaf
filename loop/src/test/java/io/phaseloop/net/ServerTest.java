package io.phaseloop.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.phaseloop.AsyncLocal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ServerTest extends NetFixture {
  @OnEachTransport
  void closeRefusesNewConnectionsAndWaitsForOpenOnes(Transport transport) {
    run(
        transport,
        loop -> {
          Server server =
              Net.createServer(
                  socket -> {
                    socket.onClose(() -> events.add("socket close"));
                    return socket.pipeTo(socket);
                  });
          server.onClose(() -> events.add("server close"));
          Promise<Void> accepted = once(done -> server.onConnection(socket -> done.run()));
          return server
              .listen(ANY_PORT)
              .thenCompose(
                  address -> {
                    java.net.Socket open = dial(address);
                    return accepted.thenCompose(
                        none -> {
                          Promise<Void> closed =
                              server.close().thenRun(() -> events.add("promise"));
                          assertThat(server.isListening()).isFalse();
                          assertThat(server.address()).isNull();
                          return turns(5)
                              .thenCompose(
                                  turned ->
                                      offLoop(
                                          () -> {
                                            assertThatThrownBy(() -> dial(address))
                                                .isInstanceOf(ConnectException.class);
                                            send(open, "still");
                                            assertThat(receive(open, 5)).isEqualTo("still");
                                          }))
                              .thenRun(() -> events.add("client leaves"))
                              .thenRun(open::close)
                              .thenCompose(left -> closed);
                        });
                  })
              .thenCompose(none -> once(loop::setImmediate))
              .thenCompose(none -> turns(2))
              .thenCompose(none -> failureOf(server.close()))
              .thenAccept(error -> events.add(code(error)));
        });

    assertThat(events)
        .containsExactly(
            "client leaves", "server close", "promise", "socket close", "ERR_SERVER_NOT_RUNNING");
  }

  @OnEachTransport
  void portIsFreeOnceCloseHasSettled(Transport transport) {
    run(
        transport,
        loop -> {
          Server server = Net.createServer(socket -> socket.pipeTo(socket));
          return serving(
              server,
              address ->
                  exchange(address, random(1))
                      .thenCompose(echo -> server.close())
                      .thenCompose(none -> server.listen(address))
                      .thenCompose(again -> server.close())
                      .thenCompose(none -> server.listen(address))
                      .thenCompose(again -> exchange(again, random(9)))
                      .thenAccept(echo -> assertSameBytes(echo, random(9))));
        });
  }

  @OnEachTransport
  void portInUseFailsThePromiseAndTheServerMayTryAgain(Transport transport) throws IOException {
    try (ServerSocket other = jdkServer()) {
      run(
          transport,
          loop -> {
            Server server = Net.createServer();
            server.onClose(() -> events.add("close"));
            return failureOf(server.listen((InetSocketAddress) other.getLocalSocketAddress()))
                .thenCompose(
                    error -> {
                      assertThat(error)
                          .hasMessageMatching(
                              "EADDRINUSE: address already in use, listen .+:"
                                  + other.getLocalPort());
                      assertThat(server.isListening()).isFalse();
                      return turns(3);
                    })
                .thenCompose(none -> server.listen(ANY_PORT))
                .thenAccept(
                    address -> {
                      assertThat(server.address()).isEqualTo(address);
                      assertThat(server.unref().hasRef()).isFalse();
                    });
          });
    }
    assertThat(events).isEmpty();
  }

  @OnEachTransport
  void listensOnAName(Transport transport) {
    InetSocketAddress address =
        run(
            transport,
            loop -> {
              Server server = Net.createServer();
              return server.listen(0, "localhost").finallyCompose(server::close);
            });

    assertThat(address.getAddress().isLoopbackAddress()).isTrue();
    assertThat(address.getPort()).isPositive();
  }

  @Test
  void closeDuringTheLookupCancelsListen() {
    Throwable error =
        Loop.runAndGet(
            loop -> {
              Server server = Net.createServer();
              Promise<Throwable> listening = failureOf(server.listen(0, "localhost"));
              return server.close().thenCompose(none -> listening);
            });

    assertThat(code(error)).isEqualTo("ECANCELED");
  }

  @OnEachTransport
  void eachConnectionIsACallbackOfItsOwn(Transport transport) {
    run(
        transport,
        loop -> {
          Server server = Net.createServer();
          server.onConnection(
              socket -> {
                events.add(loop.phase().name());
                loop.nextTick(() -> events.add("tick"));
              });
          return serving(
              server,
              address -> {
                dial(address).close();
                dial(address).close();
                return until(() -> events.size() == 4);
              });
        });

    assertThat(events).containsExactly("POLL", "tick", "POLL", "tick");
  }

  @OnEachTransport
  void dropsConnectionsOverTheLimitUntilOneLeaves(Transport transport) {
    List<SocketAddress> dropped = new ArrayList<>();
    List<SocketAddress> refused = new ArrayList<>();
    run(
        transport,
        loop -> {
          Server server =
              Net.createServer(socket -> socket.pipeTo(socket)).setMaxConnections(1).setBacklog(8);
          server.onDrop(dropped::add);
          return serving(
              server,
              address ->
                  offLoop(
                          () -> {
                            try (java.net.Socket first = dial(address)) {
                              send(first, "1");
                              assertThat(receive(first, 1)).isEqualTo("1");
                              try (java.net.Socket second = dial(address)) {
                                refused.add(second.getLocalSocketAddress());
                                assertThat(receiveAll(second)).isEmpty();
                              }
                            }
                          })
                      .thenCompose(none -> until(() -> server.connections() == 0))
                      .thenCompose(none -> exchange(address, random(3)))
                      .thenAccept(echo -> assertSameBytes(echo, random(3))));
        });

    assertThat(dropped).hasSize(1).isEqualTo(refused);
  }

  @OnEachTransport
  void closeAllConnectionsCutsThem(Transport transport) {
    run(
        transport,
        loop -> {
          Server server = Net.createServer(socket -> socket.pipeTo(socket));
          server.onConnection(socket -> loop.setImmediate(server::closeAllConnections));
          return withClient(server, client -> assertThat(receiveAll(client)).isEmpty());
        });
  }

  @OnEachTransport
  void knowsAddressesAndByteCountsAlsoAfterTheClose(Transport transport) {
    List<Socket> accepted = new ArrayList<>();
    List<SocketAddress> clientSide = new ArrayList<>();
    run(
        transport,
        loop ->
            withClient(
                Net.createServer(
                    socket -> {
                      accepted.add(socket);
                      socket.end("€uro");
                      return socket.toList();
                    }),
                client -> {
                  clientSide.add(client.getLocalSocketAddress());
                  clientSide.add(client.getRemoteSocketAddress());
                  send(client, "abc");
                  assertThat(receiveAll(client)).isEqualTo("€uro");
                }));

    Socket socket = accepted.get(0);
    assertThat(List.of(socket.remoteAddress(), socket.localAddress())).isEqualTo(clientSide);
    assertThat(List.of(socket.bytesRead(), socket.bytesWritten())).containsExactly(3L, 6L);
  }

  @OnEachTransport
  void servesOverIpv6(Transport transport) throws IOException {
    assumeTrue(NetworkInterface.getByInetAddress(InetAddress.getAllByName("::1")[0]) != null);
    run(
        transport,
        loop -> {
          Server server = Net.createServer(socket -> socket.pipeTo(socket));
          return server
              .listen(0, "::1")
              .thenCompose(
                  address -> {
                    Socket client = Net.connect(address.getPort(), "[::1]");
                    client.end("ours");
                    return client
                        .toList()
                        .thenAccept(
                            echo -> assertThat(join(echo)).asString(UTF_8).isEqualTo("ours"))
                        .thenCompose(none -> exchange(address, random(5)));
                  })
              .thenAccept(echo -> assertSameBytes(echo, random(5)))
              .finallyCompose(server::close);
        });
  }

  @Test
  void listenersSeeTheAsyncLocalsOfTheMomentWhenTheyWereAdded() {
    AsyncLocal<String> local = new AsyncLocal<>();
    Loop.runAndGet(
        loop -> {
          Server server = Net.createServer();
          local.run("server", () -> server.onConnection(socket -> events.add(local.get())));
          return serving(
              server,
              address -> {
                Socket client = Net.connect(address);
                local.run("client", () -> client.onConnect(() -> events.add(local.get())));
                client.end();
                return client.finished();
              });
        });

    assertThat(events).containsExactlyInAnyOrder("server", "client");
  }

  @Test
  void misuseThrowsAtTheCall() {
    assertThatThrownBy(Net::createServer).hasMessageContaining("Net.createServer needs a loop");
    assertThatThrownBy(() -> Net.connect(1, "127.0.0.1"))
        .hasMessageContaining("Net.connect needs a loop");
    assertThatThrownBy(() -> Net.connect(65_536, "127.0.0.1"))
        .hasMessageContaining("0 to 65535, not 65536");
    assertThatThrownBy(() -> Net.connect(1, " ")).hasMessageContaining("host must be");
    assertThatThrownBy(() -> HALF_OPEN.connectTimeout(Duration.ofSeconds(-1)))
        .hasMessageContaining("connectTimeout must not be negative");
    assertThatThrownBy(() -> HALF_OPEN.keepAlive(Duration.ofDays(1)))
        .hasMessageContaining("at most 32767 seconds");
    Loop.run(
        loop -> {
          Server server = Net.createServer().unref();
          server.listen(ANY_PORT);
          assertThatThrownBy(() -> server.listen(ANY_PORT))
              .hasMessageContaining("listen was called twice");
          assertThatThrownBy(() -> server.setMaxConnections(-1))
              .hasMessageContaining("must not be negative");
          offLoop(
              () ->
                  assertThatThrownBy(server::close)
                      .hasMessageContaining("Server.close must be called on thread"));
        });
  }
}
