package io.phaseloop.internal.netty;

import static io.phaseloop.testing.Loops.engine;
import static io.phaseloop.testing.Loops.hold;
import static io.phaseloop.testing.Loops.tell;
import static io.phaseloop.testing.Loops.turn;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.kqueue.KQueueIoHandle;
import io.netty.channel.kqueue.KQueueIoHandler;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.uring.IoUringIoHandle;
import io.netty.channel.uring.IoUringIoHandler;
import io.netty.util.concurrent.BlockingOperationException;
import io.netty.util.concurrent.FastThreadLocalThread;
import io.netty.util.concurrent.ScheduledFuture;
import io.netty.util.internal.ThreadExecutorMap;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.Transport;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loopback;
import java.io.IOException;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@SuppressWarnings("FutureReturnValueIgnored") // The peer or the trace shows what became of them.
class NettyViewTest {
  private final List<Object> trace = new CopyOnWriteArrayList<>();

  @EachTransport
  void loopAndGroupTellTheirTransportAndNoOther(Transport transport) {
    try (LoopGroup group = Loop.builder().transport(transport).startGroup("g", 2)) {
      List<Boolean> expected =
          Stream.of(Transport.EPOLL, Transport.KQUEUE, Transport.IO_URING, Transport.NIO)
              .map(transport::equals)
              .toList();
      for (IoEventLoopGroup view : List.of(group.asNetty(), group.loops().get(1).asNetty())) {
        assertThat(
                List.of(
                    view.isCompatible(EpollIoHandle.class),
                    view.isCompatible(KQueueIoHandle.class),
                    view.isCompatible(IoUringIoHandle.class),
                    view.isCompatible(NioIoHandle.class)))
            .isEqualTo(expected);
        assertThat(
                List.of(
                    view.isIoType(EpollIoHandler.class),
                    view.isIoType(KQueueIoHandler.class),
                    view.isIoType(IoUringIoHandler.class),
                    view.isIoType(NioIoHandler.class)))
            .isEqualTo(expected);
      }
      assertThat(group.next()).as("asking takes no turn").isSameAs(group.loops().get(0));
    }
  }

  @EachTransport
  void groupSpreadsConnectionsOverItsLoops(Transport transport) throws IOException {
    try (LoopGroup group = Loop.builder().transport(transport).startGroup("g", 2)) {
      ChannelFuture server =
          Loopback.listen(
              group.asNetty(),
              transport,
              channel -> {
                trace.add(Loop.current());
                Loopback.echo(channel);
              });
      try (Socket one = Loopback.connect(server);
          Socket two = Loopback.connect(server)) {
        assertThat(Loopback.exchange(one, 1) + Loopback.exchange(two, 2)).isEqualTo(3);
      }
      assertThat(trace).containsExactlyInAnyOrderElementsOf(group.loops());
      assertThat(group.asNetty())
          .containsExactly(group.loops().get(0).asNetty(), group.loops().get(1).asNetty());
      assertThat(group.loops()).allMatch(loop -> loop.asNetty().parent() == group.asNetty());
    }
  }

  @Test
  @EnabledOnOs({OS.LINUX, OS.MAC})
  void channelOfAnotherTransportIsRefused() {
    try (Loop loop = Loop.start("native")) {
      ChannelFuture bound = Loopback.listen(loop.asNetty(), Transport.NIO, channel -> {});
      assertThat(bound.awaitUninterruptibly().cause()).hasMessageContaining("incompatible");
    }
  }

  @Test
  void nettyKnowsTheThreadAsItsOwnOnBothKindsOfLoop() {
    Runnable check =
        () -> {
          IoEventLoop netty = Loop.current().asNetty();
          assertThat(netty.inEventLoop(Thread.currentThread())).isTrue();
          assertThat(ThreadExecutorMap.currentExecutor()).isSameAs(netty);
          assertThat(FastThreadLocalThread.currentThreadWillCleanupFastThreadLocals()).isTrue();
        };
    Loop.run(loop -> check.run());
    assertThat(ThreadExecutorMap.currentExecutor()).isNull();
    try (Loop loop = Loop.start("own")) {
      tell(loop, check);
      assertThat(loop.asNetty().inEventLoop()).isFalse();
    }
  }

