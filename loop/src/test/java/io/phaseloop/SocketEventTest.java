package io.phaseloop;

import static io.phaseloop.testing.Loops.engine;
import static io.phaseloop.testing.Loops.hold;
import static io.phaseloop.testing.Loops.runOnNewThread;
import static io.phaseloop.testing.Loops.tell;
import static io.phaseloop.testing.Loops.turn;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.netty.channel.ChannelFuture;
import io.netty.channel.socket.SocketChannel;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loopback;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@SuppressWarnings("FutureReturnValueIgnored") // The peer sees what became of writes and closes.
class SocketEventTest {
  private final BlockingQueue<String> trace = new LinkedBlockingQueue<>();

  private List<String> take(int count) throws InterruptedException {
    List<String> labels = new ArrayList<>();
    while (labels.size() < count) {
      labels.add(trace.take());
    }
    return labels;
  }

  @EachTransport
  void eachOfTwoReadySocketsIsFollowedByADrain(Transport transport) throws Exception {
    try (Loop loop = Loopback.start(transport)) {
      ChannelFuture server =
          Loopback.listen(
              loop,
              channel -> {
                Loopback.onRead(
                    channel,
                    (context, chunk) -> {
                      chunk.release();
                      trace.add("read in " + loop.phase());
                      loop.setImmediate(() -> trace.add("check"));
                      loop.queueMicrotask(() -> trace.add("microtask"));
                      loop.nextTick(() -> trace.add("tick"));
                    });
                trace.add("accepted");
              });
      try (Socket one = Loopback.connect(server);
          Socket two = Loopback.connect(server)) {
        take(2);
        turn(loop);
        CompletableFuture<Void> release = hold(loop);
        one.getOutputStream().write(1);
        two.getOutputStream().write(2);
        release.complete(null);

        // Where loopback is not instant, the second byte may miss the first poll.
        assertThat(String.join(", ", take(8)))
            .matches(
                "read in POLL, tick, microtask, (check, )?read in POLL, tick, microtask(, check)+");
      }
    }
  }

  @EachTransport
  void errorInTheDrainOfASocketEventEndsRunAndClosesTheSocket(Transport transport)
      throws Exception {
    RuntimeException boom = new RuntimeException("boom");
    CompletableFuture<ChannelFuture> server = new CompletableFuture<>();
    var run =
        runOnNewThread(
            "main",
            () ->
                Loop.builder()
                    .transport(transport)
                    .run(
                        loop ->
                            server.complete(
                                Loopback.listen(loop, channel -> failOnRead(channel, boom)))));
    try (Socket client = Loopback.connect(server.join())) {
      assertThat(Loopback.exchange(client, 1)).isEqualTo(-1);
    }
    assertThat(catchThrowable(run::join)).cause().isSameAs(boom).hasNoSuppressedExceptions();
    assertThat(server.join().channel().isOpen()).isFalse();
    assertThat(trace).isEmpty();
  }

  @EachTransport
  void startedLoopReportsThatErrorAndServesOn(Transport transport) throws Exception {
    RuntimeException boom = new RuntimeException("boom");
    try (Loop loop =
            Loop.builder()
                .transport(transport)
                .errorHandler(error -> trace.add(error.getMessage()))
                .start("server");
        Socket client =
            Loopback.connect(Loopback.listen(loop, channel -> failOnRead(channel, boom)))) {
      for (int i = 0; i < 2; i++) {
        client.getOutputStream().write(1);
        assertThat(take(2)).containsExactly("boom", "immediate");
      }
    }
  }

  private void failOnRead(SocketChannel channel, RuntimeException error) {
    Loopback.onRead(
        channel,
        (context, chunk) -> {
          chunk.release();
          Loop.current().setImmediate(() -> trace.add("immediate"));
          Promise.reject(error);
        });
  }

  @EachTransport
  void replyFromATimerIsSent(Transport transport) throws IOException {
    try (Loop loop = Loopback.start(transport);
        Socket client =
            Loopback.connect(
                loop,
                (context, chunk) ->
                    loop.setTimeout(() -> context.writeAndFlush(chunk), ofMillis(1)))) {
      for (int i = 0; i < 10; i++) {
        assertThat(Loopback.exchange(client, i)).isEqualTo(i);
      }
    }
  }

  @EachTransport
  void endlessImmediatesLetSocketsIn(Transport transport) throws IOException {
    try (Loop loop = Loopback.start(transport);
        Socket client = Loopback.connect(Loopback.listen(loop, Loopback::echo))) {
      tell(loop, () -> Promise.whileTrue(() -> true, loop::immediate));
      assertThat(Loopback.exchange(client, 7)).isEqualTo(7);
    }
  }

  @EachTransport
  @EnabledOnOs(OS.LINUX)
  void descriptorsReturnToTheirStartingCount(Transport transport) throws IOException {
    useAndEndLoops(transport); // Loads what stays loaded.
    long before = openDescriptors();
    for (int i = 0; i < 5; i++) {
      useAndEndLoops(transport);
    }
    assertThat(openDescriptors()).isLessThanOrEqualTo(before);
  }

  private static void useAndEndLoops(Transport transport) throws IOException {
    Loopback.start(transport).close();
    try (Loop loop = Loopback.start(transport);
        Socket client = Loopback.connect(Loopback.listen(loop, Loopback::echo))) {
      assertThat(Loopback.exchange(client, 1)).isEqualTo(1);
      loop.asNetty().shutdownGracefully(0, 0, SECONDS).syncUninterruptibly();
    }
    LoopBuilder builder = Loop.builder().transport(transport);
    builder.run(
        loop ->
            engine(loop).poller().setReferenced(Loopback.listen(loop, c -> {}).channel(), false));
    assertThatThrownBy(
            () ->
                builder.run(
                    loop -> {
                      Loopback.listen(loop, connection -> {});
                      throw new IOException("fatal");
                    }))
        .hasRootCauseMessage("fatal");
  }

  @EachTransport
  @EnabledOnOs(OS.LINUX)
  void lastChannelsDescriptorIsClosedWhileTheLoopLivesOn(Transport transport) throws IOException {
    try (Loop loop = Loopback.start(transport)) {
      Loopback.listen(loop, c -> {}).syncUninterruptibly().channel().close().syncUninterruptibly();
      turn(loop);
      long before = openDescriptors();
      Loopback.listen(loop, c -> {}).syncUninterruptibly().channel().close().syncUninterruptibly();
      turn(loop);
      assertThat(openDescriptors()).isLessThanOrEqualTo(before);
    }
  }

  private static long openDescriptors() throws IOException {
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      return descriptors.count();
    }
  }
}
