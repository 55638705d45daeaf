package io.phaseloop.internal.io;

import static io.phaseloop.testing.Loops.ask;
import static io.phaseloop.testing.Loops.engine;
import static io.phaseloop.testing.Loops.hold;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.HttpServerExpectContinueHandler;
import io.netty.handler.ssl.SslHandler;
import io.phaseloop.Loop;
import io.phaseloop.Transport;
import io.phaseloop.testing.Certificates;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loopback;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Flushes that leave together: those that other threads queue, and those of a shared loop. */
@SuppressWarnings("FutureReturnValueIgnored") // The client notices a failed write.
class FlushBatchTest {
  /** What Netty counts as pending for a write of one byte that is still a task. */
  private static final int QUEUED_TASK_BYTES = 33;

  @AutoClose private Loop loop;
  @AutoClose private Socket client;
  private SocketChannel channel;

  @EachTransport
  void writesQueuedInARowAreFlushedOnceAndLeaveNoHandler(Transport transport) throws IOException {
    connect(transport, false, FlushBatchTest::speakHttp);
    List<Integer> flushedBefore = new ArrayList<>();
    channel
        .pipeline()
        .addLast(
            new ChannelOutboundHandlerAdapter() {
              private final List<ChannelPromise> earlier = new ArrayList<>();

              @Override
              public void write(ChannelHandlerContext context, Object data, ChannelPromise done) {
                flushedBefore.add(
                    flushed() + (int) earlier.stream().filter(ChannelPromise::isDone).count());
                earlier.add(done);
                context.write(data, done);
              }
            });
    List<String> handlers = ask(loop, channel.pipeline()::names);

    CompletableFuture<Void> release = hold(loop);
    List.of("a", "b", "c").forEach(text -> channel.writeAndFlush(bytes(text)));
    CompletableFuture<Integer> heldAfter = CompletableFuture.supplyAsync(this::unflushed, loop);
    channel.writeAndFlush(bytes("d"));
    release.complete(null);

    assertThat(read(4)).isEqualTo("abcd");
    assertThat(ask(loop, () -> flushedBefore)).containsExactly(0, 0, 0, 3);
    assertThat(heldAfter.join()).isZero();
    assertThat(ask(loop, channel.pipeline()::names)).isEqualTo(handlers);
  }

  @EachTransport
  void aQueuedWriteThatClosesTheSocketLosesNoneBeforeIt(Transport transport) throws IOException {
    connect(transport, false, FlushBatchTest::speakHttp);
    channel
        .pipeline()
        .addLast(
            new ChannelOutboundHandlerAdapter() {
              @Override
              public void write(ChannelHandlerContext context, Object data, ChannelPromise done) {
                Object unused =
                    data instanceof ByteBuf ? context.write(data, done) : context.close(done);
              }
            });

    CompletableFuture<Void> release = hold(loop);
    channel.writeAndFlush(bytes("a"));
    channel.writeAndFlush("close");
    release.complete(null);

    assertThat(rest()).isEqualTo("a");
  }

  @ParameterizedTest
  @MethodSource("batching")
  void aQueuedWriteThatHalfClosesLosesNoneBeforeIt(Transport transport) throws IOException {
    connect(transport, false, accepted -> {});
    channel
        .pipeline()
        .addLast(
            new ChannelOutboundHandlerAdapter() {
              @Override
              public void write(ChannelHandlerContext context, Object data, ChannelPromise done) {
                Object unused =
                    data instanceof ByteBuf
                        ? context.write(data, done)
                        : channel.shutdownOutput(done);
              }
            });

    CompletableFuture<Void> release = hold(loop);
    channel.writeAndFlush(bytes("a"));
    channel.writeAndFlush("end");
    release.complete(null);

    assertThat(rest()).isEqualTo("a");
  }

  @ParameterizedTest
  @MethodSource("batching")
  void aSharedLoopFlushesAfterItsTasksSoOneThatBlocksHoldsItsWriteBack(Transport transport)
      throws IOException {
    connect(transport, true, FlushBatchTest::speakHttp);
    CompletableFuture<Integer> held = new CompletableFuture<>();
    CompletableFuture<Void> release = new CompletableFuture<>();

    loop.execute(
        () -> {
          channel.writeAndFlush(bytes("a"));
          channel.writeAndFlush(bytes("b"));
          held.complete(unflushed());
          release.join();
        });

    assertThat(held.join()).isOne();
    assertThat(client.getInputStream().available()).isZero();
    release.complete(null);
    assertThat(read(2)).isEqualTo("ab");
  }

  @ParameterizedTest
  @MethodSource("batching")
  void aWriteFromATimerIsSentBeforeTheLoopSleeps(Transport transport) throws IOException {
    connect(transport, true, FlushBatchTest::speakHttp);

    loop.execute(() -> loop.setTimeout(() -> channel.writeAndFlush(bytes("a")), Duration.ZERO));

    assertThat(read(1)).isEqualTo("a");
  }

