package io.phaseloop.internal.util;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The values of all {@code AsyncLocal}s at one point, as an immutable list; null stands for none.
 * Whoever stores a callback captures the scope with it, and enters that around the call. Entries
 * nest strictly, so a callback that captured nothing finds nothing.
 *
 * <p>Inside a server's handler, one of the values is a {@link FailureTaker}.
 */
public final class Scope {
  /** Takes the failures that nothing else handles, of the callbacks and promises in a scope. */
  public interface FailureTaker {
    /** Any thread. It only queues work, and returns false if it is too late for that. */
    boolean take(Throwable error);
  }

  /**
   * Each thread's scope, in a one-element array so that entering needs one thread-local lookup. A
   * plain {@code Object[]} does not keep our class loader alive.
   */
  private static final ThreadLocal<@Nullable Object[]> CURRENT =
      ThreadLocal.withInitial(() -> new Object[1]);

  /**
   * Until a scope is first made, every method here returns at once. It need not be volatile: a
   * thread that is handed a scope also sees this write, and for any other thread false gives the
   * right answer.
   */
  private static boolean used;

  private final Object key;
  private final Object value;
  private final @Nullable Scope rest;

  @SuppressWarnings("StaticAssignmentInConstructor") // It notes that there is an instance.
  private Scope(Object key, Object value, @Nullable Scope rest) {
    if (!used) {
      used = true; // Written only once, since every loop reads it all the time.
    }
    this.key = key;
    this.value = value;
    this.rest = rest;
  }

  /** Where this thread keeps its scope. A loop holds on to it, to spare hot paths the look-up. */
  public static @Nullable Object[] cell() {
    return CURRENT.get();
  }

  public static @Nullable Scope current() {
    return used ? current(cell()) : null;
  }

  /** Like {@link #current()}, given this thread's {@link #cell()}. */
  public static @Nullable Scope current(@Nullable Object[] cell) {
    return used ? (Scope) cell[0] : null;
  }

  /** Makes a scope current. Returns the previous one, to be passed here afterwards. */
  public static @Nullable Scope enter(@Nullable Scope scope) {
    return used ? enter(cell(), scope) : null;
  }

  /** Like {@link #enter(Scope)}, given this thread's {@link #cell()}. */
  public static @Nullable Scope enter(@Nullable Object[] cell, @Nullable Scope scope) {
    Scope outer = current(cell);
    if (outer != scope) {
      cell[0] = scope;
    }
    return outer;
  }

  /**
   * A copy of the current scope with one key set, or removed by null. It has one node per key, so
   * it does not grow with repeated sets.
   */
  public static @Nullable Scope with(Object key, @Nullable Object value) {
    return with(current(), key, value);
  }

  /** This scope with another taker of failures, or with none. */
  public static @Nullable Scope withTaker(@Nullable Scope scope, @Nullable FailureTaker taker) {
    return with(scope, FailureTaker.class, taker);
  }

  private static @Nullable Scope with(@Nullable Scope scope, Object key, @Nullable Object value) {
    Scope result = value == null ? null : new Scope(key, value, null);
    for (Scope each = scope; each != null; each = each.rest) {
      if (each.key != key) {
        result = new Scope(each.key, each.value, result);
      }
    }
    return result;
  }

  public static @Nullable Object valueOf(Object key) {
    return valueOf(current(), key);
  }

  private static @Nullable Object valueOf(@Nullable Scope scope, Object key) {
    for (Scope each = scope; each != null; each = each.rest) {
      if (each.key == key) {
        return each.value;
      }
    }
    return null;
  }

  public static @Nullable FailureTaker takerOf(@Nullable Scope scope) {
    return (FailureTaker) valueOf(scope, FailureTaker.class);
  }

  /** Offers a failure to the scope's taker, and returns whether there is one that took it. */
  public static boolean offer(@Nullable Scope scope, Throwable error) {
    FailureTaker taker = takerOf(scope);
    return taker != null && taker.take(error);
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

  /**
   * Ties a callback to the current scope, even if that is null, because the code that calls it may
   * be running in another scope.
   */
  public static <T extends @Nullable Object> Consumer<T> pin(Consumer<? super T> listener) {
    Scope scope = current();
    return value -> {
      Scope outer = enter(scope);
      try {
        listener.accept(value);
      } catch (Throwable thrown) {
        if (!offer(scope, thrown)) {
          throw thrown;
        }
      } finally {
        enter(outer);
      }
    };
  }

  private record Bound(Scope scope, Runnable callback) implements Runnable {
    @Override
    public void run() {
      try {
        Scope.run(scope, callback);
      } catch (Throwable thrown) {
        if (!offer(scope, thrown)) {
          throw thrown;
        }
      }
    }
  }
}
