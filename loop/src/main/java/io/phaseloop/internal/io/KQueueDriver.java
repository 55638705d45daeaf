package io.phaseloop.internal.io;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.channel.ServerChannel;
import io.netty.channel.kqueue.KQueue;
import io.netty.channel.kqueue.KQueueDatagramChannel;
import io.netty.channel.kqueue.KQueueDomainSocketChannel;
import io.netty.channel.kqueue.KQueueIoHandle;
import io.netty.channel.kqueue.KQueueIoHandler;
import io.netty.channel.kqueue.KQueueServerDomainSocketChannel;
import io.netty.channel.kqueue.KQueueSocketChannel;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.DuplexChannel;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import org.jspecify.annotations.Nullable;

/** The kqueue of macOS. */
public final class KQueueDriver implements IoDriver {
  @Override
  public @Nullable Throwable unavailabilityCause() {
    return KQueue.unavailabilityCause();
  }

  @Override
  public IoHandlerFactory handlerFactory() {
    return KQueueIoHandler.newFactory();
  }

  @Override
  public Class<? extends IoHandler> handlerType() {
    return KQueueIoHandler.class;
  }

  @Override
  public Class<? extends IoHandle> handleType() {
    return KQueueIoHandle.class;
  }

  @Override
  public IoRegistration register(IoHandler handler, IoHandle handle, Poller poller)
      throws Exception {
    return new KQueueWatch((KQueueIoHandle) handle, poller).registerWith(handler);
  }

  @Override
  public DuplexChannel newSocket(SocketAddress address) {
    return address instanceof UnixDomainSocketAddress
        ? new KQueueDomainSocketChannel()
        : new KQueueSocketChannel();
  }

  @Override
  public DatagramChannel newDatagramSocket() {
    return new KQueueDatagramChannel();
  }

  @Override
  public ServerChannel newServerSocket(SocketAddress address) {
    return address instanceof UnixDomainSocketAddress
        ? new KQueueServerDomainSocketChannel()
        : KQueueAccepts.newServer();
  }
}
