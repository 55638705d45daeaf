package io.phaseloop.internal.engine;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A growing array of timers, each of which knows its index. */
class TimerArray {
  private static final int FIRST_CAPACITY = 8;

  /** The largest array kept while empty. */
  private static final int KEPT_CAPACITY = 1024;

  private @Nullable TimerNode[] timers = new TimerNode[FIRST_CAPACITY];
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
    if (size == timers.length) {
      timers = Arrays.copyOf(timers, 2 * size);
    }
    set(size++, timer);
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

  final void clear() {
    Arrays.fill(timers, 0, size, null);
    size = 0;
    shrink();
  }

  private void shrink() {
    if (timers.length > KEPT_CAPACITY) {
      timers = new TimerNode[KEPT_CAPACITY];
    }
  }

  final void copyTo(List<TimerNode> list) {
    for (int i = 0; i < size; i++) {
      list.add(get(i));
    }
  }
}
