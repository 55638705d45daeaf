package io.phaseloop.internal.timer;

import io.phaseloop.internal.util.Nanos;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The timer store: a hierarchical timing wheel (Varghese and Lauck) in front of a small heap.
 * Adding and removing are O(1) for any deadline beyond the current tick of about a millisecond.
 * Most timers are cancelled there. Those whose tick has come join a queue if they are in order, and
 * the heap if not.
 *
 * <p>A tick number is read as digits of base 64. A timer lies on the level of the highest digit in
 * which its tick differs from the cursor, in the bucket of that digit. So lower levels and lower
 * buckets are always earlier. Times are never negative. It reads no clock, and is not thread-safe.
 * Each step allocates before it changes anything, so a full heap loses no timer.
 */
final class TimerWheel {
  private static final int TICK_BITS = 20;
  private static final int DIGIT_BITS = 6;
  private static final int BUCKETS = 1 << DIGIT_BITS;

  /**
   * A bucket spans 1 ms, 67 ms, 4 s, 5 min, 5 h, 13 days, 2 years or 146 years, by level. That
   * covers every long.
   */
  private static final int LEVELS = 8;

  /**
   * Bounds the sorting that one query of the store may have to catch up on, to about a millisecond.
   */
  private static final int MOST_UNSORTED = 1 << 16;

  private static final short IN_HEAP = LEVELS * BUCKETS;
  private static final short UNSORTED = IN_HEAP + 1;
  private static final short HELD = IN_HEAP + 2;
  private static final short IN_RUN = IN_HEAP + 3;

  private final @Nullable TimerBucket[] buckets = new TimerBucket[LEVELS * BUCKETS];

  /** A word for each level, with a bit for each bucket that is not empty. */
  private final long[] occupied = new long[LEVELS];

  private final TimerHeap heap = new TimerHeap();
  private final OrderedTimerQueue ordered = new OrderedTimerQueue(IN_RUN);

  /** Due timers that {@link #hold} has set aside. They still fire in order. */
  private final TimerHeap held = new TimerHeap();

  /**
   * New timers wait here until the store is next queried. Many are cancelled before that, and are
   * never sorted.
   */
  private final TimerArray unsorted = new TimerArray();

  /**
   * A bucket that is being emptied into lower levels. If memory runs out half-way, the next query
   * finishes the job.
   */
  private @Nullable TimerBucket cascading;

  private long cursorTick;
  private int size;

  int size() {
    return size;
  }

  void add(TimerNode timer) {
    if (unsorted.size() == MOST_UNSORTED) {
      placeUnsorted();
    }
    unsorted.append(timer);
    timer.slot = UNSORTED;
    size++;
  }

  void remove(TimerNode timer) {
    int slot = timer.slot;
    timer.slot = TimerNode.NOT_STORED;
    size--;
    if (slot == UNSORTED) {
      unsorted.removeInAnyOrder(timer);
    } else if (slot == IN_RUN) {
      ordered.removed();
    } else if (slot == IN_HEAP) {
      heap.remove(timer);
    } else if (slot == HELD) {
      held.remove(timer);
    } else {
      TimerBucket bucket = bucket(slot);
      bucket.free(timer.index);
      if (bucket.size() == 0) {
        vacate(slot);
      }
    }
  }

  /** No timer is due before this. It is exact unless the earliest of a bucket was removed. */
  long earliestDeadlineNanos() {
    placeUnsorted();
    TimerNode first = earlier(held.first(), earlier(ordered.first(), heap.first()));
    if (first != null) {
      return first.deadlineNanos;
    }
    int slot = size == 0 ? -1 : earliestSlot();
    return slot < 0 ? Nanos.NEVER : bucket(slot).earliestNanos;
  }

  /** The timer to run next if it is due at this time, or null. It stays in the store. */
  @Nullable TimerNode firstDue(long nowNanos) {
    TimerNode first = earlier(held.first(), firstDueNotHeld(nowNanos));
    return first != null && first.deadlineNanos <= nowNanos ? first : null;
  }

