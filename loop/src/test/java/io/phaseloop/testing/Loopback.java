package io.phaseloop.testing;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.kqueue.KQueueServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.uring.IoUringServerSocketChannel;
import io.phaseloop.Loop;
import io.phaseloop.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.junit.jupiter.api.condition.OS;

/** Plain Netty servers on the loopback interface, and blocking clients for them. */
public final class Loopback {
  private Loopback() {}

  /**
   * The system's own transport is always listed, so that a test fails if it does not load. With
   * {@code phaseloop.transport} set, only that one is.
   */
  public static List<Transport> transports() {
    String only = System.getProperty("phaseloop.transport");
    if (only != null) {
      return List.of(Transport.valueOf(only.toUpperCase(Locale.ROOT)));
    }
    List<Transport> transports = new ArrayList<>(List.of(Transport.NIO));
    if (OS.LINUX.isCurrentOs()) {
      transports.add(Transport.EPOLL);
    }
    if (OS.MAC.isCurrentOs()) {
      transports.add(Transport.KQUEUE);
    }
    if (Transport.IO_URING.isAvailable()) {
      transports.add(Transport.IO_URING);
    }
    return transports;
  }

  public static Loop start(Transport transport) {
    return Loop.builder().transport(transport).start("test-" + transport);
  }

  public static ChannelFuture listen(Loop loop, Consumer<SocketChannel> onConnection) {
    return listen(loop.asNetty(), loop.transport(), onConnection);
  }

  public static ChannelFuture listen(
      EventLoopGroup loops, Transport transport, Consumer<SocketChannel> onConnection) {
    return new ServerBootstrap()
        .group(loops)
        .channel(serverType(transport))
        .childHandler(
            new ChannelInitializer<SocketChannel>() {
              @Override
              protected void initChannel(SocketChannel channel) {
                onConnection.accept(channel);
              }
            })
        .bind(InetAddress.getLoopbackAddress(), 0);
  }

  /** Gives a loop a channel on which nothing happens, so that it waits in its transport. */
  public static void addIdleChannel(Loop loop) {
    listen(loop, connection -> {}).syncUninterruptibly();
  }

  /** Passes each chunk that is read to the reader, which owns it. */
  public static void onRead(
      SocketChannel channel, BiConsumer<ChannelHandlerContext, ByteBuf> reader) {
    channel
        .pipeline()
        .addLast(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelRead(ChannelHandlerContext context, Object chunk) {
                reader.accept(context, (ByteBuf) chunk);
              }
            });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The client notices a failed write.
  public static void echo(SocketChannel channel) {
    onRead(channel, (context, chunk) -> context.writeAndFlush(chunk));
  }

  /** Waits until the server listens, and connects to it. */
  public static Socket connect(ChannelFuture server) {
    var address = (InetSocketAddress) server.syncUninterruptibly().channel().localAddress();
    try {
      Socket socket = new Socket(address.getAddress(), address.getPort());
      socket.setSoTimeout(30_000);
      socket.setTcpNoDelay(true);
      return socket;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Connects to a new server on this loop, which passes each chunk to the reader. */
  public static Socket connect(Loop loop, BiConsumer<ChannelHandlerContext, ByteBuf> reader) {
    return connect(listen(loop, channel -> onRead(channel, reader)));
  }

  /** Sends a byte, and returns the byte that comes back. */
  public static int exchange(Socket socket, int value) throws IOException {
    socket.getOutputStream().write(value);
    return socket.getInputStream().read();
  }

  public static Class<? extends ServerChannel> serverType(Transport transport) {
    return switch (transport) {
      case EPOLL -> EpollServerSocketChannel.class;
      case KQUEUE -> KQueueServerSocketChannel.class;
      case IO_URING -> IoUringServerSocketChannel.class;
      case NIO -> NioServerSocketChannel.class;
    };
  }
}
