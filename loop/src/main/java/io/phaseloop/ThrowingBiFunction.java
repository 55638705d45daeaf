package io.phaseloop;

import org.jspecify.annotations.Nullable;

/** A function of two arguments that may throw a checked exception. */
@FunctionalInterface
public interface ThrowingBiFunction<
    T extends @Nullable Object, U extends @Nullable Object, R extends @Nullable Object> {
  R apply(T first, U second) throws Exception;
}
