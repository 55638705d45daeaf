package io.phaseloop;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Handle;
import io.phaseloop.internal.util.Throwables;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the loop alive until a {@code CompletionStage} completes on any thread, and then settles a
 * promise on the loop.
 */
final class StageWait extends Handle {
  private final Promise<?> promise;

  /**
   * The stage's only reference to this wait. It is cleared when the loop ends, so that a long-lived
   * stage does not keep the loop.
   */
  private final AtomicReference<@Nullable StageWait> link = new AtomicReference<>(this);

  private @Nullable Registration abort;

  private StageWait(Promise<?> promise) {
    super(promise.engine);
    this.promise = promise;
  }

  static <T extends @Nullable Object> Promise<T> start(
      Engine engine, CompletionStage<? extends T> stage, @Nullable AbortSignal signal) {
    if (signal != null && signal.isAborted()) {
      return Promise.reject(signal.reason());
    }
    Promise<T> promise = new Promise<>(engine);
    StageWait wait = new StageWait(promise);
    AtomicReference<@Nullable StageWait> link = wait.link;
    stage.whenComplete(
        (value, error) -> {
          StageWait waiting = link.get();
          if (waiting != null) {
            waiting.promise.engine.tryExecute(() -> waiting.finish(value, error));
          }
        });
    wait.open();
    if (signal != null) {
      wait.abort = signal.onAbort(reason -> wait.finish(null, reason));
    }
    return promise;
  }

  @Override
  public String describe() {
    return "wait for a CompletionStage";
  }

  @Override
  protected void abandon() {
    // Closing other handles may yet complete the stage, so this waits for the loop's very end.
    AtomicReference<@Nullable StageWait> held = link;
    var unused = promise.engine.lifecycle().ended().thenRun(() -> held.set(null));
  }

  private void finish(@Nullable Object value, @Nullable Throwable error) {
    if (!promise.isPending()) {
      return;
    }
    release();
    link.set(null);
    if (abort != null) {
      abort.remove();
    }
    if (error == null) {
      promise.fulfil(value);
    } else {
      promise.fail(Throwables.unwrap(error));
    }
  }
}
