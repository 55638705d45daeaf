package io.phaseloop.faults;

import static io.phaseloop.testing.Loops.ask;
import static io.phaseloop.testing.Loops.tell;
import static io.phaseloop.testing.Loops.turn;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Registration;
import io.phaseloop.Transport;
import io.phaseloop.faults.NoDescriptorsTest.Hoard;
import io.phaseloop.http.HttpServer;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.monitor.LoopStats;
import io.phaseloop.net.Net;
import io.phaseloop.net.Socket;
import io.phaseloop.net.Tls;
import io.phaseloop.net.TlsOptions;
import io.phaseloop.testing.ChildJvm;
import io.phaseloop.testing.Leaks;
import io.phaseloop.testing.Loopback;
import io.phaseloop.testing.VirtualClock;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The network in a JVM that is short of memory, or of descriptors. */
@Timeout(150) // Leaks.check runs each of these long scenarios at least five times.
class NetLimitsTest {
  private static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  @TempDir Path directory;

  @Test
  void eachLimitRefusesAtOnceAndKeepsNothingOfWhatFollows() throws Exception {
    ChildJvm child =
        ChildJvm.run(
            SmallHeap.class,
            "-Xmx32m",
            "-XX:MaxDirectMemorySize=24m",
            "-Djava.io.tmpdir=" + directory);

    assertThat(child.output()).isEmpty();
    assertThat(child.status()).isZero();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void connectingAndServingFailWithEmfileAndRecover() throws Exception {
    ChildJvm child = ChildJvm.runWithDescriptors(256, directory, FewDescriptors.class);

    assertThat(child.output()).isEmpty();
    assertThat(child.status()).isZero();
  }

  static final class SmallHeap {
    private static final int BLOCK = 64 * 1024;

    private record Excess(String start, String repeated, String status) {}

    private static final List<Excess> EXCESSES =
        List.of(
            new Excess("GET /", "a", "431"),
            new Excess("GET / HTTP/1.1\r\nName: ", "a", "431"),
            new Excess("GET / HTTP/1.1\r\n", "a:\r\n", "431"),
            new Excess("GET / HTTP/1.1\r\nName: a\r\n", " \r\n", "431"),
            new Excess(Site.CHUNKED + "1;", "a", "431"),
            new Excess(Site.CHUNKED, "0", "431"),
            new Excess(Site.CHUNKED + "0\r\n", "a:\r\n", "431"),
            new Excess(Site.CHUNKED, "1\r\na\r\n", "413"),
            new Excess(Site.CHUNKED + "7fffffff\r\n", "a", "413"),
            new Excess(
                "PUT /body HTTP/1.1\r\nHost: h\r\nContent-Length: 99999999999\r\n\r\n",
                "a",
                "413"));

    private SmallHeap() {}

    public static void main(String[] args) throws Exception {
      Path file = Site.largeFile(Files.createTempDirectory("limits"));
      Leaks.check(
          Leaks.builder().clock(new VirtualClock()),
          loop -> {
            Site site = new Site(file);
            HttpServer server = ask(loop, () -> site.create(false));
            HttpServer secure = ask(loop, () -> site.create(true));
            InetSocketAddress address = loop.call(() -> server.listen(ANY_PORT)).join();
            for (Excess excess : EXCESSES) {
              refuses(address, excess);
            }
            String upgrade =
                "GET / HTTP/1.1\r\nHost: h\r\nConnection: upgrade\r\nUpgrade: echo\r\n\r\n";
            holdsBack(loop, site, address, upgrade, "a");
            holdsBack(loop, site, address, Site.GET.formatted("/endless"), Site.GET.formatted("/"));
            Site.await(loop, () -> server.connections() == 0);
            holdsBack(loop, site, address, Site.GET.formatted("/never"), "a");
            // A connection that neither reads nor writes cannot notice the reset.
            tell(loop, server::closeAllConnections);
            refusesHandshake(loop.call(() -> secure.listen(ANY_PORT)).join());
            assertThat(
                    Outcomes.of(
                        loop,
                        () ->
                            Tls.createServer(TlsOptions.defaults().cert(file, file))
                                .listen(ANY_PORT)))
                .isEqualTo("EFBIG");

            Site.assertServes(address, null);
            loop.call(() -> server.close().thenCompose(closed -> secure.close())).join();
            Site.await(loop, site::hasEnded);
            site.assertEachEndedOnce();
          });
    }

    /** One block brings the answer. More than the heap follows it. */
    private static void refuses(InetSocketAddress address, Excess excess) throws IOException {
      byte[] block = block(excess.repeated);
      try (java.net.Socket client = Site.dial(address)) {
        Site.send(client, excess.start);
        client.getOutputStream().write(block);
        assertThat(Site.status(client)).as("%s", excess).isEqualTo(excess.status);
        for (int i = 0; i < 600; i++) {
          client.getOutputStream().write(block);
        }
      }
    }

    /** The client never reads, and sends until it is stopped. */
    private static void holdsBack(
        Loop loop, Site site, InetSocketAddress address, String start, String repeated)
        throws IOException {
      site.sockets.clear();
      try (SocketChannel client = SocketChannel.open(address)) {
        Site.send(client.socket(), start);
        Site.await(loop, () -> site.bytesRead() == start.length());
        Socket socket = site.sockets.element();
        client.configureBlocking(false);
        ByteBuffer block = ByteBuffer.wrap(block(repeated));
        for (int refused = 0; refused < 10; ) {
          refused =
              client.write(block.hasRemaining() ? block : block.clear()) > 0 ? 0 : refused + 1;
          boolean echoes = start.contains("echo");
          long held = ask(loop, () -> socket.bytesRead() - (echoes ? socket.bytesWritten() : 0));
          assertThat(held).as(start).isLessThan(8L * BLOCK);
        }
        client.socket().setSoLinger(true, 0);
      }
    }

    /** A hello that says it has 16 MB. */
    private static void refusesHandshake(InetSocketAddress address) throws IOException {
      try (java.net.Socket client = Site.dial(address)) {
        Site.send(client, "\026\003\001\000\010\001\377\377\377abcd");
        int alert = 21;
        assertThat(client.getInputStream().read()).isIn(alert, -1);
      }
    }

    private static byte[] block(String repeated) {
      return repeated.repeat(BLOCK / repeated.length()).getBytes(ISO_8859_1);
    }
  }

  static final class FewDescriptors {
    private FewDescriptors() {}

    public static void main(String[] args) throws Exception {
      Path file = Files.createTempFile("empty", null);
      for (Transport transport : Loopback.transports()) {
        Leaks.check(Leaks.builder().transport(transport), loop -> serve(loop, new Site(file)));
      }
    }

    private static String connect(Loop loop, SocketAddress address) throws Exception {
      return Outcomes.of(loop, () -> Net.connect(address).connected().thenAccept(Socket::destroy));
    }

    /** The JVM's own threads hold a descriptor for a moment now and then, which a hoard misses. */
    private static Hoard afterATurn(Loop loop) {
      turn(loop);
      return new Hoard();
    }

    /** The listener for the failed accept throws, which must not stop the server from retrying. */
    @SuppressWarnings("try") // The hoard works by being there.
    private static void serve(Loop loop, Site site) throws Exception {
      HttpServer server = ask(loop, () -> site.create(false));
      BlockingQueue<Throwable> errors = new LinkedBlockingQueue<>();
      Registration uncaught = ask(loop, () -> loop.onUncaughtException(errors::add));
      tell(loop, () -> server.onRequestError((request, error) -> errors.add(error)));
      tell(loop, () -> server.onError(Throwables::rethrow));
      InetSocketAddress address = loop.call(() -> server.listen(ANY_PORT)).join();
      assertThat(connect(loop, address)).isEqualTo(Outcomes.DONE);
      try (java.net.Socket early = Site.dial(address);
          SocketChannel late = SocketChannel.open()) {
        Site.send(early, Site.GET.formatted("/file"));
        assertThat(Site.status(early)).isEqualTo("200");
        Site.await(loop, () -> LoopStats.of(loop).jobs() == 0 && server.connections() == 1);
        try (Hoard hoard = afterATurn(loop);
            Hoard more = afterATurn(loop);
            Hoard rest = afterATurn(loop)) {
          assertThat(connect(loop, address)).isEqualTo("EMFILE");
          late.connect(address);
          assertThat(errors.poll(30, SECONDS)).hasMessageContainingAll("EMFILE", "accept");
          Site.send(early, Site.GET.formatted("/file"));
          assertThat(Site.status(early)).isEqualTo("500");
          assertThat(errors.poll(30, SECONDS)).hasMessageContainingAll("EMFILE", "open");
        }
        Site.send(late.socket(), Site.GET.formatted("/file"));
        assertThat(Site.status(late.socket())).isEqualTo("200");
      }
      assertThat(connect(loop, address)).isEqualTo(Outcomes.DONE);
      loop.call(server::close).join();
      Site.await(loop, site::hasEnded);
      site.assertEachEndedOnce();
      tell(loop, uncaught::remove);
      assertThat(errors).isEmpty();
    }
  }
}
