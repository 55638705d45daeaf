package io.phaseloop.faults;

import static io.phaseloop.testing.Loops.ask;
import static io.phaseloop.testing.Loops.onNewThread;
import static io.phaseloop.testing.Loops.tell;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Transport;
import io.phaseloop.http.HttpServer;
import io.phaseloop.net.Cluster;
import io.phaseloop.net.NetFixture;
import io.phaseloop.testing.Certificates;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Leaks;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Clients connect, upload and download all the time, while their server is shut down. */
@Timeout(150) // Leaks.check runs each of these long scenarios at least five times.
class NetShutdownTest extends NetFixture {
  private static final int FILE_BYTES = 80 * KIB;

  private enum Way {
    CLOSE_SERVER,
    CUT_SERVER,
    CLOSE_CLUSTER,
    CUT_CLUSTER,
    CLOSE_LOOPS_OF_SERVER,
    CLOSE_LOOPS_OF_CLUSTER
  }

  @EachTransport
  void eachOperationEndsOnceAndAGracefulCloseCutsNoAnswer(Transport transport, @TempDir Path folder)
      throws Exception {
    Path file = Files.write(folder.resolve("file"), new byte[FILE_BYTES]);
    SSLContext tls = Certificates.jdk();
    Leaks.check(
        () -> {
          for (Way way : Way.values()) {
            shutDown(transport, way, new Site(file), null);
            shutDown(transport, way, new Site(file), tls);
          }
        });
  }

  private static void shutDown(Transport transport, Way way, Site site, SSLContext tls)
      throws Exception {
    List<CompletableFuture<Integer>> clients = new ArrayList<>();
    AtomicBoolean over = new AtomicBoolean();
    try (LoopGroup loops = Leaks.builder().transport(transport).startGroup("closing", 2)) {
      Loop loop = loops.next();
      HttpServer server = ask(loop, () -> site.create(tls != null));
      Cluster cluster =
          way.name().endsWith("CLUSTER")
              ? Cluster.listen(loops, ANY_PORT, () -> site.create(tls != null)).join()
              : null;
      InetSocketAddress address =
          cluster != null ? cluster.address() : loop.call(() -> server.listen(ANY_PORT)).join();
      CountDownLatch busy = new CountDownLatch(8);
      for (int i = 0; i < 4; i++) {
        clients.add(onNewThread("client", () -> countCutAnswers(address, tls, busy, over)));
      }
      assertThat(busy.await(30, SECONDS)).isTrue();
      // No client connects anew from here on, since the port may soon be another program's.
      over.set(true);

      if (!way.name().contains("LOOPS")) {
        Future<?> closed = cluster != null ? cluster.close() : loop.call(server::close);
        if (way == Way.CUT_SERVER) {
          tell(loop, server::closeAllConnections);
        } else if (way == Way.CUT_CLUSTER) {
          cluster.closeAllConnections();
        }
        closed.get(30, SECONDS);
        Site.await(loop, site::hasEnded);
      }
    } finally {
      over.set(true);
    }
    for (CompletableFuture<Integer> client : clients) {
      int cut = client.get(30, SECONDS);
      assertThat(cut == 0 || !(way == Way.CLOSE_SERVER || way == Way.CLOSE_CLUSTER))
          .as("%s leaves each answer whole", way)
          .isTrue();
    }
    site.assertEachEndedOnce();
  }

  private static int countCutAnswers(
      InetSocketAddress address, SSLContext tls, CountDownLatch busy, AtomicBoolean over) {
    int begun = 0;
    while (!over.get()) {
      try (java.net.Socket plain = Site.dial(address)) {
        java.net.Socket client = tls == null ? plain : Site.secure(tls, plain);
        for (int request = 0; request < 4 || over.get(); request++) {
          Site.send(client, "POST /file HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nab");
          if (!Site.status(client).equals("200")) {
            break;
          }
          begun++;
          busy.countDown();
          readLastChunk(new BufferedInputStream(client.getInputStream()));
          begun--;
        }
      } catch (SocketTimeoutException hang) {
        throw new AssertionError(hang);
      } catch (IOException shutDown) {
        assertThat(over).as("the server has begun to close: %s", shutDown).isTrue();
      }
    }
    return begun;
  }

  /** The file has only zeros, so nothing else in its chunks looks like their end. */
  private static void readLastChunk(InputStream in) throws IOException {
    int zeros = 0;
    for (int tail = 0; tail != 0x0d0a0d0a; ) {
      int next = in.read();
      if (next < 0) {
        throw new EOFException();
      }
      zeros += next == 0 ? 1 : 0;
      tail = tail << 8 | next;
    }
    assertThat(zeros).isEqualTo(FILE_BYTES);
  }
}
