package io.phaseloop.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.socket.SocketChannel;
import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.io.IoDriver;
import io.phaseloop.net.internal.Line;
import io.phaseloop.stream.Callback;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetConnectedException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The last handler of a socket's channel: it copies between users' heap chunks and Netty's pooled
 * buffers, so that no pooled buffer outlives a read or a write. The loop's thread owns it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Listeners have the outcomes that matter.
final class Wire extends ChannelInboundHandlerAdapter {
  /** The most direct memory that one socket's write holds, however large the chunk. */
  private static final int SLICE_BYTES = 256 * 1024;

  /**
   * How much is written without a wait before the rest of the loop gets a turn. It is more than a
   * kernel buffers, so only a peer that keeps up with an endless source meets it.
   */
  private static final int BURST_BYTES = 8 * 1024 * 1024;

  // As in Node, a peer that misses ten probes, a second apart, is gone.
  private static final int PROBE_SECONDS = 1;
  private static final int PROBES = 10;

  final DuplexChannel channel;
  long bytesRead;
  long bytesWritten;

  /** Set while a protocol has taken over from the socket's stream. */
  Line.@Nullable Reader reader;

  private final Engine engine;
  private final Socket socket;
  private int burstBytes;

  Wire(Engine engine, Socket socket, DuplexChannel channel) {
    this.engine = engine;
    this.socket = socket;
    this.channel = channel;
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

  /** Sends the end, and calls back in the pending phase. */
  void shutDown(Callback done) {
    ChannelFuture outcome = channel.shutdownOutput();
    outcome.addListener(
        future -> engine.callbacks().addPending(() -> shutDownDone(future.cause(), done)));
  }

  void setKeepAlive(Duration idle) {
    setOption(ChannelOption.SO_KEEPALIVE, !idle.isZero());
    if (!idle.isZero()) {
      int seconds = (int) Math.max(1, idle.toSeconds());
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
        // macOS refuses options once the peer has reset.
        socket.broke(refused, "setsockopt");
      }
    }
  }

  private void shutDownDone(@Nullable Throwable error, Callback done) {
    // A peer that has gone needs no end. If it left with a reset, the next read says so.
    if (error == null || error instanceof NotYetConnectedException) {
      done.done();
    } else {
      failed(error, "shutdown");
    }
  }

  void failed(Throwable error, String operation) {
    if (error instanceof ClosedChannelException && error.getCause() == null) {
      socket.closedByLoop();
    } else {
      socket.broke(error, operation);
    }
  }

  /** One batch of chunks, on its way out a slice at a time. */
  private final class Write implements Runnable {
    private final List<ByteBuffer> chunks;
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
          ((Loop) engine.front()).setImmediate(this);
          return;
        }
        int size = (int) Math.min(bytesLeft, SLICE_BYTES);
        ChannelFuture sent = channel.writeAndFlush(slice(size));
        if (!sent.isDone()) {
          burstBytes = 0;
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

    private ByteBuf slice(int size) {
      ByteBuf slice = channel.alloc().directBuffer(size, size);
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
      bytesWritten += size;
      socket.touch();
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
