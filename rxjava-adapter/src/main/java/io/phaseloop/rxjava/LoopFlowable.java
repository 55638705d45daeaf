package io.phaseloop.rxjava;

import static io.phaseloop.stream.internal.StreamOutput.buffersFor;
import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.stream.Buffers;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.Publishers;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.stream.internal.Pipelines;
import io.phaseloop.stream.internal.Relay;
import io.phaseloop.stream.internal.StreamOutput;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.FlowableSubscriber;
import io.reactivex.rxjava3.core.FlowableTransformer;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Single;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;

/**
 * Streams and promises as {@link Flowable}, {@link Single} and {@link Completable}, from any
 * thread.
 *
 * <pre>{@code
 * Single<Long> errors =
 *     LoopFlowable.read(loop, () -> Fs.createReadStream(log))
 *         .compose(LoopFlowable.through(loop, TextStreams::lines))
 *         .filter(line -> line.startsWith("ERROR"))
 *         .count();
 * }</pre>
 *
 * <p>Nothing happens before a subscription. Each one calls the given function on the loop, so
 * {@code retry} and {@code repeat} open the resource again. Signals come on the loop, and a source
 * is subscribed to there, so one that blocks needs its own {@code subscribeOn}. Cancelling or
 * disposing closes the stream.
 *
 * <p>A {@code ByteBuffer} from a source is copied, since the source may recycle it, unless {@link
 * Buffers#KEEP} says otherwise or the source is itself the result of a method here.
 */
public final class LoopFlowable {
  private LoopFlowable() {}

  /** The chunks of a stream, read as they are requested. It completes once that has closed. */
  public static <T> Flowable<T> read(
      Loop loop, ThrowingSupplier<? extends ReadableStream<? extends T>> open) {
    return Flowable.fromPublisher(
        new StreamFlowable<>(on(loop).<T>read(requireNonNull(open, "open must not be null"))));
  }

  /** Writes a source to a stream, at the stream's pace, and completes once that has finished. */
  public static <T> Completable write(
      Publisher<? extends T> source,
      Loop loop,
      ThrowingSupplier<? extends WritableStream<? super T>> open) {
    return LoopFlowable.<T>write(source, loop, open, Buffers.COPY);
  }

  /** Like {@link #write(Publisher, Loop, ThrowingSupplier)}, with a choice about copying. */
  public static <T> Completable write(
      Publisher<? extends T> source,
      Loop loop,
      ThrowingSupplier<? extends WritableStream<? super T>> open,
      Buffers buffers) {
    return Completable.fromPublisher(
        on(loop)
            .<T>write(
                unguarded(requireNonNull(source, "source must not be null")),
                requireNonNull(open, "open must not be null"),
                buffersFor(source, requireNonNull(buffers, "buffers must not be null"))));
  }

  /**
   * The value of a promise; a null value fails it with {@link java.util.NoSuchElementException}. If
   * it is disposed before the loop gets to it, the function is not called.
   */
  public static <T> Single<T> single(
      Loop loop, ThrowingSupplier<? extends Promise<? extends T>> work) {
    requireNonNull(work, "work must not be null");
    return LoopFlowable.<T>single(loop, disposed -> work.get());
  }

  /**
   * Like {@link #single(Loop, ThrowingSupplier)}, with a signal that aborts on dispose: pass it on,
   * to stop a pool job that has not begun, a delay or a pipe.
   */
  public static <T> Single<T> single(
      Loop loop, ThrowingFunction<? super AbortSignal, ? extends Promise<? extends T>> work) {
    return Single.fromPublisher(on(loop).<T>value(requireNonNull(work, "work must not be null")));
  }

  /** Subscribes now, and promises the value. Call it on a loop, which it keeps alive. */
  public static <T> Promise<T> toPromise(Single<T> single) {
    return Promise.from(requireNonNull(single, "single must not be null").toCompletionStage());
  }

  /** Like {@link #toPromise(Single)}; the value of an empty one is null. */
  public static <T> Promise<@Nullable T> toPromise(Maybe<T> maybe) {
    return Publishers.toPromise(requireNonNull(maybe, "maybe must not be null").toFlowable());
  }

  /** Like {@link #toPromise(Single)}, with no value. */
  public static Promise<Void> toPromise(Completable completable) {
    requireNonNull(completable, "completable must not be null");
    return Publishers.toPromise(completable.toFlowable()).thenRun(() -> {});
  }

