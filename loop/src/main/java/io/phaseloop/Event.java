package io.phaseloop;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * A kind of event for an {@link EventEmitter}, with the type of its value. Events are told apart by
 * identity, so keep each in a constant.
 */
@SuppressWarnings("UnusedTypeParameter") // It ties an emit to its listeners.
public final class Event<T extends @Nullable Object> {
  /** Node's {@code 'error'}: emitting it with no listener throws the error. */
  public static final Event<Throwable> ERROR = named("error");

  private final String name;

  private Event(String name) {
    this.name = name;
  }

  /** A new event. The name is only for reading. */
  public static <T extends @Nullable Object> Event<T> named(String name) {
    return new Event<>(requireNonNull(name, "name must not be null"));
  }

  @Override
  public String toString() {
    return name;
  }
}
