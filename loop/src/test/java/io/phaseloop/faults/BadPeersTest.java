package io.phaseloop.faults;

import static io.phaseloop.faults.Site.await;
import static io.phaseloop.testing.Loops.ask;
import static io.phaseloop.testing.Loops.tell;
import static io.phaseloop.testing.Loops.turn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.Transport;
import io.phaseloop.http.HttpServer;
import io.phaseloop.net.Net;
import io.phaseloop.net.NetFixture;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import io.phaseloop.net.SocketOptions;
import io.phaseloop.testing.Certificates;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Leaks;
import io.phaseloop.testing.VirtualClock;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Peers that reset, end, stall or trickle, at each stage. Time passes only for a stall. */
@Timeout(150) // Leaks.check runs each of these long scenarios at least five times.
class BadPeersTest extends NetFixture {
  private static final String CONVERSATION =
      Site.UPLOADS
          + "POST /body HTTP/1.1\r\nHost: h\r\nExpect: 100-continue\r\nContent-Length: 12\r\n\r\n"
          + Site.BODY
          + "GET / HTTP/1.1\r\nHost: h\r\nConnection: upgrade\r\nUpgrade: echo\r\n\r\nraw";

  private enum Fault {
    RESET,
    END,
    STALL
  }

  private static Path file;
  private final VirtualClock clock = new VirtualClock();

  /** The JDK closes a TLS socket that is collected. */
  private final List<java.net.Socket> kept = new ArrayList<>();

  @BeforeAll
  static void createFile(@TempDir Path directory) throws IOException {
    file = Site.largeFile(directory);
  }

  @EachTransport
  void httpClientStopsAtEachByteOfItsRequestsAndInEachKindOfResponse(Transport transport)
      throws Exception {
    check(transport, loop -> stopEverywhere(loop, null, 1));
  }

  @EachTransport
  void httpsClientStopsInItsRequestsAndInEachKindOfResponse(Transport transport) throws Exception {
    SSLContext tls = Certificates.jdk();
    check(transport, loop -> stopEverywhere(loop, tls, 67));
  }

  /** Both sides are ours. A relay between them passes so many bytes, and then fails them both. */
  @EachTransport
  void connectionBreaksBeforeInAndAfterTheHandshake(Transport transport) throws Exception {
    check(
        transport,
        loop -> {
          Set<String> outcomes = new TreeSet<>();
          for (int i = 0; i < 12; i++) {
            outcomes.add(relay(loop, null, i / 3 * 3, Fault.values()[i % 3]));
          }
          for (int i = 0; i < 18; i++) {
            String version = i % 2 == 0 ? "TLSv1.3" : "TLSv1.2";
            outcomes.add(relay(loop, version, i * i * 11, Fault.values()[i % 3]));
          }
          assertThat(outcomes)
              .contains(Outcomes.DONE, "ECONNRESET", "ERR_TLS_HANDSHAKE_TIMEOUT", "ETIMEDOUT")
              .isSubsetOf(
                  Outcomes.DONE, "ECONNRESET", "EPIPE", "ERR_TLS_HANDSHAKE_TIMEOUT", "ETIMEDOUT");
        });
  }

  static Stream<Arguments> trickles() {
    return Stream.of(
        argumentSet("handshake", true, "\026\003\001\100\000", 120),
        argumentSet("request line", false, "GET /", 60),
        argumentSet("header", false, "GET / HTTP/1.1\r\nName: ", 60),
        argumentSet("chunk size", false, Site.CHUNKED + "1;", 300),
        argumentSet("body", false, Site.CHUNKED + "fff\r\n", 300),
        argumentSet("trailer", false, Site.CHUNKED + "0\r\nName: ", 300));
  }

  @ParameterizedTest
  @MethodSource("trickles")
  void tricklingDoesNotPutOffTheTimeLimit(boolean secure, String start, int limitSeconds)
      throws Exception {
    check(
        Transport.NIO,
        loop -> {
          Site site = new Site(file);
          HttpServer server = ask(loop, () -> site.create(secure));
          int seconds = 0;
          try (java.net.Socket client = Site.dial(listen(loop, server))) {
            Site.send(client, start);
            await(loop, () -> secure ? server.connections() == 1 : site.bytesRead() > 0);
            for (;
                seconds < 2 * limitSeconds && ask(loop, server::connections) == 1;
                seconds += 2) {
              Site.send(client, "a");
              pass(loop, Duration.ofSeconds(2));
            }
          }
          // A refused client has five seconds to stop, and each limit is met by the next sweep.
          assertThat(seconds).isBetween(limitSeconds, limitSeconds + 16);
          close(loop, server);
        });
  }

