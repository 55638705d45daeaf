package io.phaseloop.internal.util;

import org.jspecify.annotations.Nullable;

/**
 * A FIFO for one thread that allocates nothing once warm. Unlike {@code ArrayDeque}, it gives the
 * memory of a burst back when it runs empty.
 */
public final class Ring<T> {
  private static final int FIRST_CAPACITY = 8;

  /** The largest array kept by an empty ring. */
  private static final int KEPT_CAPACITY = 1 << 17;

  /** Never written: one slot always stays free, so the first add grows. */
  private static final Object[] EMPTY = new Object[1];

  private @Nullable Object[] items = EMPTY;

  // Counts of polls and adds, which may wrap. Each side writes only its own, so that a callback
  // that requeues itself does not wait on one counter twice.
  private int head;
  private int tail;

  public void add(T item) {
    if (size() == items.length - 1) {
      grow();
    }
    @Nullable Object[] slots = items;
    slots[tail++ & (slots.length - 1)] = item;
  }

  /** Removes the oldest item, or returns null if there is none. */
  public @Nullable T poll() {
    T item = peek();
    if (item != null) {
      @Nullable Object[] slots = items;
      slots[head++ & (slots.length - 1)] = null;
      if (slots.length > KEPT_CAPACITY && isEmpty()) {
        items = EMPTY;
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
