package io.phaseloop.internal.io;

import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.IoEvent;
import io.netty.channel.IoHandle;
import io.netty.channel.IoRegistration;
import io.netty.channel.MaxMessagesRecvByteBufAllocator;
import io.netty.channel.ServerChannel;
import io.netty.channel.kqueue.KQueueServerSocketChannel;
import io.netty.channel.kqueue.KQueueSocketChannel;
import io.netty.channel.unix.FileDescriptor;
import io.netty.channel.unix.Socket;
import io.netty.util.AttributeKey;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Accepts for the library's own TCP servers on kqueue, in place of Netty. macOS refuses options on
 * the socket of a client that has reset, so Netty's channel for it cannot be made, and Netty then
 * never closes the descriptor. Here that client is closed and skipped. The loop's thread owns it.
 */
@SuppressWarnings("try") // The signature of close() is Netty's.
final class KQueueAccepts implements IoHandle {
  private static final AttributeKey<KQueueAccepts> KEY =
      AttributeKey.valueOf(KQueueAccepts.class, "accepts");

  private final KQueueServerSocketChannel server;

  /** Room for what accept writes: a length, an IPv6 address, its scope and a port. */
  private final byte[] peerAddress = new byte[25];

  private KQueueAccepts(KQueueServerSocketChannel server) {
    this.server = server;
  }

  static ServerChannel newServer() {
    KQueueServerSocketChannel server = new KQueueServerSocketChannel();
    server.attr(KEY).set(new KQueueAccepts(server));
    return server;
  }

  /** Null unless the channel came from {@link #newServer()}. */
  static @Nullable KQueueAccepts of(Channel channel) {
    return channel.hasAttr(KEY) ? channel.attr(KEY).get() : null;
  }

  @Override
  public void handle(IoRegistration registration, IoEvent event) {
    MaxMessagesRecvByteBufAllocator limit = server.config().getRecvByteBufAllocator();
    int most = limit.maxMessagesPerRead();
    try {
      for (int i = 0; i < most && server.isOpen() && server.config().isAutoRead(); i++) {
        int descriptor = ((Socket) server.fd()).accept(peerAddress);
        if (descriptor < 0) {
          return;
        }
        if (!handOn(descriptor)) {
          new FileDescriptor(descriptor).close();
        }
      }
    } catch (IOException failure) {
      server.pipeline().fireExceptionCaught(failure);
    }
  }

  /** Returns false if the client has reset. */
  private boolean handOn(int descriptor) {
    KQueueSocketChannel accepted;
    try {
      accepted = new KQueueSocketChannel(descriptor);
    } catch (ChannelException refused) {
      return false;
    }
    if (!accepted.isActive() || accepted.remoteAddress() == null) {
      return false;
    }
    server.pipeline().fireChannelRead(accepted);
    return true;
  }

  @Override
  public void close() {
    // It is never registered. The channel has a handle of its own.
  }
}
