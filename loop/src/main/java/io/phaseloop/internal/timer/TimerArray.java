package io.phaseloop.internal.timer;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A growing array of timers, each of which knows its index. */
class TimerArray {
  private static final int FIRST_CAPACITY = 8;

  /** The largest array kept while empty. */
  private static final int KEPT_CAPACITY = 1024;

  private static final TimerNode[] NONE = {};

  private @Nullable TimerNode[] timers = NONE;
  private int size;

  final int size() {
    return size;
  }

  @SuppressWarnings("NullAway") // Callers stay below the size, where no element is null.
  final TimerNode get(int index) {
    return timers[index];
  }

  final void set(int index, TimerNode timer) {
    timers[index] = timer;
    timer.index = index;
  }

  final void append(TimerNode timer) {
    reserve();
    set(size++, timer);
  }

  /** Makes room for one more. */
  final void reserve() {
    if (size == timers.length) {
      timers = Arrays.copyOf(timers, Math.max(2 * size, FIRST_CAPACITY));
    }
  }

  final TimerNode removeLast() {
    TimerNode last = get(--size);
    timers[size] = null;
    if (size == 0) {
      shrink();
    }
    return last;
  }

  /** Fills the timer's place with the last one. */
  final void removeInAnyOrder(TimerNode timer) {
    TimerNode last = removeLast();
    if (last != timer) {
      set(timer.index, last);
    }
  }

  /** Drops the first timers, which the caller has stored elsewhere. */
  final void removeFirst(int count) {
    for (int i = count; i < size; i++) {
      set(i - count, get(i));
    }
    Arrays.fill(timers, size - count, size, null);
    size -= count;
    if (size == 0) {
      shrink();
    }
  }

  private void shrink() {
    if (timers.length > KEPT_CAPACITY) {
      timers = NONE;
    }
  }

  final void copyTo(List<TimerNode> list) {
    for (int i = 0; i < size; i++) {
      list.add(get(i));
    }
  }
}