  @ParameterizedTest
  @MethodSource("batching")
  void aFullBufferIsSentAtOnce(Transport transport) {
    connect(transport, true, FlushBatchTest::speakHttp);
    int full = channel.config().getWriteBufferHighWaterMark() + 1;

    int held =
        ask(
            loop,
            () -> {
              channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[full]));
              return unflushed();
            });

    assertThat(held).isZero();
  }

  @ParameterizedTest
  @MethodSource("batching")
  void aFlushPrecedesAClose(Transport transport) throws IOException {
    connect(transport, true, FlushBatchTest::speakHttp);

    loop.execute(
        () -> {
          channel.writeAndFlush(bytes("a"));
          channel.close();
        });

    assertThat(rest()).isEqualTo("a");
  }

  @ParameterizedTest
  @MethodSource("batching")
  void aFlushPrecedesAHalfClose(Transport transport) throws IOException {
    connect(transport, true, accepted -> {});

    loop.execute(
        () -> {
          channel.writeAndFlush(bytes("a"));
          channel.shutdownOutput();
        });

    assertThat(rest()).isEqualTo("a");
  }

  @ParameterizedTest
  @MethodSource("batching")
  void aFlushPrecedesTheCloseThatThePeersEndBrings(Transport transport) throws IOException {
    connect(
        transport,
        true,
        accepted -> {
          speakHttp(accepted);
          Loopback.echo(accepted);
        });

    CompletableFuture<Void> release = hold(loop);
    client.getOutputStream().write('a');
    client.shutdownOutput();
    release.complete(null);

    assertThat(rest()).isEqualTo("a");
  }

  @ParameterizedTest
  @MethodSource("batching")
  void aFlushPrecedesTheEndOfTheLoop(Transport transport) throws IOException {
    connect(transport, true, FlushBatchTest::speakHttp);

    loop.execute(
        () -> {
          channel.writeAndFlush(bytes("a"));
          loop.close();
        });

    assertThat(rest()).isEqualTo("a");
  }

  @ParameterizedTest
  @MethodSource("batching")
  void aFlushPrecedesTheShutdownOfTls(Transport transport) throws IOException {
    SSLEngine server = Certificates.jdk().createSSLEngine();
    server.setUseClientMode(false);
    SslHandler tls = new SslHandler(server);
    connect(
        transport,
        true,
        accepted -> {
          accepted.pipeline().addFirst(tls);
          speakHttp(accepted);
        });
    SSLSocket secure =
        (SSLSocket)
            Certificates.jdk().getSocketFactory().createSocket(client, "localhost", 0, true);
    client = secure;
    secure.startHandshake();
    tls.handshakeFuture().syncUninterruptibly();

    loop.execute(
        () -> {
          channel.writeAndFlush(bytes("a"));
          channel.writeAndFlush(bytes("b"));
          tls.closeOutbound();
        });

    assertThat(rest()).isEqualTo("ab");
  }

  /** On io_uring a flush makes no system call, and is not held. */
  static List<Transport> batching() {
    return Loopback.transports().stream().filter(each -> each != Transport.IO_URING).toList();
  }

  private void connect(Transport transport, boolean shared, Consumer<SocketChannel> setUp) {
    loop = Loopback.start(transport);
    if (shared) {
      engine(loop).poller().flushes().switchOn();
    }
    CompletableFuture<SocketChannel> accepted = new CompletableFuture<>();
    ChannelFuture server = Loopback.listen(loop, setUp.andThen(accepted::complete));
    client = Loopback.connect(server);
    channel = accepted.join();
    ask(loop, () -> true);
  }

  /** A handler of HTTP's that passes bytes on as they are. */
  private static void speakHttp(SocketChannel channel) {
    channel.pipeline().addLast(new HttpServerExpectContinueHandler());
  }

  /** The writes that the transport has been told to send, and has not finished. */
  private int flushed() {
    return channel.unsafe().outboundBuffer().size();
  }

  /** One if bytes are buffered and none is being sent, or else zero. */
  private int unflushed() {
    long pending = channel.unsafe().outboundBuffer().totalPendingWriteBytes();
    return flushed() == 0 && pending > QUEUED_TASK_BYTES ? 1 : 0;
  }

  private String read(int count) throws IOException {
    return new String(client.getInputStream().readNBytes(count), US_ASCII);
  }

  private String rest() throws IOException {
    return new String(client.getInputStream().readAllBytes(), US_ASCII);
  }

  private static ByteBuf bytes(String text) {
    return Unpooled.copiedBuffer(text, US_ASCII);
  }
}