  /**
   * Sets a due timer aside, so that {@link #firstDueNotHeld} gives the one after it. For every
   * other method it stays in the store.
   */
  void hold(TimerNode timer) {
    held.reserve();
    remove(timer);
    size++;
    timer.slot = HELD;
    held.add(timer);
  }

  @Nullable TimerNode firstDueNotHeld(long nowNanos) {
    long tick = nowNanos >>> TICK_BITS;
    if (tick > cursorTick) {
      advanceTo(tick);
    }
    placeUnsorted();
    TimerNode first = earlier(ordered.first(), heap.first());
    return first != null && first.deadlineNanos <= nowNanos ? first : null;
  }

  List<TimerNode> snapshot() {
    List<TimerNode> all = new ArrayList<>(size);
    held.copyTo(all);
    heap.copyTo(all);
    ordered.copyTo(all);
    unsorted.copyTo(all);
    for (TimerBucket bucket : buckets) {
      if (bucket != null) {
        bucket.copyTo(all);
      }
    }
    return all;
  }

  private static @Nullable TimerNode earlier(@Nullable TimerNode first, @Nullable TimerNode other) {
    return first != null && (other == null || first.isBefore(other)) ? first : other;
  }

  private void advanceTo(long tick) {
    finishCascade();
    for (int slot; (slot = earliestSlot()) >= 0 && startTick(slot) <= tick; ) {
      // With the cursor at the bucket's start, all its timers move to lower levels or to the heap.
      cursorTick = startTick(slot);
      vacate(slot);
      cascading = bucket(slot);
      finishCascade();
    }
    cursorTick = tick;
  }

  /** Goes by index, so timers with equal delays stay in order unless some have filled holes. */
  private void finishCascade() {
    TimerBucket source = cascading;
    if (source == null) {
      return;
    }
    for (int index = 0; source.size() > 0; index++) {
      TimerNode timer = source.get(index);
      if (timer != null) {
        place(timer);
        source.free(index);
      }
    }
    cascading = null;
  }

  /** Oldest first: with equal delays, they then stay in order. */
  private void placeUnsorted() {
    finishCascade();
    if (unsorted.size() > 0) {
      int placed = 0;
      try {
        for (; placed < unsorted.size(); placed++) {
          place(unsorted.get(placed));
        }
      } finally {
        unsorted.removeFirst(placed);
      }
    }
  }

  private void place(TimerNode timer) {
    long tick = timer.deadlineNanos >>> TICK_BITS;
    if (tick <= cursorTick) {
      if (!ordered.tryAdd(timer)) {
        heap.add(timer);
        timer.slot = IN_HEAP;
      }
      return;
    }
    int level = (Long.SIZE - 1 - Long.numberOfLeadingZeros(tick ^ cursorTick)) / DIGIT_BITS;
    int digit = (int) (tick >>> (level * DIGIT_BITS)) & (BUCKETS - 1);
    int slot = level * BUCKETS + digit;
    TimerBucket bucket = bucket(slot);
    bucket.add(timer);
    timer.slot = (short) slot;
    if (bucket.size() == 1) {
      occupied[level] |= 1L << digit;
      bucket.earliestNanos = timer.deadlineNanos;
    } else if (timer.deadlineNanos < bucket.earliestNanos) {
      bucket.earliestNanos = timer.deadlineNanos;
    }
  }

  private int earliestSlot() {
    for (int level = 0; level < LEVELS; level++) {
      if (occupied[level] != 0) {
        return level * BUCKETS + Long.numberOfTrailingZeros(occupied[level]);
      }
    }
    return -1;
  }

  private long startTick(int slot) {
    int shift = slot / BUCKETS * DIGIT_BITS;
    return (((cursorTick >>> shift) & -BUCKETS) | (slot % BUCKETS)) << shift;
  }

  private void vacate(int slot) {
    occupied[slot / BUCKETS] &= ~(1L << (slot % BUCKETS));
  }

  private TimerBucket bucket(int slot) {
    TimerBucket bucket = buckets[slot];
    if (bucket == null) {
      bucket = new TimerBucket();
      buckets[slot] = bucket;
    }
    return bucket;
  }
}
