package io.phaseloop.internal.io;

import io.netty.channel.ChannelOption;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.DuplexChannel;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Linux's epoll. */
public final class EpollDriver implements IoDriver {
  @Override
  public @Nullable Throwable unavailabilityCause() {
    return Epoll.unavailabilityCause();
  }

  @Override
  public IoHandlerFactory handlerFactory() {
    return Descriptors.withRoom(3, EpollIoHandler.newFactory());
  }

  @Override
  public Class<? extends IoHandler> handlerType() {
    return EpollIoHandler.class;
  }

  @Override
  public Class<? extends IoHandle> handleType() {
    return EpollIoHandle.class;
  }

  @Override
  public IoRegistration register(IoHandler handler, IoHandle handle, Poller poller)
      throws Exception {
    return new EpollWatch((EpollIoHandle) handle, poller).registerWith(handler);
  }

  @Override
  public DuplexChannel newSocket(SocketAddress address) {
    return address instanceof UnixDomainSocketAddress
        ? new EpollDomainSocketChannel()
        : new EpollSocketChannel();
  }

  @Override
  public DatagramChannel newDatagramSocket() {
    return new EpollDatagramChannel();
  }

  @Override
  public ServerChannel newServerSocket(SocketAddress address) {
    return address instanceof UnixDomainSocketAddress
        ? new EpollServerDomainSocketChannel()
        : new EpollServerSocketChannel();
  }

  @Override
  public Map<ChannelOption<Integer>, Integer> keepAliveOptions(
      int idleSeconds, int intervalSeconds, int probes) {
    return Map.of(
        EpollChannelOption.TCP_KEEPIDLE, idleSeconds,
        EpollChannelOption.TCP_KEEPINTVL, intervalSeconds,
        EpollChannelOption.TCP_KEEPCNT, probes);
  }
}
