package io.phaseloop.internal.timer;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The timers of one bucket of the wheel, in no order. Each knows its index. A removal leaves a hole
 * for a later timer to fill, so that it touches no other timer: that would be a cache miss, and a
 * store that the garbage collector has to track. Not thread-safe.
 */
final class TimerBucket {
  private static final int FIRST_CAPACITY = 8;

  /** The largest arrays kept while empty. */
  private static final int KEPT_CAPACITY = 1024;

  private static final TimerNode[] NO_TIMERS = {};
  private static final int[] NO_HOLES = {};

  /** No timer of the bucket is due before this. The wheel keeps it. */
  long earliestNanos;

  private @Nullable TimerNode[] timers = NO_TIMERS;

  /** A stack of free indexes. It is as long as the timers' array, so a removal needs no memory. */
  private int[] holes = NO_HOLES;

  private int holeCount;
  private int size;

  int size() {
    return size;
  }

  /** Null for a hole. */
  @Nullable TimerNode get(int index) {
    return timers[index];
  }

  void add(TimerNode timer) {
    if (size == timers.length) {
      grow();
    }
    int index = holeCount > 0 ? holes[--holeCount] : size;
    timers[index] = timer;
    timer.index = index;
    size++;
  }

  /** Removes the timer at this index. */
  void free(int index) {
    timers[index] = null;
    if (--size > 0) {
      holes[holeCount++] = index;
      return;
    }
    holeCount = 0;
    if (timers.length > KEPT_CAPACITY) {
      timers = NO_TIMERS;
      holes = NO_HOLES;
    }
  }

  void copyTo(List<TimerNode> list) {
    for (TimerNode timer : timers) {
      if (timer != null) {
        list.add(timer);
      }
    }
  }

  /** A full bucket has no holes to copy. Both arrays are made before either field changes. */
  private void grow() {
    int[] moreHoles = new int[Math.max(2 * size, FIRST_CAPACITY)];
    timers = Arrays.copyOf(timers, moreHoles.length);
    holes = moreHoles;
  }
}
