package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.util.Scope;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.internal.util.Trace;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes in a user's callback: refuses null, and ties it to the {@link AsyncLocal}s and the trace of
 * the moment.
 */
final class Scoped {
  private Scoped() {}

  static Runnable runnable(Runnable callback) {
    return Scope.bind(checked(callback));
  }

  static <T extends @Nullable Object, R extends @Nullable Object>
      ThrowingFunction<? super T, ? extends R> function(
          ThrowingFunction<? super T, ? extends R> callback) {
    checked(callback);
    Scope scope = Scope.current();
    Trace trace = Trace.current();
    return scope == null && trace == null
        ? callback
        : (T value) -> call(scope, trace, () -> callback.apply(value));
  }

  static <T extends @Nullable Object> ThrowingConsumer<? super T> consumer(
      ThrowingConsumer<? super T> callback) {
    checked(callback);
    Scope scope = Scope.current();
    Trace trace = Trace.current();
    return scope == null && trace == null
        ? callback
        : (T value) ->
            call(
                scope,
                trace,
                () -> {
                  callback.accept(value);
                  return value;
                });
  }

  static <T extends @Nullable Object> ThrowingSupplier<? extends T> supplier(
      ThrowingSupplier<? extends T> callback) {
    checked(callback);
    Scope scope = Scope.current();
    Trace trace = Trace.current();
    return scope == null && trace == null ? callback : () -> call(scope, trace, callback);
  }

  static <C> C checked(C callback) {
    return requireNonNull(callback, "callback must not be null");
  }

  private static <T extends @Nullable Object> T call(
      @Nullable Scope scope, @Nullable Trace trace, ThrowingSupplier<T> callback) throws Exception {
    Scope outer = Scope.enter(scope);
    try {
      return trace == null ? callback.get() : callTraced(trace, callback);
    } finally {
      Scope.enter(outer);
    }
  }

  private static <T extends @Nullable Object> T callTraced(
      Trace trace, ThrowingSupplier<T> callback) {
    List<T> result = new ArrayList<>(1);
    trace.run(
        () -> {
          try {
            result.add(callback.get());
          } catch (Exception e) {
            Throwables.rethrow(e);
          }
        });
    return result.get(0);
  }
}
