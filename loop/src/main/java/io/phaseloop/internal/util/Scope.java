package io.phaseloop.internal.util;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The values of all {@code AsyncLocal}s at one point, as an immutable list; null stands for none.
 * Whoever stores a callback captures the scope with it, and enters that around the call. Entries
 * nest strictly, so a callback that captured nothing finds nothing.
 */
public final class Scope {
  private static final ThreadLocal<@Nullable Scope> CURRENT = new ThreadLocal<>();

  /**
   * Until a value is first set, every method here returns at once. Not volatile: a thread that
   * enters a scope sets this itself, and one that has entered none may as well read false.
   */
  private static boolean used;

  private final Object key;
  private final Object value;
  private final @Nullable Scope rest;

  private Scope(Object key, Object value, @Nullable Scope rest) {
    this.key = key;
    this.value = value;
    this.rest = rest;
  }

  public static @Nullable Scope current() {
    return used ? CURRENT.get() : null;
  }

  /** Makes a scope current, and returns the one to go back to by the same call. */
  public static @Nullable Scope enter(@Nullable Scope scope) {
    if (!used) {
      if (scope == null) {
        return null;
      }
      used = true;
    }
    Scope outer = CURRENT.get();
    CURRENT.set(scope);
    return outer;
  }

  /** The current scope with one key set, or removed by null. It is as long as it has keys. */
  public static @Nullable Scope with(Object key, @Nullable Object value) {
    Scope result = value == null ? null : new Scope(key, value, null);
    for (Scope each = current(); each != null; each = each.rest) {
      if (each.key != key) {
        result = new Scope(each.key, each.value, result);
      }
    }
    return result;
  }

  public static @Nullable Object valueOf(Object key) {
    for (Scope each = current(); each != null; each = each.rest) {
      if (each.key == key) {
        return each.value;
      }
    }
    return null;
  }

  public static void run(@Nullable Scope scope, Runnable action) {
    Scope outer = enter(scope);
    try {
      action.run();
    } finally {
      enter(outer);
    }
  }

  /** Ties a callback that the loop itself will call to the current scope and trace. */
  public static Runnable bind(Runnable callback) {
    Scope scope = current();
    return Trace.bind(scope == null ? callback : new Bound(scope, callback));
  }

  /** Ties a listener to the current scope, even to none: its caller may be in another. */
  public static <T extends @Nullable Object> Consumer<T> pin(Consumer<? super T> listener) {
    Scope scope = current();
    return value -> {
      Scope outer = enter(scope);
      try {
        listener.accept(value);
      } finally {
        enter(outer);
      }
    };
  }

  private record Bound(Scope scope, Runnable callback) implements Runnable {
    @Override
    public void run() {
      Scope.run(scope, callback);
    }
  }
}
