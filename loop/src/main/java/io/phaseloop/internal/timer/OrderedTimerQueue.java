package io.phaseloop.internal.timer;

import io.phaseloop.internal.util.Ring;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Timers that came in the order of their firing, as those with equal delays do, and so need no
 * heap. One that is removed leaves a stale entry, which is dropped when it reaches the front.
 */
final class OrderedTimerQueue {
  private static final int FEWEST_STALE_TO_REFUSE = 64;

  private final Ring<TimerNode> entries = new Ring<>();
  private final short slot;

  /** The place of the front entry, which is never stale. A timer's index is its place. */
  private int front;

  private int size;
  private long lastDeadlineNanos;
  private long lastSequence;

  /** Its timers are marked with this slot. */
  OrderedTimerQueue(short slot) {
    this.slot = slot;
  }

  @Nullable TimerNode first() {
    return entries.peek();
  }

  /** Returns false if the timer is out of order, or most entries are stale. */
  boolean tryAdd(TimerNode timer) {
    if (size > 0
        && (timer.isBefore(lastDeadlineNanos, lastSequence)
            || entries.size() - size > Math.max(size, FEWEST_STALE_TO_REFUSE))) {
      return false;
    }
    entries.add(timer);
    timer.slot = slot;
    timer.index = front + entries.size() - 1;
    size++;
    lastDeadlineNanos = timer.deadlineNanos;
    lastSequence = timer.sequence;
    return true;
  }

  /** Notes that one of its timers has been given another slot. */
  void removed() {
    size--;
    for (TimerNode entry; (entry = entries.peek()) != null && !isAt(entry, front); front++) {
      entries.poll();
    }
  }

  /** Rotates the whole queue, which leaves the order unchanged. */
  void copyTo(List<TimerNode> list) {
    TimerNode entry;
    for (int i = 0, count = entries.size(); i < count && (entry = entries.poll()) != null; i++) {
      entries.add(entry);
      if (isAt(entry, front + i)) {
        list.add(entry);
      }
    }
  }

  private boolean isAt(TimerNode entry, int place) {
    return entry.slot == slot && entry.index == place;
  }
}
