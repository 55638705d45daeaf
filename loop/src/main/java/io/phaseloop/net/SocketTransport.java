package io.phaseloop.net;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.unix.UnixChannel;
import io.phaseloop.Loop;
import io.phaseloop.SystemException;
import io.phaseloop.fs.internal.BorrowedFile;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.io.IoDriver;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.net.internal.RawConnection;
import io.phaseloop.net.internal.tls.TlsErrors;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.ReadableStream;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetConnectedException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The last handler of a socket's channel, between the socket's chunks and Netty's pooled buffers.
 * No pooled buffer outlives a read or a write: what is read is copied to the heap, or lent to a
 * pipe. The loop's thread owns it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Listeners have the outcomes that matter.
final class SocketTransport extends ChannelInboundHandlerAdapter {
  // As in Node, a peer that misses ten probes, a second apart, is gone.
  private static final int PROBE_SECONDS = 1;
  private static final int PROBES = 10;

  /** Linux refuses a longer wait for the first probe. */
  private static final int MOST_IDLE_SECONDS = 32_767;

  final Socket socket;
  final DuplexChannel channel;
  final @Nullable TlsLayer tls;
  long bytesRead;
  long bytesWritten;

  /** Set while a protocol has taken over from the socket's stream. */
  RawConnection.@Nullable Reader reader;

  /** How much has been written since a write last had to wait. */
  int burstBytes;

  private final Engine engine;

  /** Null under TLS, and on NIO and io_uring, where only the channel may write. */
  private final io.netty.channel.unix.@Nullable Socket descriptor;

  SocketTransport(
      Engine engine, Socket socket, DuplexChannel channel, @Nullable TlsOptions secure) {
    this.engine = engine;
    this.socket = socket;
    this.channel = channel;
    this.tls = secure == null ? null : new TlsLayer(engine, socket, secure);
    this.descriptor =
        secure == null
                && !engine.poller().driver().reportsCompletions()
                && channel instanceof UnixChannel unix
                && unix.fd() instanceof io.netty.channel.unix.Socket own
            ? own
            : null;
  }

  /** Joins the channel, and sets it up. */
  void attach(SocketOptions options) {
    if (tls != null) {
      channel.pipeline().addLast("tls", tls);
    }
    channel.pipeline().addLast("transport", this);
    ReadGate.of(channel).allowLargeReads(this);
    if (!options.values.noDelay) {
      setOption(ChannelOption.TCP_NODELAY, false);
    }
    if (!options.values.keepAlive.isZero()) {
      setKeepAlive(options.values.keepAlive);
    }
  }

  /** Calls back at once, or under TLS after the handshake. A server's side gives no address. */
  void open(@Nullable SocketAddress server, Runnable opened) {
    if (tls == null) {
      opened.run();
    } else {
      tls.start(server, opened);
    }
  }

