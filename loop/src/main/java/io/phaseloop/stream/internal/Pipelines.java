package io.phaseloop.stream.internal;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.stream.Buffers;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.Publishers;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/**
 * The publishers behind both adapters' stream operators. Each does its work anew, on the loop, for
 * every subscriber. Thread-safe.
 */
public final class Pipelines {
  private final Loop loop;
  private final @Nullable Consumer<Object> discard;

  /** Elements that are dropped go to {@code discard}, if there is one. */
  public Pipelines(Loop loop, @Nullable Consumer<Object> discard) {
    this.loop = requireNonNull(loop, "loop must not be null");
    this.discard = discard;
  }

  public <T> Publisher<T> read(ThrowingSupplier<? extends ReadableStream<? extends T>> open) {
    return Publishers.<T>defer(
        loop,
        () -> {
          ReadableStream<? extends T> stream = checked(open.get());
          if (discard != null) {
            stream.onDiscardInPipeline(discard);
          }
          return stream;
        });
  }

  public <T> Publisher<T> value(
      ThrowingFunction<? super AbortSignal, ? extends Promise<? extends @Nullable T>> work) {
    return read(() -> ReadableStream.<T>fromPromise(work));
  }

  /** Has no elements. Cancelling destroys the sink, with an error since its data is cut short. */
  public <T> Publisher<Void> write(
      Publisher<? extends T> source,
      ThrowingSupplier<? extends WritableStream<? super T>> open,
      Buffers buffers) {
    return value(
        cancelled -> {
          WritableStream<? super T> sink = checked(open.get());
          if (discard != null) {
            sink.onDiscard(discard);
          }
          Registration abort = cancelled.onAbort(sink::destroy);
          return sink.pipeFrom(source, buffers).andFinally(abort::remove);
        });
  }

  public <I, O> Publisher<O> through(
      Publisher<? extends I> source,
      ThrowingSupplier<? extends DuplexStream<? super I, ? extends O>> open,
      Buffers buffers) {
    return read(
        () -> {
          DuplexStream<? super I, ? extends O> stage = checked(open.get());
          // A tick later the subscriber is attached, and takes what the source sends at once.
          loop.nextTick(() -> feed(source, stage, buffers));
          return stage;
        });
  }

  public <T> Publisher<T> publishOn(
      Publisher<? extends T> source, HighWaterMark<? super T> mark, Buffers buffers) {
    return read(() -> ReadableStream.<T>from(source, mark, buffers));
  }

  private static <I> void feed(
      Publisher<? extends I> source, WritableStream<? super I> stage, Buffers buffers) {
    try {
      source.subscribe(stage.toSubscriber(buffers));
    } catch (Throwable thrown) {
      stage.destroy(thrown);
    }
  }

  private static <S> S checked(S stream) {
    return requireNonNull(stream, "The function returned null, not a stream");
  }
}
