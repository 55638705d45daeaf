package io.phaseloop.net;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import java.util.ArrayList;
import java.util.List;

/** Stands between a socket and the kernel. */
final class Wiretap {
  private Wiretap() {}

  /** The size of each buffer that the socket hands on from now. */
  static List<Integer> on(Socket socket) {
    List<Integer> sizes = new ArrayList<>();
    socket
        .channel()
        .pipeline()
        .addFirst(
            new ChannelOutboundHandlerAdapter() {
              @Override
              public void write(ChannelHandlerContext context, Object bytes, ChannelPromise sent) {
                if (bytes instanceof ByteBuf buffer) {
                  sizes.add(buffer.readableBytes());
                }
                var unused = context.write(bytes, sent);
              }
            });
    return sizes;
  }

  /** Completes every write at once, as a peer that always keeps up would. */
  static void swallowWrites(Socket socket) {
    socket
        .channel()
        .pipeline()
        .addFirst(
            new ChannelOutboundHandlerAdapter() {
              @Override
              public void write(ChannelHandlerContext context, Object bytes, ChannelPromise sent) {
                ((ByteBuf) bytes).release();
                sent.trySuccess();
              }
            });
  }
}
