package io.phaseloop;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.internal.engine.LoopTask;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A promise's outcome for other threads. It always completes, and its own loop cannot wait on it.
 */
final class LoopFuture<T extends @Nullable Object> extends CompletableFuture<T> {
  private final Engine engine;

  private LoopFuture(Engine engine) {
    this.engine = engine;
  }

  static <T extends @Nullable Object> CompletableFuture<T> of(Promise<T> promise) {
    LoopFuture<T> future = new LoopFuture<>(promise.engine);
    future.follow(promise);
    return future;
  }

  static <T extends @Nullable Object> CompletableFuture<T> call(
      Engine engine, ThrowingSupplier<? extends Promise<T>> function) {
    LoopFuture<T> future = new LoopFuture<>(engine);
    engine.execute(
        new LoopTask() {
          @Override
          public void run() {
            if (!future.isDone()) {
              future.follow(Promise.attempt(function));
            }
          }

          @Override
          protected void abandon() {
            future.loopEnded();
          }
        });
    return future;
  }

  private void follow(Promise<T> promise) {
    Handle waiting =
        new Handle(engine) {
          @Override
          protected void abandon() {
            // Closing other handles may yet settle the promise, and with a better reason.
            Runnable fail = LoopFuture.this::loopEnded;
            if (!engine.tryExecute(fail)) {
              fail.run();
            }
          }
        };
    waiting.setReferenced(false);
    waiting.open();
    promise.whenSettled(
        value -> {
          waiting.release();
          complete(value);
        },
        error -> {
          waiting.release();
          completeExceptionally(error);
        });
  }

  private void loopEnded() {
    completeExceptionally(
        new IllegalStateException(engine + " ended before the promise was settled"));
  }

  /** Dependent stages wait for the same loop. */
  @Override
  public <U> CompletableFuture<U> newIncompleteFuture() {
    return new LoopFuture<>(engine);
  }

  @Override
  public T join() {
    refuseDeadlock();
    return super.join();
  }

  @Override
  public T get() throws InterruptedException, ExecutionException {
    refuseDeadlock();
    return super.get();
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    refuseDeadlock();
    return super.get(timeout, unit);
  }

  private void refuseDeadlock() {
    if (engine.inLoop() && !isDone()) {
      throw new IllegalStateException(
          ("Thread \"%s\" would wait for its own loop for ever. Chain with the promise's then(...),"
                  + " or wait on another thread")
              .formatted(Thread.currentThread().getName()));
    }
  }
}
