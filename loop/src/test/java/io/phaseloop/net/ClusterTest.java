package io.phaseloop.net;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Promise;
import io.phaseloop.Transport;
import io.phaseloop.http.Http;
import io.phaseloop.testing.EachTransport;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ClusterTest extends NetFixture {
  private final Map<String, Server> servers = new ConcurrentHashMap<>();
  private final List<java.net.Socket> clients = new ArrayList<>();
  private final CountDownLatch release = new CountDownLatch(1);
  private LoopGroup loops;

  @AfterEach
  void closeEverything() throws Exception {
    release.countDown();
    for (java.net.Socket client : clients) {
      client.close();
    }
    loops.close();
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().equals("c-1-cluster")) {
        thread.join();
      }
    }
  }

  @EachTransport
  void spreadsConnectionsOverAServerForEachLoop(Transport transport) throws Exception {
    Cluster cluster = start(transport);

    assertThat(servers).containsOnlyKeys("c-1", "c-2", "c-3");
    assertThat(cluster.address().getAddress()).isEqualTo(LOOPBACK);
    assertThat(spread(cluster, 12)).isEqualTo(Map.of("c-1", 4L, "c-2", 4L, "c-3", 4L));
    Server second = servers.get("c-2");
    assertThat(loop(2).call(() -> Promise.resolve(second.connections())).join()).isEqualTo(4);
    assertThat(second.address()).isEqualTo(cluster.address());
  }

  @EachTransport
  void closeWaitsForEveryConnectionAndFreesThePort(Transport transport) throws Exception {
    Cluster cluster = start(transport);
    spread(cluster, 3);
    CompletableFuture<Void> firstClosed = new CompletableFuture<>();
    loop(1).execute(() -> servers.get("c-1").onClose(() -> firstClosed.complete(null)));

    CompletableFuture<Void> closed = cluster.close();
    clients.get(0).close();
    clients.get(1).close();
    firstClosed.join();
    send(clients.get(2), "still here");
    assertThat(receive(clients.get(2), 10)).isEqualTo("still here");
    assertThat(closed).isNotDone();
    clients.get(2).close();
    closed.join();

    assertFree(cluster.address());
    assertThat(cluster.close()).isCompleted();
    assertThat(loops.loops()).noneMatch(Loop::isClosed);
  }

  @EachTransport
  void closeAllConnectionsEndsTheWait(Transport transport) throws Exception {
    Cluster cluster = start(transport);
    spread(cluster, 3);

    CompletableFuture<Void> closed = cluster.close();
    cluster.closeAllConnections();
    closed.join();

    for (java.net.Socket client : clients) {
      assertThat(receiveAll(client)).isEmpty();
    }
  }

  @EachTransport
  void theOthersServeWhenALoopOrAServerHasClosed(Transport transport) throws Exception {
    Cluster cluster = start(transport);

    loop(1).close();
    assertThat(spread(cluster, 4)).isEqualTo(Map.of("c-2", 2L, "c-3", 2L));
    CompletableFuture<Void> second = loop(2).call(servers.get("c-2")::close);
    loop(2).call(Promise::resolve).join();
    assertThat(spread(cluster, 2)).isEqualTo(Map.of("c-3", 2L));

    cluster.closeAllConnections();
    cluster.close().join();
    second.join();
  }

  @EachTransport
  void aConnectionOnItsWayToALoopThatClosesGoesToAnother(Transport transport) throws Exception {
    Cluster cluster = start(transport);
    loop(1).execute(this::closeOnRelease);
    java.net.Socket waiting = connect(cluster);
    // Connections are dealt in order, so the first one is in the blocked loop's queue by now.
    assertThat(receive(connect(cluster), 3)).isEqualTo("c-2");

    release.countDown();

    assertThat(receive(waiting, 3)).isEqualTo("c-3");
  }

  @EachTransport
  void aConnectionWithNoLoopLeftIsClosedAndSoIsTheCluster(Transport transport) throws Exception {
    Cluster cluster = start(transport);
    loop(1).execute(this::closeOnRelease);
    java.net.Socket waiting = connect(cluster);
    assertThat(receive(connect(cluster), 3)).isEqualTo("c-2");
    loop(2).close();
    loop(3).close();

    release.countDown();

    assertThat(receiveAll(waiting)).isEmpty();
    closeEverything();
    assertFree(cluster.address());
  }

  @EachTransport
  void aTakenPortFailsBeforeAnyFactoryRuns(Transport transport) throws Exception {
    group(transport);
    try (ServerSocket other = jdkServer()) {
      var taken = (InetSocketAddress) other.getLocalSocketAddress();

      assertThatThrownBy(Cluster.listen(loops, taken, this::greeter)::join)
          .satisfies(error -> assertThat(code(error.getCause())).isEqualTo("EADDRINUSE"));
    }
    assertThat(servers).isEmpty();
  }

  @EachTransport
  void aFactoryThatThrowsClosesTheRest(Transport transport) throws Exception {
    group(transport);
    AtomicInteger calls = new AtomicInteger();
    IOException failure = new IOException("no key");
    InetSocketAddress address = closedPort();

    CompletableFuture<Cluster> outcome =
        Cluster.listen(
            loops,
            address,
            () -> {
              if (calls.incrementAndGet() == 2) {
                throw failure;
              }
              return greeter();
            });

    assertThatThrownBy(outcome::join).cause().isSameAs(failure);
    assertThat(servers.values()).hasSize(2).noneMatch(Server::isListening);
    assertFree(address);
  }

  @Test
  void refusesAServerThatIsNotTheFactorysOwn() {
    group(Transport.NIO);
    Server first = loop(1).call(() -> Promise.resolve(greeter())).join();

    assertThatThrownBy(Cluster.listen(loops, ANY_PORT, () -> first)::join)
        .hasMessageContaining("a server that its factory did not make");
    assertThatThrownBy(Cluster.listen(loops, ANY_PORT, () -> null)::join)
        .hasMessageContaining("factory returned null");
    assertThatThrownBy(
            Cluster.listen(
                    loops,
                    ANY_PORT,
                    () -> {
                      Server server = greeter();
                      server.listen(ANY_PORT);
                      return server;
                    })
                ::join)
        .hasMessageContaining("a server that is listening");
  }

  @Test
  void startsOnTheLoopsThatAreStillOpen() throws Exception {
    group(Transport.NIO);
    loop(1).close();

    Cluster cluster = Cluster.listen(loops, 0, "localhost", this::greeter).join();
    assertThat(spread(cluster, 2)).containsOnlyKeys("c-2", "c-3");

    loops.close();
    assertThatThrownBy(Cluster.listen(loops, ANY_PORT, this::greeter)::join)
        .hasMessageContaining("Every loop of LoopGroup[c, 3] is closed");
  }

  @Test
  void startsAndClosesFromOneOfItsOwnLoops() {
    group(Transport.NIO);

    loop(1)
        .call(
            () -> {
              CompletableFuture<Cluster> outcome = Cluster.listen(loops, ANY_PORT, this::greeter);
              assertThatThrownBy(outcome::join).hasMessageContaining("wait for its own loop");
              return Promise.from(outcome).thenCompose(cluster -> Promise.from(cluster.close()));
            })
        .join();

    assertThat(servers.values()).hasSize(3).noneMatch(Server::isListening);
  }

  @Test
  void cancellingTheStartClosesWhatHasStarted() {
    group(Transport.NIO);
    CompletableFuture<Void> secondClosed = new CompletableFuture<>();
    CompletableFuture<Void> secondMade = new CompletableFuture<>();

    CompletableFuture<Cluster> outcome =
        Cluster.listen(
            loops,
            ANY_PORT,
            () -> {
              Server server = greeter();
              if (loop(1).inLoop()) {
                release.await();
              } else if (loop(2).inLoop()) {
                server.onClose(() -> secondClosed.complete(null));
                secondMade.complete(null);
              }
              return server;
            });
    secondMade.join();
    assertThat(outcome.cancel(false)).isTrue();

    secondClosed.join();
  }

  @Test
  void closeWaitsForAProtocolsOwnCloseAndReportsItsFailure() {
    group(Transport.NIO);
    class Protocol extends Server {
      Protocol() {
        super(SocketOptions.defaults());
      }

      @Override
      public Promise<Void> close() {
        return super.close().thenCompose(none -> Promise.reject(new IOException("no flush")));
      }
    }
    Cluster cluster = Cluster.listen(loops, ANY_PORT, () -> new Protocol()).join();

    assertThatThrownBy(cluster.close()::join).cause().hasMessage("no flush");
  }

  @EachTransport
  void anHttpServerFinishesItsResponseAndClosesTheIdleConnection(Transport transport)
      throws Exception {
    group(transport);
    CompletableFuture<Runnable> finish = new CompletableFuture<>();
    Http.Handler handler =
        (request, response) -> {
          Loop loop = Loop.current();
          if (request.path().equals("/slow")) {
            finish.complete(() -> loop.execute(() -> response.end(loop.name())));
          } else {
            response.end(loop.name());
          }
        };
    Cluster cluster = Cluster.listen(loops, ANY_PORT, () -> Http.createServer(handler)).join();
    java.net.Socket idle = connect(cluster);
    send(idle, "GET / HTTP/1.1\r\nHost: a\r\n\r\n");
    assertThat(receive(idle, 12)).isEqualTo("HTTP/1.1 200");
    java.net.Socket busy = connect(cluster);
    send(busy, "GET /slow HTTP/1.1\r\nHost: a\r\n\r\n");
    finish.join();

    CompletableFuture<Void> closed = cluster.close();
    assertThat(receiveAll(idle)).endsWith("c-1");
    idle.close();
    assertThat(closed).isNotDone();
    finish.join().run();

    assertThat(receiveAll(busy)).endsWith("c-2");
    busy.close();
    closed.join();
  }

  private void group(Transport transport) {
    loops = Loop.builder().transport(transport).startGroup("c", 3);
  }

  private Cluster start(Transport transport) {
    group(transport);
    return Cluster.listen(loops, ANY_PORT, this::greeter).join();
  }

  private Loop loop(int number) {
    return loops.loops().get(number - 1);
  }

  /** Sends the name of its loop, and then echoes. */
  private Server greeter() {
    Server server =
        Net.createServer(
            socket -> {
              socket.write(Loop.current().name());
              return socket.pipeTo(socket);
            });
    servers.put(Loop.current().name(), server);
    return server;
  }

  private void closeOnRelease() {
    try {
      release.await();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
    Loop.current().close();
  }

  private java.net.Socket connect(Cluster cluster) throws IOException {
    java.net.Socket client = dial(cluster.address());
    clients.add(client);
    return client;
  }

  /** Opens connections, and counts them by loop. */
  private Map<String, Long> spread(Cluster cluster, int connections) throws IOException {
    List<String> names = new ArrayList<>();
    for (int i = 0; i < connections; i++) {
      names.add(receive(connect(cluster), 3));
    }
    return names.stream().collect(groupingBy(name -> name, counting()));
  }

  private static void assertFree(InetSocketAddress address) throws IOException {
    new ServerSocket(address.getPort(), 1, address.getAddress()).close();
  }
}
