package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.internal.bridge.StreamSubscription;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Engines;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.FlowAdapters;
import org.reactivestreams.Publisher;

/**
 * Promises to and from publishers, and publishers that open a stream for each subscriber. The rest
 * of the bridge is on the streams themselves.
 */
public final class Publishers {
  private Publishers() {}

  /**
   * A publisher that opens a stream on the loop for each subscriber, unless that has cancelled by
   * then, and goes on as {@link ReadableStream#toPublisher()}. What the function throws goes to the
   * subscriber, and so does the loop's being closed. Any thread.
   */
  public static <T> Publisher<T> defer(
      Loop loop, ThrowingSupplier<? extends ReadableStream<? extends T>> open) {
    Engine engine = Engines.of(loop);
    requireNonNull(open, "open must not be null");
    StreamSubscription.Opener<T> opener =
        subscription -> new SubscriberOutlet<>(open.get(), subscription);
    return subscriber -> StreamSubscription.subscribe(engine, opener, subscriber);
  }

  /** {@link #defer} for {@link Flow}. */
  public static <T> Flow.Publisher<T> deferFlow(
      Loop loop, ThrowingSupplier<? extends ReadableStream<? extends T>> open) {
    return FlowAdapters.toFlowPublisher(Publishers.<T>defer(loop, open));
  }

  /**
   * The outcome of a promise, for any number of subscribers on any thread; a null value makes it
   * empty. Call it on the promise's loop, which it keeps alive until the first subscriber comes.
   */
  public static <T> Publisher<T> from(Promise<? extends @Nullable T> promise) {
    return WaitingPublisher.ofPromise(requireNonNull(promise, "promise must not be null"));
  }

  /** {@link #from} for {@link Flow}. */
  public static <T> Flow.Publisher<T> flowFrom(Promise<? extends @Nullable T> promise) {
    return FlowAdapters.toFlowPublisher(Publishers.<T>from(promise));
  }

  /**
   * Subscribes now, and promises the publisher's one element once it completes, or null if it has
   * none. A second element cancels, and rejects with {@link IllegalStateException}. Call it on a
   * loop, which it keeps alive.
   */
  public static <T> Promise<@Nullable T> toPromise(Publisher<? extends T> publisher) {
    return onlyChunk(ReadableStream.<T>from(publisher));
  }

  /** Like {@link #toPromise(Publisher)}; the signal cancels, and rejects with its reason. */
  public static <T> Promise<@Nullable T> toPromise(
      Publisher<? extends T> publisher, AbortSignal signal) {
    requireNonNull(publisher, "publisher must not be null");
    requireNonNull(signal, "signal must not be null");
    if (signal.isAborted()) {
      return Promise.reject(signal.reason());
    }
    ReadableStream<T> stream = ReadableStream.from(publisher);
    stream.abortOn(signal);
    return onlyChunk(stream);
  }

  /** {@link #toPromise(Publisher)} for {@link Flow}. */
  public static <T> Promise<@Nullable T> flowToPromise(Flow.Publisher<? extends T> publisher) {
    requireNonNull(publisher, "publisher must not be null");
    return toPromise(FlowAdapters.<T>toPublisher(publisher));
  }

  /** {@link #toPromise(Publisher, AbortSignal)} for {@link Flow}. */
  public static <T> Promise<@Nullable T> flowToPromise(
      Flow.Publisher<? extends T> publisher, AbortSignal signal) {
    requireNonNull(publisher, "publisher must not be null");
    return toPromise(FlowAdapters.<T>toPublisher(publisher), signal);
  }

  @SuppressWarnings("NullAway") // It does not see that the type argument allows null.
  private static <T> Promise<@Nullable T> onlyChunk(ReadableStream<T> stream) {
    List<T> chunks = new ArrayList<>(1);
    stream.onData(
        chunk -> {
          if (!chunks.isEmpty()) {
            throw new IllegalStateException(
                "A promise holds one value, but the publisher sent a second. Take the first, or"
                    + " use ReadableStream.from(publisher).toList()");
          }
          chunks.add(chunk);
        });
    return stream.finished().<@Nullable T>then(done -> chunks.isEmpty() ? null : chunks.get(0));
  }
}