  @Test
  void waitingOnTheLoopForTheLoopThrowsAtOnceAndTheNextTaskRuns() {
    Loop.run(
        loop -> {
          IoEventLoop netty = loop.asNetty();
          assertThatThrownBy(netty.newPromise()::sync)
              .isInstanceOf(BlockingOperationException.class);
          assertThatThrownBy(netty.schedule(() -> {}, 1, MILLISECONDS)::get)
              .isInstanceOf(BlockingOperationException.class);
          assertThatThrownBy(() -> netty.invokeAll(List.of(() -> 1)))
              .isInstanceOf(RejectedExecutionException.class);
          assertThatThrownBy(() -> netty.invokeAny(List.of(() -> 1)))
              .isInstanceOf(RejectedExecutionException.class);
          assertThatIllegalStateException().isThrownBy(() -> netty.awaitTermination(1, HOURS));
          netty.execute(() -> trace.add("next"));
        });
    assertThat(trace).containsExactly("next");
  }

  @EachTransport
  void handlerIsNotEnteredAgainByItsOwnClose(Transport transport) throws IOException {
    try (Loop loop = Loopback.start(transport);
        Socket client =
            Loopback.connect(
                Loopback.listen(
                    loop,
                    channel ->
                        channel
                            .pipeline()
                            .addLast(
                                new ChannelInboundHandlerAdapter() {
                                  @Override
                                  public void channelActive(ChannelHandlerContext context) {
                                    context.close();
                                    loop.nextTick(() -> trace.add("tick"));
                                    trace.add("close returned");
                                  }

                                  @Override
                                  public void channelInactive(ChannelHandlerContext context) {
                                    trace.add("inactive");
                                  }
                                })))) {
      assertThat(client.getInputStream().read()).isEqualTo(-1);
    }
    assertThat(trace).containsExactly("close returned", "tick", "inactive");
  }

  @EachTransport
  void writesFlushAndCloseFromAnotherThreadKeepTheirOrder(Transport transport) throws IOException {
    byte[] sent = new byte[4 << 20];
    new Random(1).nextBytes(sent);
    CompletableFuture<SocketChannel> accepted = new CompletableFuture<>();
    try (Loop loop = Loopback.start(transport);
        Socket client = Loopback.connect(Loopback.listen(loop, accepted::complete))) {
      SocketChannel channel = accepted.join();
      ChannelFuture last = null;
      for (int offset = 0; offset < sent.length; offset += 1024) {
        last = channel.write(Unpooled.wrappedBuffer(sent, offset, 1024));
      }
      loop.execute(() -> loop.execute(channel::flush));
      last.addListener(written -> channel.close());
      assertThat(Arrays.mismatch(client.getInputStream().readAllBytes(), sent)).isEqualTo(-1);
    }
  }

