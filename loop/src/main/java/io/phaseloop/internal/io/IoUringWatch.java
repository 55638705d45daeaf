package io.phaseloop.internal.io;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.Channel;
import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.uring.IoUringIoEvent;
import io.netty.channel.uring.IoUringIoHandle;

/**
 * A watched handle on io_uring. It works around two cases in which Netty would wait for ever.
 *
 * <ul>
 *   <li>When a reset follows data, the kernel reports the socket as empty after that data, and
 *       Netty waits for a readiness event that has already been delivered. Marking the socket as
 *       not empty makes Netty read again, and find the error.
 *   <li>Once the peer has ended its side, the kernel completes every poll at once to say so, even
 *       one that waits for room to write. Netty takes that poll to be still pending. So it is told
 *       a little later that there is room, and tries its write again.
 * </ul>
 */
@SuppressWarnings("try") // The signature of close() is Netty's.
final class IoUringWatch extends WatchedHandle<IoUringIoHandle> implements IoUringIoHandle {
  // From Linux's io_uring.h, poll.h and errno.h.
  private static final byte OP_POLL_ADD = 6;
  private static final byte OP_RECV = 27;
  private static final int CQE_F_SOCK_NONEMPTY = 1 << 2;
  private static final int POLLOUT = 4;
  private static final int POLLERR = 8;
  private static final int POLLRDHUP = 0x2000;
  private static final int EAGAIN = 11;

  /** Without a pause, a peer that has ended and does not read would keep the loop spinning. */
  private static final long WRITE_RETRY_MILLIS = 10;

  private boolean failed;

  /** Whether a write has found the kernel's buffer full, so that Netty polls for room. */
  private boolean awaitsRoom;

  IoUringWatch(IoUringIoHandle handle, Poller poller) {
    super(handle, poller);
  }

  @Override
  public void handle(IoRegistration registration, IoEvent event) {
    IoUringIoEvent done = (IoUringIoEvent) event;
    if (done.opcode() == OP_POLL_ADD) {
      done = done.res() > 0 ? polled(registration, done) : done;
    } else if (done.opcode() != OP_RECV) {
      awaitsRoom |= done.res() == -EAGAIN;
    } else if (failed && done.res() >= 0) {
      done = copy(done, done.res(), done.flags() | CQE_F_SOCK_NONEMPTY);
    }
    super.handle(registration, done);
  }

  /** Returns the event to pass on. */
  private IoUringIoEvent polled(IoRegistration registration, IoUringIoEvent done) {
    failed |= (done.res() & POLLERR) != 0;
    if (!awaitsRoom || (done.res() & (POLLOUT | POLLRDHUP)) == 0) {
      return done;
    }
    awaitsRoom = false;
    Channel channel = Poller.channelOf(handle);
    if ((done.res() & POLLOUT) != 0 || channel == null || isClosing(channel)) {
      return copy(done, done.res() | POLLOUT, done.flags());
    }
    IoUringIoEvent room = copy(done, POLLOUT, 0);
    Runnable retry =
        () -> {
          if (listed) {
            handle.handle(registration, room);
          }
        };
    var unused = channel.eventLoop().schedule(retry, WRITE_RETRY_MILLIS, MILLISECONDS);
    return done;
  }

  private static boolean isClosing(Channel channel) {
    return !channel.isOpen() || channel.eventLoop().isShuttingDown();
  }

  @SuppressWarnings("deprecation") // Older versions of Netty have only the 16-bit user data.
  private static IoUringIoEvent copy(IoUringIoEvent event, int result, int flags) {
    try {
      return new IoUringIoEvent(result, flags, event.opcode(), event.userData());
    } catch (NoSuchMethodError olderNetty) {
      return new IoUringIoEvent(result, flags, event.opcode(), event.data());
    }
  }
}
