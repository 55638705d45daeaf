package io.phaseloop.internal.io;

import io.netty.channel.ChannelOption;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.uring.IoUring;
import io.netty.channel.uring.IoUringChannelOption;
import io.netty.channel.uring.IoUringDatagramChannel;
import io.netty.channel.uring.IoUringDomainSocketChannel;
import io.netty.channel.uring.IoUringIoHandle;
import io.netty.channel.uring.IoUringIoHandler;
import io.netty.channel.uring.IoUringServerDomainSocketChannel;
import io.netty.channel.uring.IoUringServerSocketChannel;
import io.netty.channel.uring.IoUringSocketChannel;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Linux's io_uring. Its classes are an optional dependency, so loading this class may fail. */
public final class IoUringDriver implements IoDriver {
  @Override
  public @Nullable Throwable unavailabilityCause() {
    return IoUring.unavailabilityCause();
  }

  @Override
  public IoHandlerFactory handlerFactory() {
    return Descriptors.withRoom(2, IoUringIoHandler.newFactory());
  }

  @Override
  public Class<? extends IoHandler> handlerType() {
    return IoUringIoHandler.class;
  }

  @Override
  public Class<? extends IoHandle> handleType() {
    return IoUringIoHandle.class;
  }

  @Override
  public IoRegistration register(IoHandler handler, IoHandle handle, Poller poller)
      throws Exception {
    return handler.register(new IoUringWatch((IoUringIoHandle) handle, poller));
  }

  @Override
  public boolean reportsCompletions() {
    return true;
  }

  @Override
  public DuplexChannel newSocket(SocketAddress address) {
    return address instanceof UnixDomainSocketAddress
        ? new IoUringDomainSocketChannel()
        : new IoUringSocketChannel();
  }

  @Override
  public DatagramChannel newDatagramSocket() {
    return new IoUringDatagramChannel();
  }

  @Override
  public ServerChannel newServerSocket(SocketAddress address) {
    return address instanceof UnixDomainSocketAddress
        ? new IoUringServerDomainSocketChannel()
        : new IoUringServerSocketChannel();
  }

  @Override
  public Map<ChannelOption<Integer>, Integer> keepAliveOptions(
      int idleSeconds, int intervalSeconds, int probes) {
    return Map.of(
        IoUringChannelOption.TCP_KEEPIDLE, idleSeconds,
        IoUringChannelOption.TCP_KEEPINTVL, intervalSeconds,
        IoUringChannelOption.TCP_KEEPCNT, probes);
  }
}
