package io.phaseloop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import io.phaseloop.fs.Fs;
import io.phaseloop.http.Http;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import io.phaseloop.net.Tls;
import io.phaseloop.net.TlsOptions;
import io.phaseloop.process.Command;
import io.phaseloop.process.Worker;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.testing.Certificates;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loopback;
import io.phaseloop.testing.Loops;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import javax.net.ssl.SSLEngine;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Work outside a test's loop takes no virtual time. */
@SuppressWarnings("CheckReturnValue") // Some cases drop a promise on purpose.
class TestLoopWorkTest {
  private static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  private final List<String> events = new ArrayList<>();

  @Test
  void theClockWaitsForAJobUnlessToldNotTo() {
    CompletableFuture<String> release = new CompletableFuture<>();
    try (TestLoop test = TestLoop.create().patience(ofMillis(30))) {
      Promise<String> job = test.loop().pool().blocking().submit(release::join);
      test.loop().setTimeout(() -> events.add("timeout"), ofSeconds(5));

      assertThatThrownBy(() -> test.await(job))
          .hasMessageContainingAll("advanceNow", "\n  pool job");
      assertThatThrownBy(() -> test.advance(ofSeconds(5))).hasMessageContaining("still waiting");
      assertThat(test.elapsed()).isZero();

      test.patience(ofSeconds(30)).advanceNow(ofSeconds(5));
      assertThat(events).containsExactly("timeout");
      release.complete("late");
      assertThat(test.await(job)).isEqualTo("late");
    }
  }

  @Test
  void theClockWaitsForALanesPlainTask() {
    CompletableFuture<Void> release = new CompletableFuture<>();
    try (TestLoop test = TestLoop.create().patience(ofMillis(30))) {
      Lane lane = test.loop().pool().blocking();
      lane.execute(() -> lane.execute(release::join));

      assertThatThrownBy(() -> test.advance(ofSeconds(5))).hasMessageContaining("\n  pool job");
      release.complete(null);
      test.patience(ofSeconds(30)).advance(ofSeconds(5));
    }
  }

  @Test
  void filesAndInputStreamsAreReadAtTheInstantOfTheCall(@TempDir Path directory)
      throws IOException {
    Path file = Files.writeString(directory.resolve("file"), "hello");
    try (TestLoop test = TestLoop.create()) {
      test.loop()
          .setInterval(
              () ->
                  Fs.readFile(file)
                      .thenCompose(
                          bytes ->
                              ReadableStream.from(new ByteArrayInputStream(new byte[1])).toList())
                      .thenRun(() -> note(test, "read")),
              ofSeconds(1));
      test.advance(ofSeconds(3));
    }
    assertThat(events).containsExactly("read@1", "read@2", "read@3");
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "The child is a Unix program")
  void aChildEndsBeforeItsTimeLimit() {
    try (TestLoop test = TestLoop.create().patience(ofSeconds(40))) {
      test.await(Command.shell("sleep 0.05").timeout(ofMillis(1)).run());
      assertThat(test.elapsed()).isZero();
    }
  }

  @Test
  void aWorkerEndsBeforeTheNextTimer() {
    try (TestLoop test = TestLoop.create()) {
      test.loop().setInterval(() -> {}, ofMillis(1));
      Worker<String, String> worker =
          Worker.start("slow", port -> Loop.current().delay(ofMillis(20)));

      assertThat(test.await(worker.exited())).isZero();
      assertThat(test.elapsed()).isZero();
    }
  }

  /** With a quiet period of an hour, only counting the bytes lets the clock move. */
  @EachTransport
  void anHourOfHeartbeatsIsEchoedAtOnceAndTheEndIsSeen(Transport transport) {
    try (TestLoop test = create(transport).quietPeriod(ofHours(1))) {
      Server server = Net.createServer(socket -> socket.pipeTo(socket));
      Socket client = Net.connect(test.await(server.listen(ANY_PORT)));
      client.onData(chunk -> note(test, UTF_8.decode(chunk).toString()));
      client.onClose(() -> note(test, "close"));
      Timer beat = test.loop().setInterval(() -> client.write("ping"), ofSeconds(10));

      test.advance(ofHours(1));
      assertThat(events)
          .isEqualTo(IntStream.rangeClosed(1, 360).mapToObj(n -> "ping@" + 10 * n).toList());

      beat.cancel();
      client.end();
      test.advance(ofHours(1));
      assertThat(events).endsWith("close@3600");
      server.close();
      test.runUntilIdle();
    }
  }

