package io.phaseloop.stream;

import io.phaseloop.Promise;
import io.phaseloop.ThrowingRunnable;
import java.io.Closeable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** Calls on the JDK's streams, made from a loop on an executor's threads. */
final class BlockingCalls {
  private BlockingCalls() {}

  static Promise<Void> run(Executor executor, ThrowingRunnable call) {
    CompletableFuture<Void> result = new CompletableFuture<>();
    Promise<Void> outcome = Promise.from(result);
    try {
      executor.execute(
          () -> {
            try {
              call.run();
              result.complete(null);
            } catch (Throwable thrown) {
              result.completeExceptionally(thrown);
            }
          });
    } catch (RejectedExecutionException refusal) {
      result.completeExceptionally(refusal);
    }
    return outcome;
  }

  /**
   * Closes a stream on the executor or, if that refuses, on the loop: the other end may be waiting
   * for the close.
   */
  static Promise<Void> close(Executor executor, Closeable stream) {
    return run(call -> runAnyway(executor, call), stream::close);
  }

  private static void runAnyway(Executor executor, Runnable call) {
    try {
      executor.execute(call);
    } catch (RejectedExecutionException refusal) {
      call.run();
    }
  }
}
