package io.phaseloop.internal.io;

import io.netty.channel.ChannelOption;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.channel.ServerChannel;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectableChannel;
import java.util.Map;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** The JDK's selector, which runs everywhere. */
public final class NioDriver implements IoDriver {
  @Override
  public @Nullable Throwable unavailabilityCause() {
    return null;
  }

  @Override
  public IoHandlerFactory handlerFactory() {
    return NioIoHandler.newFactory();
  }

  @Override
  public Class<? extends IoHandler> handlerType() {
    return NioIoHandler.class;
  }

  @Override
  public Class<? extends IoHandle> handleType() {
    return NioIoHandle.class;
  }

  @Override
  public IoRegistration register(IoHandler handler, IoHandle handle, Poller poller)
      throws Exception {
    return handler.register(new Watched((NioIoHandle) handle, poller));
  }

  @Override
  public DuplexChannel newSocket(SocketAddress address) {
    return address instanceof UnixDomainSocketAddress
        ? new NioDomainSocketChannel()
        : new NioSocketChannel();
  }

  @Override
  public DatagramChannel newDatagramSocket() {
    return new NioDatagramChannel();
  }

  @Override
  public ServerChannel newServerSocket(SocketAddress address) {
    return address instanceof UnixDomainSocketAddress
        ? new NioServerDomainSocketChannel()
        : new NioServerSocketChannel();
  }

  @Override
  public SocketAddress toChannelAddress(SocketAddress address) {
    return address;
  }

  @Override
  public Map<ChannelOption<Integer>, Integer> keepAliveOptions(
      int idleSeconds, int intervalSeconds, int probes) {
    return Map.of(
        NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPIDLE), idleSeconds,
        NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPINTERVAL), intervalSeconds,
        NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPCOUNT), probes);
  }

  @SuppressWarnings("try") // The signature of close() is Netty's.
  private static final class Watched extends WatchedHandle<NioIoHandle> implements NioIoHandle {
    Watched(NioIoHandle handle, Poller poller) {
      super(handle, poller);
    }

    @Override
    public SelectableChannel selectableChannel() {
      return handle.selectableChannel();
    }
  }
}
