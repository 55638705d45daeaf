package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.util.Scope;
import org.jspecify.annotations.Nullable;

/**
 * Takes in a user's callback: refuses null, and ties it to the {@link AsyncLocal}s of the moment.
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
    return scope == null ? callback : (T value) -> call(scope, () -> callback.apply(value));
  }

  static <T extends @Nullable Object> ThrowingConsumer<? super T> consumer(
      ThrowingConsumer<? super T> callback) {
    checked(callback);
    Scope scope = Scope.current();
    return scope == null
        ? callback
        : (T value) ->
            call(
                scope,
                () -> {
                  callback.accept(value);
                  return value;
                });
  }

  static <T extends @Nullable Object> ThrowingSupplier<? extends T> supplier(
      ThrowingSupplier<? extends T> callback) {
    checked(callback);
    Scope scope = Scope.current();
    return scope == null ? callback : () -> call(scope, callback);
  }

  static <C> C checked(C callback) {
    return requireNonNull(callback, "callback must not be null");
  }

  private static <T extends @Nullable Object> T call(Scope scope, ThrowingSupplier<T> callback)
      throws Exception {
    Scope outer = Scope.enter(scope);
    try {
      return callback.get();
    } finally {
      Scope.enter(outer);
    }
  }
}
