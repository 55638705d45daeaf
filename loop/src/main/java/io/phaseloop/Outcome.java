package io.phaseloop;

import org.jspecify.annotations.Nullable;

/** How a promise was settled; see {@link Promise#allSettled}. */
public sealed interface Outcome<T extends @Nullable Object> {
  /** The promise has a value. */
  record Fulfilled<T extends @Nullable Object>(T value) implements Outcome<T> {}

  /** The promise failed. */
  record Rejected<T extends @Nullable Object>(Throwable reason) implements Outcome<T> {}
}
