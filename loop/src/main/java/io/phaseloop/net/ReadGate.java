package io.phaseloop.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.util.UncheckedBooleanSupplier;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.io.Poller;
import io.phaseloop.internal.support.Engines;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The first handler of every socket. It makes {@code read()} strict on all transports: one call
 * gives one buffer, an event of the loop gives at most one, and the peer's end is a {@link
 * ChannelInputShutdownEvent} that leaves the channel open. The loop's thread owns it.
 *
 * <p>Netty's manual reads alone do not give that. Once the peer has ended or reset, every native
 * transport empties the kernel's buffer, megabytes of it, asked or not. Here such a read gets a
 * buffer with no room, and an error that it meets waits for the next {@code read()}. And NIO closes
 * a Unix socket at the peer's end, dropping the reply; here Netty never sees a read find that end.
 *
 * <p>Only a read can end the input. If a transport shuts it on its own, bytes may be lost, so that
 * is an error and never a clean end.
 */
final class ReadGate extends ChannelDuplexHandler
    implements Poller.ReadPacer, RecvByteBufAllocator, Runnable {
  private static final int READ_BYTES = 64 * 1024;

  private static final RecvByteBufAllocator SIZES =
      new AdaptiveRecvByteBufAllocator(2048, 2048, READ_BYTES);

  private final Engine engine;

  /** Whether Netty may read several times for one event. On io_uring an event is one read. */
  private final boolean readsInBatches;

  /** Null where reads are never large. */
  private @Nullable SocketTransport reader;

  private int lastReadBytes;
  private boolean wanted;

  /** Whether the current event has had its one read. A tick clears this after the event. */
  private boolean spent;

  /** Whether the latest read was given an empty buffer, because nobody had asked for it. */
  private boolean withheld;

  /** An error that a read met before anyone had asked for that read. */
  private @Nullable Throwable heldError;

  private boolean failed;
  private boolean ended;
  private boolean endAnnounced;

  private ReadGate(Engine engine, boolean readsInBatches) {
    this.engine = engine;
    this.readsInBatches = readsInBatches;
  }

  /** Gates a new channel and registers it, which on the loop's thread is done on return. */
  static ChannelFuture register(Engine engine, Channel channel) {
    ReadGate gate = new ReadGate(engine, !engine.poller().driver().reportsCompletions());
    ChannelConfig config = channel.config();
    config.setAutoRead(false);
    config.setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
    config.setRecvByteBufAllocator(gate);
    channel.pipeline().addFirst("read-gate", gate);
    EventLoop loop = Engines.loopOf(engine).asNetty();
    return loop.register(channel);
  }

  static ReadGate of(Channel channel) {
    return channel.config().getRecvByteBufAllocator();
  }

  /** On io_uring a read holds its buffer while it waits, so there it stays small. */
  void allowLargeReads(SocketTransport transport) {
    reader = readsInBatches ? transport : null;
  }

  /** The kernel reports a reset only once. If a read has taken that, a write finds it here. */
  static Throwable causeOfFailedWrite(Channel channel, Throwable error) {
    ReadGate gate = of(channel);
    return gate.heldError != null ? gate.heldError : error;
  }

  @Override
  public void read(ChannelHandlerContext context) {
    if (!wanted && !ended) {
      wanted = true;
      if (heldError == null) {
        context.read();
      } else {
        reportLater(context);
      }
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
    failed = true;
    if (!withheld || !(error instanceof IOException)) {
      context.fireExceptionCaught(error);
    } else if (heldError == null) {
      heldError = error;
      if (wanted) {
        reportLater(context);
      }
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (!(event instanceof ChannelInputShutdownEvent)) {
      context.fireUserEventTriggered(event);
    } else if (!failed && !ended && context.channel().isActive()) {
      failed = true;
      context.fireExceptionCaught(
          new IOException("the transport shut the input before its end was read"));
    }
  }

  /** Reports the held error in a callback of its own, as a real read would. */
  private void reportLater(ChannelHandlerContext context) {
    engine.tryExecute(
        () -> {
          if (heldError != null && context.channel().isOpen()) {
            context.fireExceptionCaught(heldError);
          }
        });
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    context.fireChannelReadComplete();
    if (ended && !endAnnounced) {
      endAnnounced = true;
      // At the end of input the socket stays readable for ever. Toggling this is Netty's only
      // public way to stop polling it.
      context.channel().config().setAutoRead(true).setAutoRead(false);
      context.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
    } else if (wanted && context.channel().isActive()) {
      // Netty forgets a request after a read that brought nothing, so ask again.
      context.read();
    }
  }

  @Override
  public void run() {
    spent = false;
  }

  @Override
  public ExtendedHandle newHandle() {
    return new Reads();
  }

  private final class Reads extends DelegatingHandle implements ExtendedHandle {
    Reads() {
      super(SIZES.newHandle());
    }

    @Override
    public ByteBuf allocate(ByteBufAllocator allocator) {
      withheld = !wanted || spent;
      if (withheld) {
        return allocator.directBuffer(0, 0);
      }
      int large = lastReadBytes >= READ_BYTES && reader != null ? reader.largeReadBytes() : 0;
      return large > 0 ? allocator.ioBuffer(large) : super.allocate(allocator);
    }

    @Override
    public void lastBytesRead(int bytes) {
      // A read with no room returns 0, which Netty takes for the end.
      if (bytes != 0 && !withheld) {
        wanted = false;
        ended = bytes < 0;
        lastReadBytes = bytes;
        if (readsInBatches) {
          spent = true;
          engine.nextTick(ReadGate.this);
        }
      }
      super.lastBytesRead(Math.max(bytes, 0));
    }

    @Override
    public boolean continueReading() {
      return false;
    }

    @Override
    public boolean continueReading(UncheckedBooleanSupplier maybeMoreData) {
      return false;
    }
  }
}
