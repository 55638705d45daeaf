package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortController;
import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingFunction;
import org.jspecify.annotations.Nullable;

/** A stream of the one value that some work produces. Destroying it first aborts the work. */
final class PromiseStream<T> extends ReadableStream<T> {
  private final ThrowingFunction<? super AbortSignal, ? extends Promise<? extends @Nullable T>>
      work;

  /** Set while the work is under way. */
  private @Nullable AbortController controller;

  PromiseStream(
      ThrowingFunction<? super AbortSignal, ? extends Promise<? extends @Nullable T>> work) {
    super(HighWaterMark.objects());
    this.work = work;
  }

  @Override
  protected void doRead() throws Exception {
    controller = new AbortController();
    requireNonNull(work.apply(controller.signal()), "The work returned null in place of a promise")
        .whenSettled(this::fulfilled, this::rejected);
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    if (controller != null) {
      controller.abort();
    }
    done.done();
  }

  private void fulfilled(@Nullable T value) {
    controller = null;
    if (value != null) {
      push(value);
    }
    pushEnd();
  }

  private void rejected(Throwable error) {
    controller = null;
    destroy(error);
  }
}
