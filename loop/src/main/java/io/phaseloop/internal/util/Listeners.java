package io.phaseloop.internal.util;

import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The listeners of one event, with Node's rules for {@code emit}. Not thread-safe. */
public final class Listeners<T extends @Nullable Object> {
  private final Roster<Listener<T>> roster = new Roster<>();

  public Listener<T> add(Consumer<? super T> callback) {
    return new Listener<>(roster, callback, false);
  }

  /** Adds a listener that is removed just before its first call. */
  public Listener<T> once(Consumer<? super T> callback) {
    return new Listener<>(roster, callback, true);
  }

  /** Removes the latest listener with this callback, if there is one. */
  public void remove(Consumer<? super T> callback) {
    List<Listener<T>> listeners = roster.snapshot();
    for (int i = listeners.size() - 1; i >= 0; i--) {
      if (listeners.get(i).callback.equals(callback)) {
        listeners.get(i).remove();
        return;
      }
    }
  }

  /**
   * Calls the listeners that there are now, in order. One that throws skips the rest.
   *
   * @return whether there were any
   */
  public boolean emit(T value) {
    if (roster.isEmpty()) {
      return false;
    }
    List<Listener<T>> listeners = roster.snapshot();
    for (int i = 0; i < listeners.size(); i++) {
      listeners.get(i).call(value);
    }
    return true;
  }

  public int size() {
    return roster.size();
  }

  public boolean isEmpty() {
    return roster.isEmpty();
  }

  public void clear() {
    roster.clear();
  }

  /** One added listener. */
  public static final class Listener<T extends @Nullable Object> {
    private final Consumer<? super T> callback;
    private final boolean once;
    private final Roster.Entry<Listener<T>> entry;
    private boolean spent;

    private Listener(Roster<Listener<T>> roster, Consumer<? super T> callback, boolean once) {
      this.callback = callback;
      this.once = once;
      this.entry = roster.add(this);
    }

    public void remove() {
      entry.remove();
    }

    private void call(T value) {
      if (once) {
        // An outer emit may still have this listener in its snapshot.
        if (spent) {
          return;
        }
        spent = true;
        remove();
      }
      callback.accept(value);
    }
  }
}