  /** Nagle's algorithm holds the second half back until the first has been acknowledged. */
  @EachTransport
  void theClockWaitsForBytesThatTheKernelHoldsBack(Transport transport) {
    try (TestLoop test = create(transport).quietPeriod(ofHours(1))) {
      Server server = Net.createServer();
      server.onConnection(
          socket ->
              socket.onData(
                  chunk -> {
                    if (socket.bytesRead() % 4 == 0) {
                      socket.write("pong");
                    }
                  }));
      Socket client = Net.connect(test.await(server.listen(ANY_PORT))).setNoDelay(false);
      client.onData(chunk -> note(test, "pong"));
      Runnable ping =
          () -> {
            client.write("pi");
            test.loop().setImmediate(() -> client.write("ng"));
          };
      test.loop().setInterval(ping, ofSeconds(1));

      test.advance(ofSeconds(4));

      assertThat(events).containsExactly("pong@1", "pong@2", "pong@3", "pong@4");
    }
  }

  @EachTransport
  void bytesAreCountedBelowAHandlerThatWasPutFirst(Transport transport) throws IOException {
    SSLEngine tls = Certificates.jdk().createSSLEngine();
    tls.setUseClientMode(false);
    try (TestLoop test = create(transport).quietPeriod(ofHours(1))) {
      ChannelFuture server =
          Loopback.listen(
              test.loop(),
              channel -> {
                Loopback.echo(channel);
                channel.pipeline().addFirst(new SslHandler(tls));
              });
      test.await(server);
      TlsOptions trust = TlsOptions.defaults().ca(Certificates.file("root.pem"));
      Socket client = Tls.connect(server.channel().localAddress(), trust);
      client.onData(chunk -> note(test, UTF_8.decode(chunk).toString()));
      test.loop().setInterval(() -> client.write("ping"), ofSeconds(20));

      test.advance(ofSeconds(60));

      assertThat(events).containsExactly("ping@20", "ping@40", "ping@60");
    }
  }

  @EachTransport
  void whatANettyHandlerThrowsReachesTheTest(Transport transport) {
    AssertionError failed = new AssertionError("expected 1");
    class Failing extends IdleStateHandler {
      Failing() {
        super(1, 0, 0);
      }

      @Override
      protected void channelIdle(ChannelHandlerContext context, IdleStateEvent event) {
        throw failed;
      }
    }
    BiConsumer<ChannelHandlerContext, ByteBuf> failing =
        (context, chunk) -> {
          chunk.release();
          throw failed;
        };
    List<Consumer<SocketChannel>> ways =
        List.of(
            channel -> Loopback.onRead(channel, failing),
            channel -> channel.pipeline().addLast(new Failing()),
            channel ->
                Loopback.onRead(
                    channel,
                    (context, chunk) -> {
                      Loopback.onRead(channel, failing);
                      context.fireChannelRead(chunk);
                    }),
            channel ->
                Loop.current()
                    .setTimeout(() -> channel.pipeline().addLast(new Failing()), ofSeconds(5)));
    for (Consumer<SocketChannel> way : ways) {
      try (TestLoop test = create(transport)) {
        ChannelFuture server = Loopback.listen(test.loop(), way);
        test.await(server);
        Net.connect(server.channel().localAddress()).write("hello");

        assertThat(catchThrowable(() -> test.advance(ofSeconds(10))))
            .as("way %d", ways.indexOf(way))
            .isSameAs(failed);
      }
    }
  }

  @Test
  void anErrorListenerHidesNoFailedAssertionWhichIsThrownOnce() {
    AssertionError failed = new AssertionError("expected 1");
    try (TestLoop test = TestLoop.create()) {
      Server server = Net.createServer(socket -> socket.pipeTo(socket));
      Socket client = Net.connect(test.await(server.listen(ANY_PORT)));
      client.onError(reset -> test.loop().setTimeout(() -> Promise.reject(reset), ofSeconds(1)));
      client.onData(
          chunk -> {
            throw failed;
          });
      client.write("ping");

      assertThatThrownBy(() -> test.advance(ZERO)).isSameAs(failed);
      test.advance(ofSeconds(1));
    }
  }

