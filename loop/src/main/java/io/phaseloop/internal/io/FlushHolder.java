package io.phaseloop.internal.io;

import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import org.jspecify.annotations.Nullable;

/**
 * Holds back a socket's flushes, so that several become one system call. It sits at the head of the
 * pipeline, below any TLS. A full buffer is sent at once, and so is everything before a close. The
 * loop's thread owns it.
 */
public class FlushHolder extends ChannelDuplexHandler {
  /** Set while a flush is held. */
  private @Nullable ChannelHandlerContext holding;

  public FlushHolder() {}

  /** Sends what is held, if anything is. */
  public final void release() {
    ChannelHandlerContext context = holding;
    if (context != null) {
      holding = null;
      context.flush();
    }
  }

  /** Asked for the first flush since the last release. */
  protected boolean mayHold(ChannelHandlerContext context) {
    return true;
  }

  @Override
  public final void flush(ChannelHandlerContext context) {
    if (context.channel().isWritable() && (holding != null || mayHold(context))) {
      holding = context;
    } else {
      holding = null;
      context.flush();
    }
  }

  @Override
  public final void close(ChannelHandlerContext context, ChannelPromise promise) {
    release();
    var unused = context.close(promise);
  }

  @Override
  public final void disconnect(ChannelHandlerContext context, ChannelPromise promise) {
    release();
    var unused = context.disconnect(promise);
  }

  @Override
  public final void deregister(ChannelHandlerContext context, ChannelPromise promise) {
    release();
    var unused = context.deregister(promise);
  }

  /**
   * Flushes once the peer's end has been read, because the transport then closes the socket without
   * passing through {@link #close}.
   */
  @Override
  @SuppressWarnings("deprecation") // The transports themselves use this type of handle.
  public final void channelReadComplete(ChannelHandlerContext context) {
    context.fireChannelReadComplete();
    if (holding != null && context.channel().unsafe().recvBufAllocHandle().lastBytesRead() < 0) {
      release();
    }
  }

  @Override
  public final void handlerRemoved(ChannelHandlerContext context) {
    release();
  }
}
