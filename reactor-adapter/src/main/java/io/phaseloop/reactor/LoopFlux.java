package io.phaseloop.reactor;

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
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.stream.internal.Pipelines;
import io.phaseloop.stream.internal.Relay;
import io.phaseloop.stream.internal.StreamOutput;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Streams and promises as {@link Flux} and {@link Mono}, from any thread.
 *
 * <pre>{@code
 * Flux<ByteBuffer> errors =
 *     LoopFlux.read(loop, () -> Fs.createReadStream(in))
 *         .transform(LoopFlux.through(loop, TextStreams::lines))
 *         .filter(line -> line.startsWith("ERROR"))
 *         .map(line -> UTF_8.encode(line + "\n"));
 *
 * LoopFlux.write(errors, loop, () -> Fs.createWriteStream(out)).block();
 * }</pre>
 *
 * <p>Nothing happens before a subscription. Each one calls the given function on the loop, so
 * {@code retry} and {@code repeat} open the resource again. Signals come on the loop, and a source
 * is subscribed to there, so one that blocks needs its own {@code subscribeOn}. Cancelling closes
 * the stream, and elements that are dropped go to {@code doOnDiscard}.
 *
 * <p>A {@code ByteBuffer} from a source is copied, since the source may recycle it, unless {@link
 * Buffers#KEEP} says otherwise or the source is itself the result of a method here.
 */
public final class LoopFlux {
  private LoopFlux() {}

  /** The chunks of a stream, read as they are requested. It completes once that has closed. */
  public static <T> Flux<T> read(
      Loop loop, ThrowingSupplier<? extends ReadableStream<? extends T>> open) {
    requireNonNull(open, "open must not be null");
    return deferFlux(loop, (pipelines, context) -> pipelines.<T>read(open));
  }

  /** Writes a source to a stream, at the stream's pace, and completes once that has finished. */
  public static <T> Mono<Void> write(
      Publisher<? extends T> source,
      Loop loop,
      ThrowingSupplier<? extends WritableStream<? super T>> open) {
    return LoopFlux.<T>write(source, loop, open, Buffers.COPY);
  }

  /** Like {@link #write(Publisher, Loop, ThrowingSupplier)}, with a choice about copying. */
  public static <T> Mono<Void> write(
      Publisher<? extends T> source,
      Loop loop,
      ThrowingSupplier<? extends WritableStream<? super T>> open,
      Buffers buffers) {
    requireNonNull(source, "source must not be null");
    requireNonNull(open, "open must not be null");
    requireNonNull(buffers, "buffers must not be null");
    return deferMono(
        loop,
        (pipelines, context) ->
            pipelines.<T>write(within(context, source), open, buffersFor(source, buffers)));
  }

  /**
   * The value of a promise; empty if that is null. If it is cancelled before the loop gets to it,
   * the function is not called.
   */
  public static <T> Mono<T> mono(
      Loop loop, ThrowingSupplier<? extends Promise<? extends @Nullable T>> work) {
    requireNonNull(work, "work must not be null");
    return LoopFlux.<T>mono(loop, cancelled -> work.get());
  }

  /**
   * Like {@link #mono(Loop, ThrowingSupplier)}, with a signal that aborts on cancel: pass it on, to
   * stop a pool job that has not begun, a delay or a pipe.
   */
  public static <T> Mono<T> mono(
      Loop loop,
      ThrowingFunction<? super AbortSignal, ? extends Promise<? extends @Nullable T>> work) {
    requireNonNull(work, "work must not be null");
    return deferMono(loop, (pipelines, context) -> pipelines.<T>value(work));
  }

  /** For {@link Flux#transform}: runs the elements through a transform or other duplex stream. */
  public static <I, O> Function<Flux<I>, Flux<O>> through(
      Loop loop, ThrowingSupplier<? extends DuplexStream<? super I, O>> open) {
    return LoopFlux.<I, O>through(loop, open, Buffers.COPY);
  }

  /** Like {@link #through(Loop, ThrowingSupplier)}, with a choice about copying. */
  public static <I, O> Function<Flux<I>, Flux<O>> through(
      Loop loop, ThrowingSupplier<? extends DuplexStream<? super I, O>> open, Buffers buffers) {
    requireNonNull(open, "open must not be null");
    requireNonNull(buffers, "buffers must not be null");
    requireNonNull(loop, "loop must not be null");
    return source ->
        deferFlux(
            loop,
            (pipelines, context) ->
                pipelines.<I, O>through(
                    within(context, source), open, buffersFor(source, buffers)));
  }

  /**
   * For {@link Flux#transform}: like {@link Flux#publishOn}, but the buffer is bounded by a mark,
   * such as {@link HighWaterMark#bytes(int)} or {@link HighWaterMark#weighed}, and then holds at
   * most that weight and 8 elements. An error follows the elements before it.
   */
  public static <T> Function<Flux<T>, Flux<T>> publishOn(Loop loop, HighWaterMark<? super T> mark) {
    return publishOn(loop, mark, Buffers.COPY);
  }

  /** Like {@link #publishOn(Loop, HighWaterMark)}, with a choice about copying. */
  public static <T> Function<Flux<T>, Flux<T>> publishOn(
      Loop loop, HighWaterMark<? super T> mark, Buffers buffers) {
    requireNonNull(mark, "mark must not be null");
    requireNonNull(buffers, "buffers must not be null");
    requireNonNull(loop, "loop must not be null");
    return source ->
        deferFlux(
            loop,
            (pipelines, context) ->
                pipelines.<T>publishOn(within(context, source), mark, buffersFor(source, buffers)));
  }

  private static <T> Flux<T> deferFlux(
      Loop loop, BiFunction<Pipelines, Context, Publisher<T>> assembly) {
    requireNonNull(loop, "loop must not be null");
    return new StreamFlux<>(
        Flux.deferContextual(view -> assemble(loop, Context.of(view), assembly)));
  }

  private static <T> Mono<T> deferMono(
      Loop loop, BiFunction<Pipelines, Context, Publisher<T>> assembly) {
    requireNonNull(loop, "loop must not be null");
    return Mono.deferContextual(view -> Mono.from(assemble(loop, Context.of(view), assembly)));
  }

  private static <T> Publisher<T> assemble(
      Loop loop, Context context, BiFunction<Pipelines, Context, Publisher<T>> assembly) {
    // The discard hook lives in the context, so an empty one has none.
    Pipelines pipelines =
        new Pipelines(
            loop, context.isEmpty() ? null : element -> Operators.onDiscard(element, context));
    return assembly.apply(pipelines, context);
  }

  /** The source, for a subscriber that shows it the context of the one downstream. */
  private static <T> Publisher<T> within(Context context, Publisher<T> source) {
    return subscriber -> source.subscribe(new ContextRelay<T>(subscriber, context));
  }

  private static final class StreamFlux<T> extends FluxOperator<T, T> implements StreamOutput {
    StreamFlux(Flux<T> source) {
      super(source);
    }

    @Override
    public void subscribe(CoreSubscriber<? super T> subscriber) {
      source.subscribe(subscriber);
    }
  }

  private static final class ContextRelay<T> extends Relay<T> implements CoreSubscriber<T> {
    private final Context context;

    ContextRelay(Subscriber<? super T> target, Context context) {
      super(target);
      this.context = context;
    }

    @Override
    public Context currentContext() {
      return context;
    }
  }
}
