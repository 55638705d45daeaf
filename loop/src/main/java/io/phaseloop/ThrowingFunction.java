package io.phaseloop;

import org.jspecify.annotations.Nullable;

/** A function that may throw a checked exception. */
@FunctionalInterface
public interface ThrowingFunction<T extends @Nullable Object, R extends @Nullable Object> {
  R apply(T value) throws Exception;
}