  /** Like {@link #toPromise(Single)}; the signal disposes it, and rejects with its reason. */
  public static <T> Promise<T> toPromise(Single<T> single, AbortSignal signal) {
    return toPromise(requireNonNull(single, "single must not be null").toMaybe(), signal)
        .then(value -> requireNonNull(value));
  }

  /** Like {@link #toPromise(Maybe)}; the signal disposes it, and rejects with its reason. */
  public static <T> Promise<@Nullable T> toPromise(Maybe<T> maybe, AbortSignal signal) {
    return Publishers.toPromise(
        requireNonNull(maybe, "maybe must not be null").toFlowable(), signal);
  }

  /** Like {@link #toPromise(Completable)}; the signal disposes it, and rejects with its reason. */
  public static Promise<Void> toPromise(Completable completable, AbortSignal signal) {
    requireNonNull(completable, "completable must not be null");
    return Publishers.toPromise(completable.toFlowable(), signal).thenRun(() -> {});
  }

  /** {@link #single(Loop, ThrowingSupplier)} for a promise whose value does not matter. */
  public static Completable completable(Loop loop, ThrowingSupplier<? extends Promise<?>> work) {
    requireNonNull(work, "work must not be null");
    return completable(loop, disposed -> work.get());
  }

  /** {@link #single(Loop, ThrowingFunction)} for a promise whose value does not matter. */
  public static Completable completable(
      Loop loop, ThrowingFunction<? super AbortSignal, ? extends Promise<?>> work) {
    return Completable.fromPublisher(
        on(loop).<Object>value(requireNonNull(work, "work must not be null")));
  }

  /** For {@link Flowable#compose}: runs the elements through a transform or other duplex stream. */
  public static <I, O> FlowableTransformer<I, O> through(
      Loop loop, ThrowingSupplier<? extends DuplexStream<? super I, O>> open) {
    return LoopFlowable.<I, O>through(loop, open, Buffers.COPY);
  }

  /** Like {@link #through(Loop, ThrowingSupplier)}, with a choice about copying. */
  public static <I, O> FlowableTransformer<I, O> through(
      Loop loop, ThrowingSupplier<? extends DuplexStream<? super I, O>> open, Buffers buffers) {
    Pipelines pipelines = on(loop);
    requireNonNull(open, "open must not be null");
    requireNonNull(buffers, "buffers must not be null");
    return source ->
        new StreamFlowable<>(
            pipelines.<I, O>through(unguarded(source), open, buffersFor(source, buffers)));
  }

  /**
   * For {@link Flowable#compose}: like {@link Flowable#observeOn}, but the buffer is bounded by a
   * mark, such as {@link HighWaterMark#bytes(int)} or {@link HighWaterMark#weighed}, and then holds
   * at most that weight and 8 elements. An error follows the elements before it.
   */
  public static <T> FlowableTransformer<T, T> observeOn(Loop loop, HighWaterMark<? super T> mark) {
    return observeOn(loop, mark, Buffers.COPY);
  }

  /** Like {@link #observeOn(Loop, HighWaterMark)}, with a choice about copying. */
  public static <T> FlowableTransformer<T, T> observeOn(
      Loop loop, HighWaterMark<? super T> mark, Buffers buffers) {
    Pipelines pipelines = on(loop);
    requireNonNull(mark, "mark must not be null");
    requireNonNull(buffers, "buffers must not be null");
    return source ->
        new StreamFlowable<>(
            pipelines.<T>publishOn(unguarded(source), mark, buffersFor(source, buffers)));
  }

  private static Pipelines on(Loop loop) {
    return new Pipelines(loop, null);
  }

  private static <T> Publisher<T> unguarded(Publisher<T> source) {
    return subscriber -> source.subscribe(new TrustedRelay<T>(subscriber));
  }

  private static final class StreamFlowable<T> extends Flowable<T> implements StreamOutput {
    private final Publisher<T> source;

    StreamFlowable(Publisher<T> source) {
      this.source = source;
    }

    @Override
    protected void subscribeActual(Subscriber<? super T> subscriber) {
      source.subscribe(subscriber);
    }
  }

  private static final class TrustedRelay<T> extends Relay<T> implements FlowableSubscriber<T> {
    TrustedRelay(Subscriber<? super T> target) {
      super(target);
    }
  }
}
