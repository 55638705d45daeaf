package io.phaseloop.faults;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.phaseloop.CodedError;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;

/** How an operation on a started loop ended, in a word. */
final class Outcomes {
  static final String DONE = "done";

  private Outcomes() {}

  /** {@link #DONE}, the error's code, or else the error itself. */
  static String of(Loop loop, ThrowingSupplier<Promise<?>> operation) throws Exception {
    return loop.call(() -> operation.get().then(value -> DONE))
        .exceptionally(Outcomes::name)
        .get(20, SECONDS);
  }

  private static String name(Throwable error) {
    return error instanceof CodedError coded ? coded.code() : error.toString();
  }
}
