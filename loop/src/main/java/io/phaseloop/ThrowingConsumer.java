package io.phaseloop;

import org.jspecify.annotations.Nullable;

/** An action on a value that may throw a checked exception. */
@FunctionalInterface
public interface ThrowingConsumer<T extends @Nullable Object> {
  void accept(T value) throws Exception;
}