  void close() {
    if (reader != null) {
      reader.closing();
    }
    channel.close();
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf bytes = (ByteBuf) message;
    if (reader != null) {
      bytesRead += bytes.readableBytes();
      socket.touch();
      reader.received(bytes);
      return;
    }
    boolean hasRoom;
    try {
      bytesRead += bytes.readableBytes();
      hasRoom = socket.received(bytes);
    } finally {
      bytes.release();
    }
    if (hasRoom) {
      // Asked for later, the read would first be switched off in the poller and then on again.
      context.read();
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {
      socket.peerEnded();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
    socket.broke(error, "read");
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    socket.closedByLoop();
  }

  /**
   * How much the next read may bring while bytes pour in, or 0 for the usual amount. Large reads
   * take fewer system calls and acknowledgements. A reader allows one only while it holds nothing
   * and passes bytes straight on. If it stalls just then, it holds no more than its buffers would
   * have come to by small reads.
   */
  int largeReadBytes() {
    return reader != null ? reader.largeReadBytes() : socket.largeReadBytes();
  }

  /**
   * Writes chunks, and calls back once the kernel has them all. If one of them is lent, none is
   * touched after this call.
   */
  void write(List<ByteBuffer> chunks, boolean lent, Callback done) {
    new SocketWrite(this, chunks, lent, done).run();
  }

  /** A buffer of the kind that {@link #send} takes without a further copy. */
  ByteBuf allocate(int bytes) {
    return tls == null || tls.prefersDirectBuffers()
        ? channel.alloc().directBuffer(bytes, bytes)
        : channel.alloc().heapBuffer(bytes, bytes);
  }

  /** Takes a buffer, and sends it after all that was written before. */
  ChannelFuture send(ByteBuf bytes) {
    var idle = idleDescriptor();
    if (idle != null && bytes.isReadable()) {
      try {
        ByteBuffer view = bytes.internalNioBuffer(bytes.readerIndex(), bytes.readableBytes());
        bytes.skipBytes(idle.send(view, view.position(), view.limit()));
      } catch (IOException | NotYetConnectedException failure) {
        bytes.release();
        return channel.newFailedFuture(failure);
      }
      if (!bytes.isReadable()) {
        bytes.release();
        return channel.newSucceededFuture();
      }
    }
    return channel.writeAndFlush(bytes);
  }

  /** Offers the kernel some bytes of a direct buffer, and returns how many it has taken at once. */
  int trySend(ByteBuffer bytes, int size) throws IOException {
    var idle = idleDescriptor();
    return idle == null ? 0 : idle.send(bytes, bytes.position(), bytes.position() + size);
  }

  Loop loop() {
    return Engines.loopOf(engine);
  }

  /** A sink's {@code doTransfer}: sends a file with no copy, or returns false. */
  boolean transfer(ReadableStream<?> source, Callback done) {
    Optional<BorrowedFile> borrowedFile = borrow(source);
    borrowedFile.ifPresent(lent -> send(lent, done));
    return borrowedFile.isPresent();
  }

  /**
   * On io_uring Netty would splice, which cannot be stopped before the file closes and goes wrong
   * past 2 GiB.
   */
  boolean canSendFiles() {
    return tls == null && !engine.poller().driver().reportsCompletions();
  }

  Optional<BorrowedFile> borrow(ReadableStream<?> source) {
    return canSendFiles() ? BorrowedFile.from(source) : Optional.empty();
  }

  void send(BorrowedFile file, Callback done) {
    new FileSend(engine, socket, file, done).start();
  }

  /** The kernel has taken this many bytes. */
  void count(long bytes) {
    bytesWritten += bytes;
    socket.touch();
  }

  /** Sends the end, and calls back in the pending phase. */
  void shutDown(Callback done) {
    if (tls == null) {
      sendFin(done);
      return;
    }
    // If the peer has gone, what it sent before must stay to be read.
    channel.config().setAutoClose(false);
    tls.endOutput()
        .addListener(
            sent -> {
              if (sent.isSuccess()) {
                sendFin(done);
              } else {
                engine.callbacks().addPending(() -> shutDownDone(sent.cause(), done));
              }
            });
  }

  void setKeepAlive(Duration idle) {
    setOption(ChannelOption.SO_KEEPALIVE, !idle.isZero());
    if (!idle.isZero()) {
      int seconds = (int) Math.min(Math.max(1, idle.toSeconds()), MOST_IDLE_SECONDS);
      IoDriver driver = engine.poller().driver();
      driver.keepAliveOptions(seconds, PROBE_SECONDS, PROBES).forEach(this::setOption);
    }
  }

  /** Sets an option of TCP. It means nothing to a Unix socket. */
  <T> void setOption(ChannelOption<T> option, T value) {
    if (channel instanceof SocketChannel && !socket.isDestroyed()) {
      try {
        channel.config().setOption(option, value);
      } catch (ChannelException refused) {
        // Every value is valid, but macOS refuses options once both directions are shut, as by a
        // reset. They no longer matter then, and reading still gets the bytes and the true ending.
      }
    }
  }

  private void sendFin(Callback done) {
    ChannelFuture outcome = channel.shutdownOutput();
    outcome.addListener(
        future -> engine.callbacks().addPending(() -> shutDownDone(future.cause(), done)));
  }

  private void shutDownDone(@Nullable Throwable error, Callback done) {
    // A peer that has gone needs no end. If it left with a reset, the next read says so.
    if (error == null
        || error instanceof NotYetConnectedException
        || (tls != null && tls.hasEnded())) {
      done.done();
    } else {
      failed(error, "shutdown");
    }
  }

  void failed(Throwable reported, String operation) {
    Throwable error = ReadGate.causeOfFailedWrite(channel, reported);
    boolean closed = error instanceof ClosedChannelException && error.getCause() == null;
    if (tls != null && !engine.lifecycle().isClosing()) {
      socket.broke(
          closed ? SystemException.of("EPIPE", operation) : TlsErrors.coded(error), operation);
    } else if (closed) {
      socket.closedByLoop();
    } else {
      socket.broke(error, operation);
    }
  }

  /**
   * The descriptor, if bytes may be sent past the channel: nothing is queued before them, and no
   * handler would change or count them. Unlike the channel, it keeps no hold on bytes that the
   * kernel has no room for, so it can be given a lent chunk. It also spares a write its promise and
   * its queue entry.
   */
  private io.netty.channel.unix.@Nullable Socket idleDescriptor() {
    if (descriptor == null || !channel.isActive()) {
      return null;
    }
    ChannelOutboundBuffer queue = channel.unsafe().outboundBuffer();
    boolean idle = queue != null && queue.totalPendingWriteBytes() == 0;
    return idle && channel.pipeline().first() instanceof ReadGate ? descriptor : null;
  }
}
