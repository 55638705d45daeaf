package io.phaseloop.internal.io;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.channel.FileRegion;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.DuplexChannel;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tells a test's loop whether the kernel may still hold something for its sockets. A TCP connection
 * with both ends on the loop is at rest as soon as each end has read all that the other wrote. Any
 * other socket, and one whose peer does not read, is at rest after a quiet period of real time. The
 * loop's thread owns it.
 */
public final class InFlightTraffic {
  private record Ends(SocketAddress local, SocketAddress remote) {}

  private final Map<Ends, Meter> unpaired = new HashMap<>();
  private final Set<Meter> stirred = new HashSet<>();
  private long quietNanos = TimeUnit.MILLISECONDS.toNanos(100);

  public void setQuietNanos(long nanos) {
    quietNanos = nanos;
  }

  public long quietNanos() {
    return quietNanos;
  }

  public boolean mayBeInFlight() {
    if (!stirred.isEmpty()) {
      long nowNanos = System.nanoTime();
      stirred.removeIf(meter -> meter.isAtRest() || nowNanos - meter.stirredAtNanos > quietNanos);
    }
    return !stirred.isEmpty();
  }

  public void add(Channel channel) {
    if (!(channel instanceof ServerChannel) && channel.pipeline().get(Meter.class) == null) {
      channel.pipeline().addFirst(new Meter(channel));
    }
  }

  private static long sizeOf(Object message) {
    if (message instanceof ByteBuf bytes) {
      return bytes.readableBytes();
    }
    return message instanceof FileRegion region ? region.count() - region.transferred() : 0;
  }

  /** Counts what passes the head of one channel's pipeline. */
  private final class Meter extends ChannelDuplexHandler {
    private final Channel channel;
    private @Nullable Ends ends;
    private @Nullable Meter peer;
    private long stirredAtNanos;
    private long sent;
    private long received;
    private boolean wasActive;

    Meter(Channel channel) {
      this.channel = channel;
    }

    boolean isAtRest() {
      if (peer == null) {
        return !wasActive && !channel.isOpen();
      }
      return hasReached(peer) && peer.hasReached(this);
    }

    /** Whether all that this end sent, its end of output included, has come out at the other. */
    private boolean hasReached(Meter other) {
      if (!other.channel.isOpen()) {
        return !channel.isOpen() || (sent == other.received && hasSeenEnd());
      }
      boolean ended = !channel.isOpen() || ((DuplexChannel) channel).isOutputShutdown();
      // A handler added in front of this one, as for STARTTLS, sends bytes that are not counted
      // here.
      boolean counted = !channel.isOpen() || channel.pipeline().first() == this;
      return counted && sent == other.received && (!ended || other.hasSeenEnd());
    }

    private boolean hasSeenEnd() {
      return ((DuplexChannel) channel).isInputShutdown();
    }

    private void stir() {
      stirredAtNanos = System.nanoTime();
      stirred.add(this);
    }

    /** So that it can be put back after it has been taken out. */
    @Override
    public boolean isSharable() {
      return true;
    }

    /** The initializer has run, and may have put TLS in front. */
    @Override
    public void channelRegistered(ChannelHandlerContext context) {
      if (channel.pipeline().first() != this) {
        channel.pipeline().remove(this).addFirst(this);
      }
      context.fireChannelRegistered();
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
      wasActive = true;
      if (channel instanceof DuplexChannel
          && channel.localAddress() instanceof InetSocketAddress local
          && channel.remoteAddress() instanceof InetSocketAddress remote) {
        peer = unpaired.remove(new Ends(remote, local));
        if (peer != null) {
          peer.peer = this;
        } else {
          ends = new Ends(local, remote);
          unpaired.put(ends, this);
        }
      }
      stir();
      context.fireChannelActive();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      unpaired.remove(ends, this);
      stir();
      context.fireChannelInactive();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      received += sizeOf(message);
      stir();
      context.fireChannelRead(message);
    }

    /** A shutdown of either side is told this way. */
    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
      stir();
      context.fireUserEventTriggered(event);
    }

    /** A reader that resumes may find what its peer sent long ago. */
    @Override
    public void read(ChannelHandlerContext context) throws Exception {
      stir();
      super.read(context);
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise)
        throws Exception {
      sent += sizeOf(message);
      stir();
      super.write(context, message, promise);
    }

    @Override
    public void flush(ChannelHandlerContext context) throws Exception {
      stir();
      super.flush(context);
    }

    @Override
    public void connect(
        ChannelHandlerContext context,
        SocketAddress remote,
        SocketAddress local,
        ChannelPromise promise)
        throws Exception {
      stir();
      super.connect(context, remote, local, promise);
    }

    @Override
    public void close(ChannelHandlerContext context, ChannelPromise promise) throws Exception {
      stir();
      super.close(context, promise);
    }
  }
}
