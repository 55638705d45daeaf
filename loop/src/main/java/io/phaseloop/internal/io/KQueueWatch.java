package io.phaseloop.internal.io;

import io.netty.channel.Channel;
import io.netty.channel.IoEvent;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.kqueue.KQueueIoEvent;
import io.netty.channel.kqueue.KQueueIoHandle;
import io.netty.channel.kqueue.KQueueIoOps;
import org.jspecify.annotations.Nullable;

/**
 * A handle on kqueue, and its registration. The loop's thread owns it; any thread may cancel.
 *
 * <p>When kqueue reports the peer's end, Netty reads until it gets nothing and then shuts the
 * input, which discards what is still unread. Our own sockets (the <em>gated</em> ones) read
 * nothing while their consumer is behind, so they would lose data. The end is therefore hidden from
 * them, and they find it, or a reset, by reading, as on NIO.
 */
@SuppressWarnings("try") // The signature of close() is Netty's.
final class KQueueWatch extends WatchedRegistration<KQueueIoHandle> implements KQueueIoHandle {
  // From sys/event.h. They are the same in macOS and every BSD.
  private static final short EVFILT_READ = -1;
  private static final short EVFILT_WRITE = -2;
  private static final int EV_EOF = 0x8000;

  private final boolean gated;
  private final @Nullable KQueueAccepts accepts;

  KQueueWatch(KQueueIoHandle handle, Poller poller) {
    super(handle, poller);
    Channel channel = Poller.channelOf(handle);
    gated = channel != null && Poller.isGated(channel);
    accepts = channel == null ? null : KQueueAccepts.of(channel);
  }

  /** Netty's only filter besides these two is the one that reports the peer's end. */
  @Override
  public long submit(IoOps ops) {
    boolean watchesForEnd =
        ops instanceof KQueueIoOps change
            && change.filter() != EVFILT_READ
            && change.filter() != EVFILT_WRITE;
    return gated && watchesForEnd ? 0 : real().submit(ops);
  }

  @Override
  public void handle(IoRegistration ignored, IoEvent event) {
    KQueueIoEvent ready = (KQueueIoEvent) event;
    if (accepts != null && ready.filter() == EVFILT_READ) {
      poller.dispatch(accepts, this, ready);
    } else {
      super.handle(this, gated && (ready.flags() & EV_EOF) != 0 ? withoutEnd(ready) : ready);
    }
  }

  private static KQueueIoEvent withoutEnd(KQueueIoEvent event) {
    short flags = (short) (event.flags() & ~EV_EOF);
    return KQueueIoEvent.newEvent(
        event.ident(), event.filter(), flags, event.fflags(), event.data(), event.udata());
  }

  @Override
  public boolean cancel() {
    boolean cancelled = super.cancel();
    if (cancelled) {
      poller.onLoop(this::cancelled);
    }
    return cancelled;
  }

  private void cancelled() {
    // Netty calls unregistered() only after its next wait. If this was the last channel, that
    // wait would never end, so stop counting the channel now.
    leave();
    // Netty has queued the removal of the filters. That fails if the socket closes first, and
    // kevent then reports those failures in place of any event.
    poller.expectEmptyPoll();
  }

  @Override
  public int ident() {
    return handle.ident();
  }
}
