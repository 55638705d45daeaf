package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.Listener;
import io.phaseloop.internal.engine.Listeners;
import io.phaseloop.internal.util.Throwables;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Node's event emitter, typed by {@link Event}. Use it as it is or extend it. It is synchronous,
 * needs no loop, and is not thread-safe.
 *
 * <pre>{@code
 * Event<String> joined = Event.named("joined");
 * EventEmitter room = new EventEmitter();
 * room.on(joined, name -> System.out.println(name + " has joined"));
 * room.emit(joined, "Ada");
 * }</pre>
 */
public class EventEmitter {
  /** Only events that have a listener, since a program may make an event for each request. */
  private final Map<Event<?>, Listeners<?>> events = new HashMap<>();

  public EventEmitter() {}

  /** Adds a listener after the others. Adding one twice calls it twice. */
  public final <T extends @Nullable Object> Registration on(
      Event<T> event, Consumer<? super T> listener) {
    return add(event, listener, false);
  }

  /** Adds a listener that is removed just before its first call. */
  public final <T extends @Nullable Object> Registration once(
      Event<T> event, Consumer<? super T> listener) {
    return add(event, listener, true);
  }

  /** Removes the latest addition of this listener, if there is one. */
  public final <T extends @Nullable Object> void off(Event<T> event, Consumer<? super T> listener) {
    Listener.checked(listener);
    Listeners<T> listeners = listeners(event);
    if (listeners != null) {
      listeners.remove(listener);
    }
  }

  public final void removeAllListeners(Event<?> event) {
    events.remove(checked(event));
  }

  public final int listenerCount(Event<?> event) {
    Listeners<?> listeners = listeners(event);
    return listeners == null ? 0 : listeners.size();
  }

  /**
   * Calls the listeners that the event has now, in order, inside this call. What one throws skips
   * the rest and is thrown here. {@link Event#ERROR} with no listener throws the error itself, a
   * checked one as the cause of a {@link java.util.concurrent.CompletionException}.
   *
   * @return whether there were listeners
   */
  public final <T extends @Nullable Object> boolean emit(Event<T> event, T value) {
    Listeners<T> listeners = listeners(event);
    boolean heard = listeners != null && listeners.emit(value);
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

  private <T extends @Nullable Object> Registration add(
      Event<T> event, Consumer<? super T> listener, boolean once) {
    Listener.checked(listener);
    Listeners<T> listeners = listeners(event);
    if (listeners == null) {
      listeners =
          new Listeners<>() {
            @Override
            protected void removed() {
              if (isEmpty()) {
                events.remove(event, this);
              }
            }
          };
      events.put(event, listeners);
    }
    return listeners.addUnbound(listener, once)::remove;
  }

  @SuppressWarnings("unchecked") // Each entry is made by add(), with its key's type.
  private <T extends @Nullable Object> @Nullable Listeners<T> listeners(Event<T> event) {
    return (Listeners<T>) events.get(checked(event));
  }

  private static Event<?> checked(Event<?> event) {
    return requireNonNull(event, "event must not be null");
  }
}
