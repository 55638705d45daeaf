package io.phaseloop;

import org.jspecify.annotations.Nullable;

/** A source of a value that may throw a checked exception. */
@FunctionalInterface
public interface ThrowingSupplier<T extends @Nullable Object> {
  T get() throws Exception;
}
