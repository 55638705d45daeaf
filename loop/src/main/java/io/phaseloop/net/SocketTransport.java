package io.phaseloop.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.socket.SocketChannel;
import io.phaseloop.SystemException;
import io.phaseloop.fs.internal.BorrowedFile;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.io.IoDriver;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.net.internal.RawConnection;
import io.phaseloop.net.internal.tls.TlsErrors;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.ReadableStream;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetConnectedException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The last handler of a socket's channel: it copies between users' heap chunks and Netty's pooled
 * buffers, so that no pooled buffer outlives a read or a write. A large direct chunk goes out
 * uncopied. The loop's thread owns it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Listeners have the outcomes that matter.
final class SocketTransport extends ChannelInboundHandlerAdapter {
  /** The size of the copy that one socket's write holds, however large the chunk. */
  private static final int SLICE_BYTES = 64 * 1024;

  /**
   * A rest this small leaves with the slice before it, so that a chunk and its framing take one
   * system call. It has a buffer of its own, since the pool rounds large ones up to a power of two.
   */
  private static final int FRAMING_BYTES = 1024;

  /** The most of a direct chunk that is handed to the kernel at once. */
  private static final int UNCOPIED_BYTES = 256 * 1024;

  /**
   * How much is written without a wait before the rest of the loop gets a turn. It is more than a
   * kernel buffers, so only a peer that keeps up with an endless source meets it.
   */
  private static final int BURST_BYTES = 8 * 1024 * 1024;

  // As in Node, a peer that misses ten probes, a second apart, is gone.
  private static final int PROBE_SECONDS = 1;
  private static final int PROBES = 10;

  /** Linux refuses a longer wait for the first probe. */
  private static final int MOST_IDLE_SECONDS = 32_767;

  final DuplexChannel channel;
  final @Nullable TlsLayer tls;
  long bytesRead;
  long bytesWritten;

  /** Set while a protocol has taken over from the socket's stream. */
  RawConnection.@Nullable Reader reader;

  private final Engine engine;
  private final Socket socket;
  private int burstBytes;

  SocketTransport(
      Engine engine, Socket socket, DuplexChannel channel, @Nullable TlsOptions secure) {
    this.engine = engine;
    this.socket = socket;
    this.channel = channel;
    this.tls = secure == null ? null : new TlsLayer(engine, socket, secure);
  }

  /** Joins the channel, and sets it up. */
  void attach(SocketOptions options) {
    if (tls != null) {
      channel.pipeline().addLast("tls", tls);
    }
    channel.pipeline().addLast("wire", this);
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
    ByteBuffer chunk;
    try {
      chunk = ByteBuffer.wrap(ByteBufUtil.getBytes(bytes));
    } finally {
      bytes.release();
    }
    bytesRead += chunk.remaining();
    if (socket.received(chunk)) {
      // Asking inside the read spares epoll two changes of interest.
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

  /** Writes chunks that nobody else holds, and calls back once the kernel has them all. */
  void write(List<ByteBuffer> chunks, Callback done) {
    long bytes = 0;
    for (int i = 0; i < chunks.size(); i++) {
      bytes += chunks.get(i).remaining();
    }
    new Write(chunks, bytes, done).run();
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
  Optional<BorrowedFile> borrow(ReadableStream<?> source) {
    boolean copies = tls != null || engine.poller().driver().reportsCompletions();
    return copies ? Optional.empty() : BorrowedFile.from(source);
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

  /** One batch of chunks, on its way out a slice at a time. */
  private final class Write implements Runnable {
    private List<ByteBuffer> chunks;
    private final Callback done;
    private long bytesLeft;
    private int next;

    Write(List<ByteBuffer> chunks, long bytes, Callback done) {
      this.chunks = chunks;
      this.bytesLeft = bytes;
      this.done = done;
    }

    @Override
    public void run() {
      try {
        writeSlices();
      } catch (OutOfMemoryError noDirectMemory) {
        fail(noDirectMemory);
      }
    }

    private void writeSlices() {
      while (bytesLeft > 0) {
        if (burstBytes >= BURST_BYTES) {
          burstBytes = 0;
          Engines.loopOf(engine).setImmediate(this);
          return;
        }
        ByteBuf slice = slice();
        long rest = bytesLeft - slice.readableBytes();
        boolean withRest = rest > 0 && rest <= FRAMING_BYTES;
        int size = (int) (withRest ? bytesLeft : slice.readableBytes());
        if (withRest) {
          channel.write(slice); // If it fails, so does the rest.
          slice = copy((int) rest);
        }
        ChannelFuture sent = channel.writeAndFlush(slice);
        if (!sent.isDone()) {
          burstBytes = 0;
          forgetCopied();
          sent.addListener(
              future -> {
                if (count(size, future.cause())) {
                  run();
                }
              });
          return;
        }

        burstBytes += size;
        if (!count(size, sent.cause())) {
          return;
        }
      }
      done.done();
    }

    /** A peer that does not read must not make the socket hold both a chunk and its copy. */
    private void forgetCopied() {
      // Moving the rest only once half is done keeps a long batch linear.
      if (2 * next >= chunks.size()) {
        chunks = List.copyOf(chunks.subList(next, chunks.size()));
        next = 0;
      }
    }

    private ByteBuf slice() {
      ByteBuffer first = chunks.get(next);
      int size = (int) Math.min(bytesLeft, SLICE_BYTES);
      if (first.isDirect() && first.remaining() >= size && tls == null) {
        // The kernel can read it where it is.
        size = Math.min(first.remaining(), UNCOPIED_BYTES);
        int start = first.position();
        if (!first.position(start + size).hasRemaining()) {
          next++;
        }
        return Unpooled.wrappedBuffer(first.slice(start, size));
      }
      return copy(size);
    }

    private ByteBuf copy(int size) {
      ByteBuf slice =
          // The JDK's ciphers are fastest on arrays.
          tls == null
              ? channel.alloc().directBuffer(size, size)
              : channel.alloc().heapBuffer(size, size);
      while (slice.isWritable()) {
        ByteBuffer chunk = chunks.get(next);
        int limit = chunk.limit();
        if (chunk.remaining() > slice.writableBytes()) {
          chunk.limit(chunk.position() + slice.writableBytes());
        } else {
          next++;
        }
        slice.writeBytes(chunk);
        chunk.limit(limit);
      }
      return slice;
    }

    /** Returns whether the slice went out. */
    private boolean count(int size, @Nullable Throwable error) {
      if (error != null) {
        fail(error);
        return false;
      }
      bytesLeft -= size;
      SocketTransport.this.count(size);
      return true;
    }

    private void fail(Throwable error) {
      failed(error, "write");
      if (socket.isDestroyed()) {
        done.done(socket.reasonForUnwritten());
      }
    }
  }
}
