package io.phaseloop.internal.io;

import io.netty.channel.ChannelOption;
import io.netty.channel.IoEvent;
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
import io.netty.channel.uring.IoUringIoEvent;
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
    return handler.register(new Watched((IoUringIoHandle) handle, poller));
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

  @SuppressWarnings("try") // The signature of close() is Netty's.
  private static final class Watched extends WatchedHandle<IoUringIoHandle>
      implements IoUringIoHandle {
    // From Linux's io_uring.h and poll.h.
    private static final byte OP_POLL_ADD = 6;
    private static final byte OP_RECV = 27;
    private static final int CQE_F_SOCK_NONEMPTY = 1 << 2;
    private static final int POLLERR = 8;

    private boolean failed;

    Watched(IoUringIoHandle handle, Poller poller) {
      super(handle, poller);
    }

    /**
     * Works around a hang. When a reset follows data, the kernel reports the socket as empty after
     * that data, and Netty waits for a readiness event that has already been delivered. Marking the
     * socket as not empty makes Netty read again, and find the error.
     */
    @Override
    public void handle(IoRegistration registration, IoEvent event) {
      IoUringIoEvent done = (IoUringIoEvent) event;
      if (done.opcode() == OP_POLL_ADD) {
        failed |= done.res() > 0 && (done.res() & POLLERR) != 0;
      } else if (failed && done.opcode() == OP_RECV && done.res() >= 0) {
        done = withFlags(done, done.flags() | CQE_F_SOCK_NONEMPTY);
      }
      super.handle(registration, done);
    }

    @SuppressWarnings("deprecation") // Older versions of Netty have only the 16-bit user data.
    private static IoUringIoEvent withFlags(IoUringIoEvent event, int flags) {
      try {
        return new IoUringIoEvent(event.res(), flags, event.opcode(), event.userData());
      } catch (NoSuchMethodError olderNetty) {
        return new IoUringIoEvent(event.res(), flags, event.opcode(), event.data());
      }
    }
  }
}
