package io.phaseloop.internal.io;

import io.netty.channel.IoEvent;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoEvent;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import org.jspecify.annotations.Nullable;

/**
 * A handle on epoll, and its registration, which stops reading lazily. A server stops reading while
 * it works on each response and starts again after it, at two system calls a request, though the
 * client hardly ever sends in between. So the kernel is told only if data does come; that event is
 * withheld, and the kernel repeats it once reading is on again.
 *
 * <p>The loop's thread owns it; Netty's channels change their interest only there.
 */
@SuppressWarnings("try") // The signature of close() is Netty's.
final class EpollWatch extends WatchedRegistration<EpollIoHandle> implements EpollIoHandle {
  /** Netty 4.2.7 has no constant for this. */
  private static final EpollIoOps NONE = EpollIoOps.valueOf(0);

  /** What the kernel watches for. */
  private EpollIoOps armed = NONE;

  /** What the handle wants, if it has stopped reading and the kernel has not been told. */
  private @Nullable EpollIoOps withoutReading;

  /** Whether the descriptor has ever been added to epoll. */
  private boolean added;

  EpollWatch(EpollIoHandle handle, Poller poller) {
    super(handle, poller);
  }

  @Override
  public long submit(IoOps ops) {
    if (!(ops instanceof EpollIoOps wanted) || !isValid()) {
      return real().submit(ops);
    }
    if (withoutReading != null && wanted.equals(armed)) {
      withoutReading = null;
    } else if (onlyStopsReading(wanted)) {
      withoutReading = wanted;
    } else {
      return arm(wanted);
    }
    return wanted.value();
  }

  @Override
  public void handle(IoRegistration ignored, IoEvent event) {
    EpollIoOps wanted = withoutReading;
    EpollIoOps ready = ((EpollIoEvent) event).ops();
    if (wanted == null || !ready.contains(EpollIoOps.EPOLLIN)) {
      super.handle(this, event);
    } else if (fd().isOpen()) {
      // The kernel reports again whatever else is ready.
      arm(wanted);
    }
  }

  /**
   * Whether the kernel need not hear of this change yet. Edge-triggered epoll reports data only
   * once, so its event must not be withheld. And a handle that wants no events at all must not get
   * errors either, which the kernel would keep reporting.
   */
  private boolean onlyStopsReading(EpollIoOps wanted) {
    return armed.contains(EpollIoOps.EPOLLIN)
        && !armed.contains(EpollIoOps.EPOLLET)
        && !wanted.equals(NONE)
        && wanted.equals(armed.without(EpollIoOps.EPOLLIN));
  }

  private long arm(EpollIoOps ops) {
    // Given no interest, Netty removes the descriptor from epoll and later fails to add it again.
    // EPOLLET alone keeps it there, and has a hang-up reported only once.
    added |= !ops.equals(NONE);
    long result = real().submit(added && ops.equals(NONE) ? EpollIoOps.EPOLLET : ops);
    armed = ops;
    withoutReading = null;
    return result;
  }

  @Override
  public FileDescriptor fd() {
    return handle.fd();
  }
}
