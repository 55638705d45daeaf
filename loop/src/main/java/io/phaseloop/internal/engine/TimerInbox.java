package io.phaseloop.internal.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What other threads ask of a loop's timers: timers to add or remove, and chores as plain {@link
 * Runnable}s. Any thread may offer; the rest belongs to the loop's.
 *
 * <p>A loop that is stuck in one long callback takes nothing in, while a pipeline elsewhere may set
 * and cancel millions of timeouts. So a producer that finds a long backlog sweeps it: it drops the
 * timers that were cancelled on their way, and sets the rest aside in their order.
 */
final class TimerInbox {
  /** Well above the backlog that wakes a sleeping loop, so that only a busy one needs a sweep. */
  private static final int SWEPT_BACKLOG = 32_768;

  /** Measuring the backlog reads what the loop writes, so one offer in this many does it. */
  private static final int OFFERS_PER_LOOK = 1024;

  private final Inbox<Object> queue;
  private final Gate gate;

  /** The one thread that may take from the queue now. It owns the next two fields. */
  private final AtomicReference<@Nullable Thread> taker = new AtomicReference<>();

  /** Older than everything in the queue. */
  private List<Object> aside = new ArrayList<>();

  /** The size at which what was set aside is swept again; doubling it keeps the work linear. */
  private int resweepSize;

  /** Set by a sweeper before it takes anything, so that no item is ever out of the loop's sight. */
  private volatile boolean swept;

  TimerInbox(Gate gate) {
    this.queue = new Inbox<>(gate);
    this.gate = gate;
  }

  /** Returns false if the loop will never take the item. */
  boolean offer(Object item) {
    if (!queue.offer(item)) {
      return false;
    }
    if ((queue.offers() & (OFFERS_PER_LOOK - 1)) == 0 && queue.size() > SWEPT_BACKLOG) {
      sweep();
    }
    return true;
  }

  /** The items that no sweep has seen. Any thread. */
  int backlog() {
    return queue.size();
  }

  boolean isEmpty() {
    return queue.isEmpty() && !swept;
  }

  /** Hands over what is queued by now. Returns false if another thread is in the way of some. */
  boolean takeAll(Consumer<Object> loop) {
    Thread self = Thread.currentThread();
    Thread before = taker.compareAndExchange(null, self);
    if (before != null && before != self) {
      return false;
    }
    try {
      takeAside(loop);
      for (int left = Math.max(queue.size(), 1); left > 0; left--) {
        Object item = queue.poll();
        if (item == null) {
          return queue.isEmpty();
        }
        loop.accept(item);
      }
      return true;
    } finally {
      taker.setRelease(before);
    }
  }

  /** See {@link Inbox#seal}. */
  void seal() {
    queue.seal();
  }

  /** See {@link Inbox#collect}. The loop stays the taker for good. */
  void collect(Consumer<Object> loop) {
    while (!taker.compareAndSet(null, Thread.currentThread())) {
      Thread.onSpinWait();
    }
    takeAside(loop);
    queue.collect(loop);
  }

  private void takeAside(Consumer<Object> loop) {
    if (swept) {
      List<Object> items = aside;
      aside = new ArrayList<>();
      resweepSize = 0;
      swept = false;
      items.forEach(loop);
    }
  }

  private void sweep() {
    if (!taker.compareAndSet(null, Thread.currentThread())) {
      return;
    }
    try {
      // In this order, a loop that is about to end either sees the sweep or stops it.
      swept = true;
      if (gate.looksShut()) {
        return;
      }
      Object item;
      for (int left = queue.size(); left > 0 && (item = queue.poll()) != null; left--) {
        if (!isMoot(item)) {
          aside.add(item);
        }
      }
      if (aside.size() > resweepSize) {
        aside.removeIf(TimerInbox::isMoot);
        resweepSize = 2 * aside.size();
      }
    } finally {
      taker.setRelease(null);
    }
  }

  private static boolean isMoot(Object item) {
    return item instanceof TimerNode timer
        && timer.isRetired()
        && timer.sequence == TimerNode.ON_ITS_WAY;
  }
}
