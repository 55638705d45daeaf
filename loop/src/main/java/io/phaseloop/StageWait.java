package io.phaseloop;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Keeps the loop alive until a stage completes on whatever thread, and brings its outcome home. */
final class StageWait extends Handle {
  private final Promise<?> promise;

  private StageWait(Promise<?> promise) {
    super(promise.engine);
    this.promise = promise;
  }

  static <T extends @Nullable Object> Promise<T> start(
      Engine engine, CompletionStage<? extends T> stage) {
    Promise<T> promise = new Promise<>(engine);
    StageWait wait = new StageWait(promise);
    stage.whenComplete((value, error) -> engine.tryExecute(() -> wait.finish(value, error)));
    wait.open();
    return promise;
  }

  @Override
  public String describe() {
    return "wait for a CompletionStage";
  }

  private void finish(@Nullable Object value, @Nullable Throwable error) {
    release();
    if (error == null) {
      promise.fulfil(value);
    } else if (error instanceof CompletionException && error.getCause() != null) {
      promise.fail(error.getCause());
    } else {
      promise.fail(error);
    }
  }
}