  private void stopEverywhere(Loop loop, SSLContext tls, int stride) throws Exception {
    for (Fault fault : Fault.values()) {
      Site site = new Site(file);
      HttpServer server = ask(loop, () -> site.create(tls != null));
      InetSocketAddress address = listen(loop, server);
      List<java.net.Socket> clients = new ArrayList<>();
      try {
        long sent = 0;
        for (int length = CONVERSATION.length(); length >= 0; length -= stride) {
          Site.send(open(address, tls, clients), CONVERSATION.substring(0, length));
          sent += length;
        }
        long all = sent;
        await(loop, () -> site.bytesRead() == all && server.connections() == clients.size());
        for (String path : List.of("/file", "/endless", "/never")) {
          java.net.Socket client = open(address, tls, clients);
          Site.send(client, Site.GET.formatted(path));
          assertThat(Site.status(client)).isEqualTo("200");
        }
        Site.assertServes(address, tls);

        for (java.net.Socket client : clients) {
          strike(client, fault);
        }
        while (fault == Fault.STALL && ask(loop, server::connections) > 0) {
          pass(loop, Duration.ofMinutes(1));
        }
        await(loop, () -> server.connections() == 0 && site.hasEnded());
      } finally {
        for (java.net.Socket client : clients) {
          client.close();
        }
      }
      Site.assertServes(address, tls);
      close(loop, server);
      await(loop, site::hasEnded);
      site.assertEachEndedOnce();
      assertThat(site.bodies).as("bodies taken as whole").containsOnly(Site.BODY);
    }
  }

  private java.net.Socket open(
      InetSocketAddress address, SSLContext tls, List<java.net.Socket> opened) throws IOException {
    java.net.Socket plain = Site.dial(address);
    opened.add(plain);
    java.net.Socket client = tls == null ? plain : Site.secure(tls, plain);
    kept.add(client);
    return client;
  }

  private static void strike(java.net.Socket client, Fault fault) throws IOException {
    if (fault == Fault.RESET) {
      reset(client);
    } else if (fault == Fault.END) {
      client.shutdownOutput();
      client.getInputStream().transferTo(OutputStream.nullOutputStream());
    }
  }

  /** Returns how the client ended. */
  private String relay(Loop loop, String version, int bytes, Fault fault) throws Exception {
    Site site = new Site(file);
    SocketOptions plain = SocketOptions.defaults();
    SocketOptions serving = version == null ? plain : plain.tls(Site.SERVING);
    SocketOptions calling = version == null ? plain : plain.tls(Site.TRUSTING.protocols(version));
    Server server = ask(loop, () -> Net.createServer(serving));
    tell(loop, () -> server.onConnection(socket -> site.echo(site.watch(socket))));
    Relay relay = new Relay(listen(loop, server), bytes, fault);
    Server front = ask(loop, () -> Net.createServer(plain.allowHalfOpen(true), relay::join));
    InetSocketAddress address = listen(loop, front);

    StringBuilder echoed = new StringBuilder();
    CompletableFuture<String> outcome =
        loop.call(
            () -> {
              Socket client = site.watch(Net.connect(address, calling));
              client.onConnect(() -> client.setTimeout(Site.SILENCE));
              client.onTimeout(() -> client.destroy(SystemException.of("ETIMEDOUT", "read")));
              client.onData(chunk -> echoed.append(text(chunk)));
              client.end("ping");
              return client.finished().then(done -> Outcomes.DONE).catchError(NetFixture::code);
            });
    await(loop, () -> relay.struck || outcome.isDone());
    while (fault == Fault.STALL && !(outcome.isDone() && ask(loop, server::connections) == 0)) {
      pass(loop, Site.SILENCE);
    }
    await(loop, () -> outcome.isDone() && server.connections() == 0 && site.hasEnded());
    tell(loop, () -> relay.sockets.forEach(Socket::destroy));
    close(loop, front);
    close(loop, server);
    await(loop, site::hasEnded);
    site.assertEachEndedOnce();
    assertThat("ping").startsWith(echoed);
    return outcome.join();
  }

  /** Counts the bytes of both directions together. The loop's thread owns it. */
  private static final class Relay {
    final List<Socket> sockets = new ArrayList<>();
    boolean struck;
    private final InetSocketAddress target;
    private final Fault fault;
    private int left;

    Relay(InetSocketAddress target, int bytes, Fault fault) {
      this.target = target;
      this.left = bytes;
      this.fault = fault;
    }

    Promise<?> join(Socket front) {
      Socket back = Net.connect(target, SocketOptions.defaults().allowHalfOpen(true));
      sockets.addAll(List.of(front, back));
      return back.connected()
          .thenRun(
              () -> {
                forward(front, back);
                forward(back, front);
              });
    }

    private void forward(Socket from, Socket to) {
      from.onError(error -> to.destroy());
      from.onEnd(
          () -> {
            if (!struck) {
              to.end();
            }
          });
      from.onData(
          chunk -> {
            if (!struck) {
              struck = chunk.remaining() > left;
              int part = Math.min(left, chunk.remaining());
              left -= part;
              to.write(chunk.slice(chunk.position(), part));
              if (struck) {
                Loop.current().setImmediate(() -> sockets.forEach(this::fail));
              }
            }
          });
    }

    private void fail(Socket socket) {
      if (fault == Fault.RESET) {
        socket.resetAndDestroy();
      } else if (fault == Fault.END && socket.isWritable()) {
        socket.end();
      }
    }
  }

  private void check(Transport transport, ThrowingConsumer<Loop> scenario) throws Exception {
    Leaks.check(Leaks.builder().transport(transport).clock(clock), scenario);
  }

  private static InetSocketAddress listen(Loop loop, Server server) {
    return loop.call(() -> server.listen(ANY_PORT)).join();
  }

  private static void close(Loop loop, Server server) {
    loop.call(server::close).join();
  }

  private void pass(Loop loop, Duration time) {
    clock.advance(time);
    turn(loop);
    turn(loop);
  }
}
