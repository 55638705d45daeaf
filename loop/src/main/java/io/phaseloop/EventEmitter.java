package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.util.Listeners;
import io.phaseloop.internal.util.Throwables;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Node's event emitter, typed by {@link Event}. Use it as it is or extend it. It is synchronous,
 * needs no loop, and is not thread-safe.
 */
public class EventEmitter {
  private final Map<Event<?>, Listeners<?>> events = new HashMap<>();

  public EventEmitter() {}

  /** Adds a listener after the others. Adding one twice calls it twice. */
  public final <T extends @Nullable Object> Registration on(
      Event<T> event, Consumer<? super T> listener) {
    return listeners(event).add(requireNonNull(listener, "listener must not be null"))::remove;
  }

  /** Adds a listener that is removed just before its first call. */
  public final <T extends @Nullable Object> Registration once(
      Event<T> event, Consumer<? super T> listener) {
    return listeners(event).once(requireNonNull(listener, "listener must not be null"))::remove;
  }

  /** Removes the latest addition of this listener, if there is one. */
  public final <T extends @Nullable Object> void off(Event<T> event, Consumer<? super T> listener) {
    listeners(event).remove(requireNonNull(listener, "listener must not be null"));
  }

  public final void removeAllListeners(Event<?> event) {
    listeners(event).clear();
  }

  public final int listenerCount(Event<?> event) {
    return listeners(event).size();
  }

  /**
   * Calls the listeners that the event has now, in order, inside this call. What one throws skips
   * the rest and is thrown here. {@link Event#ERROR} with no listener throws the error itself, a
   * checked one as the cause of a {@link java.util.concurrent.CompletionException}.
   *
   * @return whether there were listeners
   */
  public final <T extends @Nullable Object> boolean emit(Event<T> event, T value) {
    boolean heard = listeners(event).emit(value);
    if (!heard && event == Event.ERROR) {
      throw Throwables.unchecked((Throwable) requireNonNull(value, "error must not be null"));
    }
    return heard;
  }

  /** Emits an event that has no value. */
  @SuppressWarnings("NullAway") // Null is Void's only value.
  public final boolean emit(Event<Void> event) {
    return emit(event, null);
  }

  @SuppressWarnings("unchecked") // Each entry is made here, with its key's type.
  private <T extends @Nullable Object> Listeners<T> listeners(Event<T> event) {
    requireNonNull(event, "event must not be null");
    return (Listeners<T>) events.computeIfAbsent(event, key -> new Listeners<T>());
  }
}