  @EachTransport
  void writeQueuedBeforeTheShutdownIsSent(Transport transport) throws IOException {
    CompletableFuture<SocketChannel> accepted = new CompletableFuture<>();
    try (Loop loop = Loopback.start(transport);
        Socket client = Loopback.connect(Loopback.listen(loop, accepted::complete))) {
      SocketChannel channel = accepted.join();
      turn(loop);
      CompletableFuture<Void> release = new CompletableFuture<>();
      // From the check phase, so that the write is still queued when the loop sees the request.
      loop.call(() -> loop.immediate().thenRun(() -> loop.setImmediate(release::join))).join();
      channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[] {7}));
      loop.asNetty().shutdownGracefully(0, 0, SECONDS);
      release.complete(null);
      assertThat(client.getInputStream().readAllBytes()).containsExactly(7);
    }
  }

  @EachTransport
  @SuppressWarnings("deprecation") // shutdown() cuts the quiet period short.
  void gracefulShutdownClosesChannelsAndCancelsTimersAtOnceButStillTakesTasks(Transport transport)
      throws Exception {
    Loop loop = Loopback.start(transport);
    IoEventLoop netty = loop.asNetty();
    ChannelFuture server = Loopback.listen(loop, Loopback::echo);
    try (Socket client = Loopback.connect(server)) {
      assertThat(Loopback.exchange(client, 1)).isEqualTo(1);
      ScheduledFuture<?> timer = netty.schedule(() -> {}, 1, HOURS);

      netty.shutdownGracefully(1, 1, HOURS);

      assertThat(netty.isShuttingDown()).isTrue();
      assertThat(client.getInputStream().read()).isEqualTo(-1);
      server.channel().closeFuture().sync();
      assertThat(timer.await().isCancelled()).isTrue();
      assertThat(netty.submit(() -> "taken").get()).isEqualTo("taken");
      assertThat(netty.isShutdown()).isFalse();
      assertThat(netty.awaitTermination(1, MILLISECONDS)).isFalse();
    } finally {
      netty.shutdown();
      loop.close();
    }
    assertThat(netty.isShutdown()).isTrue();
    assertThat(netty.isTerminated()).isTrue();
    assertThatThrownBy(() -> netty.execute(() -> {}))
        .isInstanceOf(RejectedExecutionException.class);
    assertThatThrownBy(() -> netty.schedule(() -> {}, 0, SECONDS))
        .isInstanceOf(RejectedExecutionException.class);
  }

  @EachTransport
  void gracefulShutdownEndsAQuietPeriodAfterTheLastTask(Transport transport) throws Exception {
    Loop loop = Loopback.start(transport);
    Loopback.addIdleChannel(loop);
    AtomicLong lastTaskNanos = new AtomicLong();
    loop.execute(
        () -> {
          loop.asNetty().shutdownGracefully(50, 3_600_000, MILLISECONDS);
          loop.execute(() -> lastTaskNanos.set(System.nanoTime()));
        });
    loop.asNetty().terminationFuture().sync();
    assertThat(System.nanoTime() - lastTaskNanos.get()).isGreaterThanOrEqualTo(50_000_000);
  }

  @EachTransport
  void timeoutEndsAGracefulShutdownThatNeverGetsQuiet(Transport transport) throws Exception {
    Loop loop = Loop.builder().transport(transport).errorHandler(trace::add).start("busy");
    Loopback.addIdleChannel(loop);
    loop.execute(
        new Runnable() {
          @Override
          public void run() {
            loop.execute(this);
          }
        });
    loop.asNetty().shutdownGracefully(20, 40, MILLISECONDS).sync();
    assertThat(trace).singleElement().isInstanceOf(RejectedExecutionException.class);
  }

  @EachTransport
  void groupTerminatesWhenAllItsLoopsHaveAndTellsListenersElsewhere(Transport transport)
      throws Exception {
    LoopGroup group = Loop.builder().transport(transport).startGroup("g", 2);
    IoEventLoopGroup netty = group.asNetty();
    group.loops().forEach(Loopback::addIdleChannel);
    CompletableFuture<Thread> told = new CompletableFuture<>();
    netty.terminationFuture().addListener(done -> told.complete(Thread.currentThread()));

    group.loops().get(0).close();
    assertThat(
            List.of(
                netty.isShuttingDown(), netty.isShutdown(), netty.isTerminated(), told.isDone()))
        .containsOnly(false);
    assertThatIllegalArgumentException().isThrownBy(() -> netty.shutdownGracefully(2, 1, SECONDS));

    netty.shutdownGracefully(0, 1, SECONDS);
    assertThat(netty.awaitTermination(1, HOURS)).isTrue();
    assertThat(List.of(netty.isShuttingDown(), netty.isShutdown(), netty.isTerminated()))
        .containsOnly(true);
    assertThat(Engine.isLoopThread(told.join())).isFalse();
  }

  @Test
  @SuppressWarnings("deprecation") // Still part of ExecutorService.
  void shutdownRefusesOtherThreadsAtOnceAndKeepsTheOrderOfWhatWasAccepted() {
    try (Loop loop = Loop.start("abrupt")) {
      CompletableFuture<Void> release = hold(loop);
      loop.execute(() -> loop.execute(() -> trace.add("from the loop")));
      loop.execute(() -> trace.add("accepted"));
      loop.asNetty().shutdown();
      Throwable refusal = catchThrowable(() -> loop.execute(() -> trace.add("late")));
      release.complete(null);
      assertThat(refusal).isInstanceOf(RejectedExecutionException.class);
    }
    assertThat(trace).containsExactly("accepted", "from the loop");
  }

  @Test
  void anErrorWhileAChannelRegistersFailsItsPromise() {
    OutOfMemoryError full = new OutOfMemoryError("expected");
    try (Loop loop = Loopback.start(Transport.NIO)) {
      tell(
          loop,
          () ->
              engine(loop)
                  .poller()
                  .watch(
                      channel -> {
                        throw full;
                      }));

      assertThat(Loopback.listen(loop, connection -> {}).awaitUninterruptibly().cause())
          .isSameAs(full);
    }
  }
}
