package io.phaseloop.internal.io;

import static java.util.Objects.requireNonNull;

import io.netty.channel.IoEvent;
import io.netty.channel.IoHandler;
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
final class EpollWatch extends WatchedHandle<EpollIoHandle>
    implements EpollIoHandle, IoRegistration {
  /** Netty 4.2.7 has no constant for this. */
  private static final EpollIoOps NONE = EpollIoOps.valueOf(0);

  private @Nullable IoRegistration registration;

  /** What the kernel watches for. */
  private EpollIoOps armed = NONE;

  /** What the handle wants, if that is the same without reading. */
  private @Nullable EpollIoOps withoutReading;

  private boolean added;

  private EpollWatch(EpollIoHandle handle, Poller poller) {
    super(handle, poller);
  }

  static IoRegistration register(IoHandler handler, EpollIoHandle handle, Poller poller)
      throws Exception {
    EpollWatch watch = new EpollWatch(handle, poller);
    watch.registration = handler.register(watch);
    return watch;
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

  /** An edge is not repeated, and with no interest at all even errors must not be. */
  private boolean onlyStopsReading(EpollIoOps wanted) {
    return armed.contains(EpollIoOps.EPOLLIN)
        && !armed.contains(EpollIoOps.EPOLLET)
        && !wanted.equals(NONE)
        && wanted.equals(armed.without(EpollIoOps.EPOLLIN));
  }

  private long arm(EpollIoOps ops) {
    // Given no interest, Netty removes the descriptor and then fails to add it again. An edge with
    // no interest keeps it, and reports a hang-up only once.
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

  @Override
  @SuppressWarnings("TypeParameterUnusedInFormals") // Netty's signature.
  public <T> T attachment() {
    return real().attachment();
  }

  @Override
  public boolean isValid() {
    return real().isValid();
  }

  @Override
  public boolean cancel() {
    return real().cancel();
  }

  private IoRegistration real() {
    return requireNonNull(registration);
  }
}
