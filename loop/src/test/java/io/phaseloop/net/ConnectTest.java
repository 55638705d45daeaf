package io.phaseloop.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.AbortController;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.Transport;
import io.phaseloop.WorkerPool;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class ConnectTest extends NetFixture {
  @OnEachTransport
  void refusedConnectFailsTheSocketAndThenItsWrite(Transport transport) throws IOException {
    InetSocketAddress nobody = closedPort();
    Throwable error =
        run(
            transport,
            loop -> {
              Socket socket = observe(Net.connect(nobody));
              socket.write("early", callback());
              assertThat(socket.isConnecting()).isTrue();
              return failureOf(socket.connected());
            });

    assertThat(events)
        .containsExactly("error ECONNREFUSED", "close", "cb ERR_SOCKET_CLOSED_BEFORE_CONNECTION");
    assertThat(error)
        .isInstanceOfSatisfying(
            SystemException.class,
            coded -> {
              assertThat(coded.operation()).isEqualTo("connect");
              assertThat(coded.address()).contains(nobody);
            });
  }

  @Test
  void clientsErrorThatNobodyHandlesEndsTheLoop() throws IOException {
    InetSocketAddress nobody = closedPort();

    assertThatThrownBy(() -> Loop.run(loop -> Net.connect(nobody)))
        .hasMessageContaining("ECONNREFUSED");
  }

  @OnEachTransport
  void writesAndTheEndWaitForTheConnection(Transport transport) throws IOException {
    try (ServerSocket listener = jdkServer()) {
      run(
          transport,
          loop -> {
            Socket socket =
                observe(
                    Net.connect(
                        listener.getLocalPort(),
                        "slow.test",
                        SocketOptions.defaults()
                            .lookup(name -> turns(5).then(none -> List.of(LOOPBACK)))));
            socket.write("one ");
            loop.setImmediate(() -> socket.end("two"));
            return offLoop(
                () -> {
                  try (java.net.Socket theirs = listener.accept()) {
                    assertThat(receiveAll(theirs)).isEqualTo("one two");
                  }
                });
          });
    }
    assertThat(events).startsWith("connect").containsOnlyOnce("finish", "end").endsWith("close");
  }

  @OnEachTransport
  void endWithNoWriteWaitsForTheConnection(Transport transport) {
    List<ByteBuffer> echo =
        run(
            transport,
            loop -> {
              Server server = Net.createServer(socket -> socket.pipeTo(socket));
              return serving(
                  server,
                  address -> {
                    Socket client = Net.connect(address);
                    client.end();
                    return client.toList();
                  });
            });

    assertThat(echo).isEmpty();
  }

  @Test
  void nameIsLookedUpInThePoolWhileTheLoopTurns() throws IOException {
    WorkerPool pool = WorkerPool.builder().lookupThreads(1).build();
    CountDownLatch laneFree = new CountDownLatch(1);
    try (ServerSocket listener = jdkServer()) {
      Loop.builder()
          .pool(pool)
          .runAndGet(
              loop -> {
                pool.lookups().run(laneFree::await);
                Socket byName = Net.connect(listener.getLocalPort(), "localhost");
                Socket byNumber = Net.connect(listener.getLocalPort(), LOOPBACK.getHostAddress());
                return byNumber
                    .connected()
                    .thenCompose(none -> turns(5))
                    .thenCompose(
                        none -> {
                          assertThat(byName.isConnecting()).isTrue();
                          laneFree.countDown();
                          return byName.connected();
                        })
                    .thenRun(
                        () ->
                            assertThat(byName.remoteAddress())
                                .isEqualTo(listener.getLocalSocketAddress()))
                    .andFinally(byName::destroy)
                    .andFinally(byNumber::destroy);
              });
    }
  }

  @Test
  void unknownNameIsEnotfound() {
    // The JDK refuses this name by itself, so no query leaves the machine.
    Throwable error = Loop.runAndGet(loop -> failureOf(Net.connect(80, "[no name]").connected()));

    assertThat(code(error)).isEqualTo("ENOTFOUND");
    assertThat(error).hasMessageContaining("getaddrinfo [no name]:80");
  }

  @OnEachTransport
  void triesEachAddressOfAName(Transport transport) throws IOException {
    try (ServerSocket listener = new ServerSocket(0, 1, ip("127.0.0.1"))) {
      SocketAddress reached =
          run(
              transport,
              loop ->
                  Net.connect(listener.getLocalPort(), "two.test", resolvingTo("::1", "127.0.0.1"))
                      .connected()
                      .then(
                          socket -> {
                            socket.destroy();
                            return socket.remoteAddress();
                          }));

      assertThat(reached).isEqualTo(listener.getLocalSocketAddress());
    }
  }

  @OnEachTransport
  void whenEveryAddressFailsTheErrorNamesAll(Transport transport) throws IOException {
    int port = closedPort().getPort();
    Throwable error =
        run(
            transport,
            loop ->
                failureOf(
                    Net.connect(port, "two.test", resolvingTo("127.0.0.1", "::1")).connected()));

    assertThat(error).hasMessage("ECONNREFUSED: connection refused, connect 127.0.0.1:" + port);
    assertThat(error.getSuppressed())
        .singleElement()
        .asString()
        .contains("[0:0:0:0:0:0:0:1]:" + port);
  }

  @Test
  void familiesTakeTurns() throws IOException {
    assertThat(
            Addresses.interleave(
                List.of(
                    ip("::1"), ip("::2"), ip("::3"), ip("127.0.0.1"), ip("::1"), ip("127.0.0.2"))))
        .containsExactly(ip("::1"), ip("127.0.0.1"), ip("::2"), ip("127.0.0.2"), ip("::3"));
  }

  @OnEachTransport
  @EnabledOnOs(OS.LINUX)
  void silentAddressIsOvertakenByTheNext(Transport transport) throws IOException {
    AtomicLong nanos = new AtomicLong();
    try (SilentPort silent = new SilentPort();
        ServerSocket second = new ServerSocket(silent.address().getPort(), 1, ip("127.0.0.2"))) {
      Loop.builder()
          .transport(transport)
          .clock(nanos::get)
          .runAndGet(
              loop -> {
                Socket socket =
                    Net.connect(
                        second.getLocalPort(), "two.test", resolvingTo("127.0.0.1", "127.0.0.2"));
                return turns(10)
                    .thenCompose(
                        none -> {
                          assertThat(socket.isConnecting()).isTrue();
                          nanos.addAndGet(Duration.ofMillis(250).toNanos());
                          return socket.connected();
                        })
                    .thenRun(
                        () ->
                            assertThat(socket.remoteAddress())
                                .isEqualTo(second.getLocalSocketAddress()))
                    .andFinally(socket::destroy);
              });
    }
  }

  @OnEachTransport
  @EnabledOnOs(OS.LINUX)
  void connectTimesOut(Transport transport) throws IOException {
    try (SilentPort silent = new SilentPort()) {
      run(
          transport,
          loop ->
              failureOf(
                  observe(
                          Net.connect(
                              silent.address(), HALF_OPEN.connectTimeout(Duration.ofMillis(5))))
                      .connected()));
    }
    assertThat(events).containsExactly("error ETIMEDOUT", "close");
  }

  @OnEachTransport
  @EnabledOnOs(OS.LINUX)
  void signalGivesUpAConnect(Transport transport) throws IOException {
    try (SilentPort silent = new SilentPort()) {
      run(
          transport,
          loop -> {
            AbortController controller = new AbortController();
            observe(Net.connect(silent.address())).abortOn(controller.signal());
            return turns(3).thenRun(controller::abort);
          });
    }
    assertThat(events).containsExactly("error ABORT_ERR", "close");
  }

  @OnEachTransport
  @EnabledOnOs(OS.LINUX)
  void unreferencedConnectLetsTheLoopEnd(Transport transport) throws IOException {
    try (SilentPort silent = new SilentPort()) {
      run(
          transport,
          loop -> {
            observe(Net.connect(silent.address(), HALF_OPEN.connectTimeout(Duration.ofHours(1))))
                .unref();
            return turns(3);
          });
    }
    assertThat(events).isEmpty();
  }

  @Test
  void timeLimitCoversTheLookupAndEndsAtTheConnection() throws IOException {
    SocketOptions limited = HALF_OPEN.connectTimeout(Duration.ofMillis(1));
    Throwable error =
        Loop.runAndGet(
            loop ->
                failureOf(
                    Net.connect(
                            1,
                            "stuck.test",
                            limited.lookup(
                                name -> Promise.<List<InetAddress>>withResolvers().promise()))
                        .connected()));
    assertThat(code(error)).isEqualTo("ETIMEDOUT");

    AtomicLong nanos = new AtomicLong();
    Loop.builder()
        .clock(nanos::get)
        .runAndGet(
            loop ->
                withPair(
                    limited,
                    pair -> {
                      nanos.addAndGet(Duration.ofHours(1).toNanos());
                      return turns(3)
                          .thenRun(() -> assertThat(pair.ours().isDestroyed()).isFalse())
                          .andFinally(pair.ours()::destroy);
                    }));
  }

  @OnEachTransport
  void connectsFromAGivenAddress(Transport transport) throws IOException {
    InetSocketAddress from = closedPort();
    runPair(
        transport,
        SocketOptions.defaults().localAddress(from),
        pair -> {
          assertThat(pair.theirs().getRemoteSocketAddress())
              .isEqualTo(from)
              .isEqualTo(pair.ours().localAddress());
          return Promise.resolve();
        });
  }

  private static SocketOptions resolvingTo(String first, String second) {
    return SocketOptions.defaults().lookup(name -> Promise.resolve(List.of(ip(first), ip(second))));
  }

  private static InetAddress ip(String literal) throws IOException {
    return InetAddress.getByName(literal);
  }

  /** A port whose backlog is full, so that Linux answers no further connect. */
  private static final class SilentPort implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 1, ip("127.0.0.1"));
    private final java.net.Socket first = dial(address());
    private final java.net.Socket second = dial(address());

    SilentPort() throws IOException {}

    InetSocketAddress address() {
      return (InetSocketAddress) listener.getLocalSocketAddress();
    }

    @Override
    public void close() throws IOException {
      first.close();
      second.close();
      listener.close();
    }
  }
}
