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

  private static final Object[] EMPTY = {};

  private @Nullable Object[] items = EMPTY;
  private int head;
  private int size;

  public void add(T item) {
    if (size == items.length) {
      grow();
    }
    items[(head + size++) & (items.length - 1)] = item;
  }

  /** Removes the oldest item, or returns null if there is none. */
  public @Nullable T poll() {
    if (size == 0) {
      return null;
    }
    T item = at(head);
    items[head] = null;
    if (--size > 0) {
      head = (head + 1) & (items.length - 1);
    } else {
      head = 0;
      if (items.length > KEPT_CAPACITY) {
        items = EMPTY;
      }
    }
    return item;
  }

  public @Nullable T peek() {
    return size == 0 ? null : at(head);
  }

  public int size() {
    return size;
  }

  public boolean isEmpty() {
    return size == 0;
  }

  public void clear() {
    items = EMPTY;
    head = 0;
    size = 0;
  }

  @SuppressWarnings("unchecked") // Only add() stores items.
  private @Nullable T at(int index) {
    return (T) items[index];
  }

  private void grow() {
    @Nullable Object[] larger = new Object[Math.max(FIRST_CAPACITY, Math.multiplyExact(size, 2))];
    System.arraycopy(items, head, larger, 0, size - head);
    System.arraycopy(items, 0, larger, size - head, head);
    items = larger;
    head = 0;
  }
}