  @Test
  void theHttpServersTimeoutsAreOnTheClock() {
    try (TestLoop test = TestLoop.create().patience(ofSeconds(40)).quietPeriod(ofHours(1))) {
      Server server =
          Http.createAsyncServer(
              (request, response) -> request.toList().thenRun(() -> response.end("done")));
      InetSocketAddress at = test.await(server.listen(ANY_PORT));
      for (String rest : List.of("\r\n", "", "Content-Length: 1\r\n\r\n")) {
        Socket client = Net.connect(at);
        client.write("POST / HTTP/1.1\r\nHost: a\r\n" + rest);
        client.onData(chunk -> note(test, UTF_8.decode(chunk).toString().substring(9, 12)));
        client.onEnd(() -> note(test, "end"));
      }

      test.advance(ofHours(1));

      assertThat(events)
          .containsExactly("200@0", "end@6", "408@60", "end@60", "408@300", "end@300");
    }
  }

  @EachTransport
  void aLargeTransferBeatsAnIdleTimeout(Transport transport) {
    int size = 24 << 20;
    try (TestLoop test = create(transport).quietPeriod(ofHours(1))) {
      Server server = Net.createServer();
      server.onConnection(socket -> socket.write(ByteBuffer.allocate(size)));
      Socket client = Net.connect(test.await(server.listen(ANY_PORT)));
      client.onData(chunk -> {});
      client.setTimeout(ofSeconds(1)).onTimeout(() -> note(test, "idle " + client.bytesRead()));

      test.advance(ofSeconds(60));

      assertThat(events).containsExactly("idle " + size + "@1");
    }
  }

  @EachTransport
  void aPeerThatDoesNotReadLetsTimePass(Transport transport) {
    try (TestLoop test = create(transport).quietPeriod(ofMillis(10))) {
      Socket client = Net.connect(test.await(Net.createServer().listen(ANY_PORT)));
      client.write(ByteBuffer.allocate(32 << 20), error -> note(test, "written"));

      test.advance(ofHours(1));

      assertThat(events).isEmpty();
      assertThat(test.elapsed()).isEqualTo(ofHours(1));
    }
  }

  @Test
  void aPeerOnAnotherThreadHasTheQuietPeriodToAnswer() throws IOException {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        TestLoop test = TestLoop.create().quietPeriod(ofHours(1)).patience(ofMillis(30))) {
      Socket client = Net.connect(server.getLocalSocketAddress());
      Promise<List<ByteBuffer>> reply = client.toList();
      test.loop().setTimeout(() -> note(test, "timeout"), ofSeconds(1));
      assertThatThrownBy(() -> test.await(reply)).hasMessageContaining("socket from");

      try (java.net.Socket peer = server.accept()) {
        peer.getOutputStream().write(7);
      }
      assertThat(test.patience(ofSeconds(30)).await(reply)).hasSize(1);
      assertThat(events).isEmpty();
    }
  }

  @Test
  void whatAConnectionHandlerThrowsReachesTheTest() {
    IllegalStateException bug = new IllegalStateException("in the handler");
    try (TestLoop test = TestLoop.create()) {
      Server server = Net.createServer(socket -> Promise.reject(bug));
      Net.connect(test.await(server.listen(ANY_PORT))).onError(reset -> {});

      assertThatThrownBy(test::runUntilIdle).isSameAs(bug);
    }
  }

  @Test
  void whatAnHttpHandlerThrowsReachesTheTest() {
    IllegalStateException bug = new IllegalStateException("in the handler");
    try (TestLoop test = TestLoop.create()) {
      Server server = Http.createAsyncServer((request, response) -> Promise.reject(bug));
      Net.connect(test.await(server.listen(ANY_PORT))).write("GET / HTTP/1.1\r\nHost: a\r\n\r\n");

      assertThatThrownBy(test::runUntilIdle).isSameAs(bug);
    }
  }

  @Test
  void aStageFromAnUnknownThreadIsAwaitedInRealTime() {
    try (TestLoop test = TestLoop.create()) {
      CompletableFuture<Void> begun = new CompletableFuture<>();
      test.loop().setImmediate(() -> begun.complete(null));
      CompletableFuture<String> other =
          begun.thenCompose(none -> Loops.onNewThread("other", () -> "done"));

      assertThat(test.await(other)).isEqualTo("done");
      assertThat(test.elapsed()).isEqualTo(ZERO);
    }
  }

  private static TestLoop create(Transport transport) {
    return TestLoop.create(Loop.builder().transport(transport)).patience(ofSeconds(40));
  }

  private void note(TestLoop test, String name) {
    events.add(name + "@" + test.elapsed().toSeconds());
  }
}
