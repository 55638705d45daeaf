package io.phaseloop.tck.netty;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.kqueue.KQueueDatagramChannel;
import io.netty.channel.kqueue.KQueueIoHandler;
import io.netty.channel.kqueue.KQueueServerSocketChannel;
import io.netty.channel.kqueue.KQueueSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketProtocolFamily;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.channel.uring.IoUringDatagramChannel;
import io.netty.channel.uring.IoUringIoHandler;
import io.netty.channel.uring.IoUringServerSocketChannel;
import io.netty.channel.uring.IoUringSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.phaseloop.Loop;
import io.phaseloop.Transport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** A transport with Netty's channels for it. */
record Stack(
    Transport transport,
    Supplier<IoHandlerFactory> stockHandlers,
    Class<? extends ServerSocketChannel> serverChannel,
    Class<? extends SocketChannel> socketChannel,
    Function<SocketProtocolFamily, DatagramChannel> datagramChannel) {

  static Stack of(Transport transport) {
    return switch (transport) {
      case EPOLL ->
          new Stack(
              transport,
              EpollIoHandler::newFactory,
              EpollServerSocketChannel.class,
              EpollSocketChannel.class,
              EpollDatagramChannel::new);
      case KQUEUE ->
          new Stack(
              transport,
              KQueueIoHandler::newFactory,
              KQueueServerSocketChannel.class,
              KQueueSocketChannel.class,
              KQueueDatagramChannel::new);
      case IO_URING ->
          new Stack(
              transport,
              IoUringIoHandler::newFactory,
              IoUringServerSocketChannel.class,
              IoUringSocketChannel.class,
              IoUringDatagramChannel::new);
      case NIO ->
          new Stack(
              transport,
              NioIoHandler::newFactory,
              NioServerSocketChannel.class,
              NioSocketChannel.class,
              NioDatagramChannel::new);
    };
  }

  /** Our loops. {@code -Dnetty.stock} gives Netty's own, to see whose fault a failure is. */
  EventLoopGroup newGroup(int size, Consumer<Throwable> errorHandler) {
    if (System.getProperty("netty.stock") != null) {
      return new MultiThreadIoEventLoopGroup(
          size, new DefaultThreadFactory("stock", true), stockHandlers.get());
    }
    return Loop.builder()
        .transport(transport)
        .daemon(true)
        .errorHandler(errorHandler)
        .startGroup("suite-" + transport, size)
        .asNetty();
  }
}
