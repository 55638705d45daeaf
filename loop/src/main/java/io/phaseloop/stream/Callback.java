package io.phaseloop.stream;

import io.phaseloop.Promise;
import org.jspecify.annotations.Nullable;

/**
 * The end of one step of a stream, as Node's {@code callback(error)}. Users pass one to {@code
 * write} and {@code end}. A stream passes one to each {@code do} method of its subclass, which must
 * call it once, on the loop, now or later.
 */
@FunctionalInterface
public interface Callback {
  /** The step is over. The error is null if it succeeded. */
  void done(@Nullable Throwable error);

  /** The step succeeded. */
  default void done() {
    done(null);
  }

  /** Ends the step with the outcome of a promise. */
  default void after(Promise<?> step) {
    step.whenSettled(value -> done(null), this::done);
  }
}
