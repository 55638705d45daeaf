package io.phaseloop.net;

import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import io.netty.channel.EventLoop;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.DuplexChannel;
import io.phaseloop.Loop;
import io.phaseloop.SystemException;
import io.phaseloop.Timer;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Shedder;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.internal.util.Logging;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A listening socket. It hands out channels that are not registered yet, so any loop may take them.
 * When accepting fails, as it does with no descriptor left, the socket stays ready and would spin
 * the loop; it pauses instead, while clients wait in the backlog. The loop's thread owns it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Listeners have the outcomes that matter.
final class Acceptor extends ChannelInboundHandlerAdapter implements ConnectionSource {
  private static final Duration PAUSE = Duration.ofMillis(100);

  /** Failures closer together than this are one shortage, with one report. */
  private static final Duration SHORTAGE = Duration.ofSeconds(10);

  static {
    Logging.prepare(); // A shortage of descriptors is logged.
  }

  private final Engine engine;
  private final ServerChannel channel;
  private final DefaultMaxMessagesRecvByteBufAllocator acceptLimit;
  private final Consumer<DuplexChannel> onChannel;
  private final Consumer<SystemException> onFailure;
  private SocketAddress address;
  private @Nullable Timer pause;
  private long quietUntilNanos = Long.MIN_VALUE;

  private Acceptor(
      Engine engine,
      SocketAddress address,
      Consumer<DuplexChannel> onChannel,
      Consumer<SystemException> onFailure) {
    this.engine = engine;
    this.channel = engine.poller().driver().newServerSocket(address);
    this.acceptLimit = channel.config().getRecvByteBufAllocator();
    // Otherwise epoll accepts one connection in each poll, whatever the limit.
    acceptLimit.respectMaybeMoreData(false);
    this.address = address;
    this.onChannel = onChannel;
    this.onFailure = onFailure;
  }

  /** Listens at once. The backlog is the system's largest if it is 0. */
  static Acceptor open(
      Engine engine,
      SocketAddress address,
      int backlog,
      Consumer<DuplexChannel> onChannel,
      Consumer<SystemException> onFailure)
      throws SystemException {
    SocketAddress local = Addresses.forChannel(engine.poller().driver(), address, "listen");
    // Older versions of Netty delete whatever is at the path, be it a file or a live server's
    // socket.
    if (address instanceof UnixDomainSocketAddress unix
        && !unix.equals(Addresses.UNNAMED)
        && Files.exists(unix.getPath(), LinkOption.NOFOLLOW_LINKS)) {
      throw SystemException.of("EADDRINUSE", "listen", null).withAddress(address);
    }
    Throwable failure;
    try {
      Acceptor acceptor = new Acceptor(engine, address, onChannel, onFailure);
      failure = acceptor.bind(local, backlog);
      if (failure == null) {
        return acceptor;
      }
    } catch (RuntimeException noDescriptor) {
      failure = noDescriptor;
    }
    throw Addresses.coded(failure, "listen", address);
  }

  @Override
  public SocketAddress address() {
    return address;
  }

  @Override
  public boolean isOpen() {
    return channel.isOpen();
  }

  void inheritOrigin(Object maker) {
    engine.inheritOrigin(channel.unsafe(), maker);
  }

  @Override
  public void setReferenced(boolean referenced) {
    engine.poller().setReferenced(channel, referenced);
  }

  @Override
  public void close(Runnable freed) {
    if (pause != null) {
      pause.cancel();
    }
    // NIO and io_uring release the descriptor only in the next poll. Waiting for two close phases
    // ensures that a poll has run.
    Runnable afterPoll = () -> engine.callbacks().addClosing(freed);
    setReferenced(true);
    channel.close().addListener(closed -> engine.callbacks().addClosing(afterPoll));
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object accepted) {
    if (engine.backlog().hasShedder()) {
      acceptLimit.maxMessagesPerRead(Shedder.ACCEPTS_PER_POLL);
    }
    onChannel.accept((DuplexChannel) accepted);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
    if (!channel.isOpen() || !channel.config().isAutoRead()) {
      return;
    }
    SystemException failure = Addresses.coded(error, "accept", address);
    if (failure.code().equals("ECONNABORTED")) {
      return; // That client left while it waited; the next is not affected.
    }
    channel.config().setAutoRead(false);
    pause = loop().setTimeout(() -> channel.config().setAutoRead(true), PAUSE).unref();
    long nowNanos = engine.timers().nowNanos();
    if (nowNanos >= quietUntilNanos) {
      engine.nextTick(() -> onFailure.accept(failure));
    }
    quietUntilNanos = nowNanos + SHORTAGE.toNanos();
  }

  /** Every transport registers and binds inside the call, on the loop's thread. */
  private @Nullable Throwable bind(SocketAddress local, int backlog) {
    if (backlog > 0) {
      channel.config().setOption(ChannelOption.SO_BACKLOG, backlog);
    }
    channel.pipeline().addLast("acceptor", this);
    EventLoop netty = loop().asNetty();
    ChannelFuture step = netty.register(channel);
    if (step.isSuccess()) {
      step = channel.bind(local);
    }
    if (step.cause() != null) {
      channel.close();
    } else if (address instanceof InetSocketAddress asked) {
      int port = ((InetSocketAddress) channel.localAddress()).getPort();
      address = new InetSocketAddress(asked.getAddress(), port);
    }
    return step.cause();
  }

  private Loop loop() {
    return Engines.loopOf(engine);
  }
}
