package io.phaseloop;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.util.Scope;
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

  /** Written by the loop. A thread that completes the future reads it, to end the wait. */
  private volatile @Nullable Wait wait;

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
    Wait started = new Wait(promise);
    wait = started;
    if (isDone()) {
      started.stop();
    }
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    return stopWaiting(super.cancel(mayInterruptIfRunning));
  }

  @Override
  public boolean complete(T value) {
    return stopWaiting(super.complete(value));
  }

  /** {@code orTimeout} ends up here too. */
  @Override
  public boolean completeExceptionally(Throwable error) {
    return stopWaiting(super.completeExceptionally(error));
  }

  /**
   * Detaches a completed future from its promise and its loop, which would otherwise keep it for as
   * long as the promise stays pending.
   */
  private boolean stopWaiting(boolean result) {
    Wait current = wait;
    if (current != null && engine.inLoop()) {
      current.stop();
    } else if (current != null) {
      engine.tryExecute(current::stop);
    }
    return result;
  }

  /** Brings the promise's outcome, or news of the loop's end. The loop's thread owns it. */
  private final class Wait extends Handle {
    private final DetachableReaction reaction;

    Wait(Promise<T> promise) {
      super(engine);
      // Dependent stages see the async locals and the trace of this moment.
      Runnable completion = Scope.bind(() -> completeAs(promise));
      reaction =
          new DetachableReaction(promise) {
            @Override
            void settled(Promise<?> source) {
              stop();
              completion.run();
            }
          };
      setReferenced(false);
      open();
      promise.subscribe(reaction);
    }

    void stop() {
      wait = null;
      release();
      reaction.detach();
    }

    @Override
    protected void abandon() {
      // Wait a task: closing the other handles may still settle the promise, with a better reason.
      Runnable fail = LoopFuture.this::loopEnded;
      if (!engine.tryExecute(fail)) {
        fail.run();
      }
    }
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // It is the promise that was followed.
  private void completeAs(Promise<?> settled) {
    if (settled.isFulfilled()) {
      complete((T) settled.value());
    } else {
      completeExceptionally(settled.reason());
    }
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
