package io.phaseloop.internal.io;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.DuplexChannel;
import io.phaseloop.internal.util.Ring;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * On a shared loop, the sockets whose flush waits for the end of the poll phase.
 *
 * <p>Flushes are held only where no {@linkplain HalfCloses half-close} can overtake them. The
 * loop's thread owns this class, except for the switch.
 */
public final class FlushBatch {
  /** Once callbacks have run for this long, what they wrote does not wait for the rest. */
  private static final long LONGEST_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  /** A pipeline may get its protocol only after a TLS handshake. */
  private static final int FLUSHES_TO_LOOK_FOR_PROTOCOL = 8;

  private final Ring<FlushHolder> held = new Ring<>();
  private final AtomicInteger sharers = new AtomicInteger();
  private boolean timing;
  private long sinceNanos;

  /** Batches the flushes of the sockets that are registered from now on. Any thread. */
  public void switchOn() {
    sharers.incrementAndGet();
  }

  /** Undoes one {@link #switchOn()}. Any thread. */
  public void switchOff() {
    sharers.decrementAndGet();
  }

  public boolean isEmpty() {
    return held.isEmpty();
  }

  /** Called before each socket event. */
  public void beforeEvent() {
    if (!timing && sharers.get() > 0) {
      timing = true;
      sinceNanos = System.nanoTime();
    }
  }

  /** Asked after each socket event. */
  public boolean hasWaitedLong() {
    return !held.isEmpty() && System.nanoTime() - sinceNanos >= LONGEST_NANOS;
  }

  /** Begins a pass over the sockets that are held now, and returns their number. */
  public int beginPass() {
    timing = false;
    return held.size();
  }

  /** Flushes the socket that has waited longest. */
  public void flushNext() {
    FlushHolder holder = held.poll();
    if (holder != null) {
      holder.release();
    }
  }

  /** Flushes everything and holds nothing more, as the loop ends. */
  public void close() {
    sharers.set(Integer.MIN_VALUE / 2);
    while (!held.isEmpty()) {
      flushNext();
    }
  }

  /** The library's own sockets batch their writes themselves. */
  void registering(Channel channel) {
    if (sharers.get() > 0 && channel instanceof DuplexChannel && !Poller.isGated(channel)) {
      if (channel.pipeline().get(Holder.class) != null) {
        // The channel has moved here from another loop, whose holder it still has.
        channel.pipeline().remove(Holder.class);
      }
      channel.pipeline().addFirst(new Holder(false));
    }
  }

  private final class Holder extends FlushHolder {
    private boolean safe;
    private int looks;

    Holder(boolean safe) {
      this.safe = safe;
    }

    @Override
    protected boolean mayHold(ChannelHandlerContext context) {
      if (!safe && looks < FLUSHES_TO_LOOK_FOR_PROTOCOL) {
        looks++;
        safe = HalfCloses.neverComeIn(context.pipeline());
      }
      if (!safe || sharers.get() <= 0) {
        return false;
      }
      if (context.pipeline().first() != this) {
        // TLS has been put below, and its shutdown would drop what it has not been told to flush.
        context.pipeline().remove(this).addFirst(new Holder(true));
        return false;
      }
      held.add(this);
      return true;
    }
  }
}
