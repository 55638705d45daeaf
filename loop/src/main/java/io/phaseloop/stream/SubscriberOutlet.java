package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.bridge.StreamSubscription;
import org.jspecify.annotations.Nullable;

/**
 * Joins a readable stream to the {@link StreamSubscription} that reads it. The loop's thread owns
 * it.
 */
final class SubscriberOutlet<T> extends Outlet<T> implements StreamSubscription.Source<T> {
  private final StreamSubscription<T> subscription;

  @SuppressWarnings("unchecked") // It only takes chunks out of the stream.
  SubscriberOutlet(ReadableStream<? extends T> stream, StreamSubscription<T> subscription) {
    super((ReadableStream<T>) requireNonNull(stream, "The function returned null, not a stream"));
    stream.engine.checkThread("Subscribing to a stream");
    this.subscription = subscription;
  }

  @Override
  void accept(T chunk) {
    subscription.accept(this, chunk);
  }

  @Override
  void settle(@Nullable Throwable error) {
    subscription.settle(error);
  }

  @Override
  public void discard(T chunk) {
    source.discard(chunk);
  }
}
