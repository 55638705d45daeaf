package io.phaseloop.internal.timer;

import org.jspecify.annotations.Nullable;

/** A binary heap of timers by deadline and sequence, from which any of them can be removed. */
final class TimerHeap extends TimerArray {
  @Nullable TimerNode first() {
    return size() == 0 ? null : get(0);
  }

  void add(TimerNode timer) {
    append(timer);
    siftUp(timer.index, timer);
  }

  void remove(TimerNode timer) {
    int hole = timer.index;
    TimerNode last = removeLast();
    if (last != timer) {
      siftUp(sink(hole, last), last);
    }
  }

  private void siftUp(int hole, TimerNode timer) {
    while (hole > 0) {
      int parent = (hole - 1) >>> 1;
      if (!timer.isBefore(get(parent))) {
        break;
      }
      set(hole, get(parent));
      hole = parent;
    }
    set(hole, timer);
  }

  /** Moves the hole down past everything that is before the timer, and returns where it ends. */
  private int sink(int hole, TimerNode timer) {
    for (int child; (child = 2 * hole + 1) < size(); hole = child) {
      if (child + 1 < size() && get(child + 1).isBefore(get(child))) {
        child++;
      }
      if (!get(child).isBefore(timer)) {
        break;
      }
      set(hole, get(child));
    }
    return hole;
  }
}
