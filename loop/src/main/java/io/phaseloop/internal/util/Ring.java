package io.phaseloop.internal.util;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A FIFO for one thread that allocates next to nothing once warm. Unlike {@code ArrayDeque}, it
 * gives the memory of a burst back when it runs empty.
 */
public final class Ring<T> {
  private static final int FIRST_CAPACITY = 8;

  /** The largest array kept by an empty ring. */
  private static final int KEPT_CAPACITY = 1 << 17;

  private static final int POLLS_PER_RENEWAL = 1 << 14;
  private static final int LARGEST_RENEWED = 256;

  /** Never written: one slot always stays free, so the first add grows. */
  private static final Object[] EMPTY = new Object[1];

  private @Nullable Object[] items = EMPTY;

  // Counts of polls and adds, which may wrap. There is no size field: both would write it, and that
  // dependency slows a callback that requeues itself.
  private int head;
  private int tail;

  public void add(T item) {
    reserve();
    @Nullable Object[] slots = items;
    slots[tail++ & (slots.length - 1)] = item;
  }

  /** Puts an item in front of all the others. */
  public void addFirst(T item) {
    reserve();
    items[--head & (items.length - 1)] = item;
  }

  /** Makes room for one more item, so that adding it cannot fail. */
  public void reserve() {
    if (size() == items.length - 1) {
      grow();
    }
  }

  /** Drops the items that pass a test, which is put to each from the oldest on. */
  public void removeIf(Predicate<? super T> test) {
    T item;
    for (int left = size(); left > 0 && (item = poll()) != null; left--) {
      if (!test.test(item)) {
        add(item);
      }
    }
  }

  /** Exchanges the items of two rings. */
  public void swap(Ring<T> other) {
    @Nullable Object[] otherItems = other.items;
    int otherHead = other.head;
    int otherTail = other.tail;
    other.items = items;
    other.head = head;
    other.tail = tail;
    items = otherItems;
    head = otherHead;
    tail = otherTail;
  }

  /** Removes the oldest item, or returns null if there is none. */
  public @Nullable T poll() {
    T item = peek();
    if (item != null) {
      @Nullable Object[] slots = items;
      slots[head++ & (slots.length - 1)] = null;
      if (slots.length > KEPT_CAPACITY && isEmpty()) {
        items = EMPTY;
      } else if (head % POLLS_PER_RENEWAL == 0) {
        renew();
      }
    }
    return item;
  }

  @SuppressWarnings("unchecked") // Only add() stores items.
  public @Nullable T peek() {
    @Nullable Object[] slots = items;
    return (T) slots[head & (slots.length - 1)];
  }

  public int size() {
    return tail - head;
  }

  /** The size as another thread may ask for it: perhaps stale, but never absurd. */
  public int estimatedSize() {
    return Math.max(Math.min(size(), items.length - 1), 0);
  }

  /** Changes with every item that is taken. Another thread may ask, and get a stale answer. */
  public int progress() {
    return head;
  }

  public boolean isEmpty() {
    return tail == head;
  }

  public void clear() {
    items = EMPTY;
    head = tail;
  }

  /**
   * Replaces a small array by a copy, to keep it in the young generation. Once it is old, G1 puts a
   * memory fence behind each store of a new item, which is a third of what a microtask costs.
   */
  private void renew() {
    if (items.length <= LARGEST_RENEWED) {
      try {
        items = items.clone();
      } catch (OutOfMemoryError full) {
        // The old array serves as well, and a poll must not fail.
      }
    }
  }

  private void grow() {
    @Nullable Object[] larger =
        new Object[Math.max(FIRST_CAPACITY, Math.multiplyExact(items.length, 2))];
    int first = head & (items.length - 1);
    System.arraycopy(items, first, larger, 0, items.length - first);
    System.arraycopy(items, 0, larger, items.length - first, first);
    items = larger;
    tail = size();
    head = 0;
  }
}
