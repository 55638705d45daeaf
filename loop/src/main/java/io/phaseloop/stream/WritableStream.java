package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Resolvers;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.internal.support.Pools;
import java.io.OutputStream;
import java.util.concurrent.Executor;
import java.util.concurrent.Flow;
import org.reactivestreams.FlowAdapters;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;

/**
 * A sink of chunks: Node's {@code Writable}. Make one from a lambda with {@link #of} or {@link
 * #ofAsync}, or extend {@link AbstractWritableStream}. It belongs to its loop, as {@link
 * LoopStream} says.
 *
 * <pre>{@code
 * WritableStream<String> sink =
 *     WritableStream.ofAsync(HighWaterMark.objects(2), word -> loop.immediate());
 *
 * System.out.println(sink.write("one"));
 * System.out.println(sink.write("two"));
 * sink.drained().thenRun(() -> sink.end("three"));
 * }</pre>
 */
public sealed interface WritableStream<T> extends LoopStream
    permits AbstractWritableStream, DuplexStream, ByteSink {
  /** A sink that is done with each chunk when the action returns. What that throws fails it. */
  static <T> WritableStream<T> of(ThrowingConsumer<? super T> action) {
    requireNonNull(action, "action must not be null");
    return new AbstractWritableStream<T>(HighWaterMark.objects()) {
      @Override
      protected void doWrite(T chunk, Callback done) {
        try {
          action.accept(chunk);
        } catch (Throwable thrown) {
          done.done(thrown);
          return;
        }
        done.done();
      }
    };
  }

  /** A sink that handles one chunk at a time, until its promise settles, and buffers 16. */
  static <T> WritableStream<T> ofAsync(ThrowingFunction<? super T, ? extends Promise<?>> action) {
    return ofAsync(HighWaterMark.objects(), action);
  }

  /** A sink that handles one chunk at a time, until its promise settles. */
  static <T> WritableStream<T> ofAsync(
      HighWaterMark<? super T> mark, ThrowingFunction<? super T, ? extends Promise<?>> action) {
    requireNonNull(action, "action must not be null");
    return new AbstractWritableStream<T>(mark) {
      @Override
      protected void doWrite(T chunk, Callback done) {
        try {
          done.after(requireNonNull(action.apply(chunk), "The action returned null"));
        } catch (Throwable thrown) {
          done.done(thrown);
        }
      }
    };
  }

  /**
   * A sink that writes to an output stream, and flushes it, in the pool's lane for blocking calls.
   * It closes the output stream when it closes itself.
   */
  static ByteSink from(OutputStream out) {
    return from(out, Pools.current("WritableStream.from").blocking());
  }

  /**
   * Like {@link #from(OutputStream)}, on an executor's threads. It needs two: one to close the
   * output stream while another waits in a write.
   */
  static ByteSink from(OutputStream out, Executor executor) {
    return new OutputStreamSink(
        requireNonNull(out, "out must not be null"),
        requireNonNull(executor, "executor must not be null"));
  }

  /**
   * Takes a chunk for good. A buffer keeps its position, so it may be written to several streams,
   * but its bytes must not change. A write after {@link #end()} destroys the stream with {@code
   * ERR_STREAM_WRITE_AFTER_END}.
   *
   * @return false if the caller should wait for the drain event, or the stream takes no more. No
   *     chunk is refused for want of room.
   */
  default boolean write(T chunk) {
    return WriteSide.of(this, "write").write(chunk, null);
  }

  /**
   * Like {@link #write(Object)}, and reports the write's outcome, never inside this call. From then
   * on a buffer may be filled again.
   */
  default boolean write(T chunk, Callback callback) {
    requireNonNull(callback, "callback must not be null");
    return WriteSide.of(this, "write").write(chunk, callback);
  }

  /** Says that no more will be written. The finish event follows once everything is out. */
  default void end() {
    WriteSide.of(this, "end").end(null);
  }

  /** Writes a last chunk and ends. */
  default void end(T chunk) {
    write(chunk);
    end();
  }

  /** Ends, and calls back just before the finish event, or with the reason why there is none. */
  default void end(Callback callback) {
    WriteSide.of(this, "end").end(requireNonNull(callback, "callback must not be null"));
  }

  /** Holds writes back, until as many calls of {@link #uncork()} or the end, to send as one. */
  default void cork() {
    WriteSide.of(this, "cork").cork();
  }

  default void uncork() {
    WriteSide.of(this, "uncork").uncork();
  }

  /** Listens for the buffer running empty after a write has returned false. */
  default Registration onDrain(Runnable listener) {
    return WriteSide.of(this).stream.on(StreamEvent.DRAIN, listener);
  }

  /** Listens for the moment when the stream has ended and everything is written. */
  default Registration onFinish(Runnable listener) {
    return WriteSide.of(this).stream.on(StreamEvent.FINISH, listener);
  }

  /** Listens for a pipe into this stream coming off, for whatever reason. */
  default Registration onUnpipe(Runnable listener) {
    return WriteSide.of(this).stream.on(StreamEvent.UNPIPE, listener);
  }

  /**
   * Fulfilled when the stream takes more: at once, or at the next drain event. If the stream ends
   * or closes first, it has the outcome of {@link #writableFinished()}.
   */
  default Promise<Void> drained() {
    WriteSide<T> side = WriteSide.of(this, "drained");
    if (side.isWritable() && !side.needsDrain()) {
      return Promise.resolve();
    }
    Resolvers<Void> outcome = Promise.withResolvers();
    OutcomeWatch watch =
        new OutcomeWatch(
            side.stream, OutcomeWatch.Goal.WRITE_SIDE, e -> OutcomeWatch.settle(outcome, e));
    watch.takeError();
    Registration drain =
        onDrain(
            () -> {
              watch.cancel();
              outcome.resolve(null);
            });
    return outcome.promise().andFinally(drain::remove);
  }

  /** Like {@link #finished()}, but does not wait for the readable side of a duplex stream. */
  default Promise<Void> writableFinished() {
    return OutcomeWatch.promise(
        WriteSide.of(this, "writableFinished").stream, OutcomeWatch.Goal.WRITE_SIDE);
  }

  /** Whether the stream has neither ended nor been destroyed. */
  default boolean isWritable() {
    return WriteSide.of(this).isWritable();
  }

  /** Whether {@code end} has been called. */
  default boolean isWritableEnded() {
    return WriteSide.of(this).isEnding();
  }

  /** Whether a write has returned false and the drain event is still to come. */
  default boolean needsDrain() {
    return WriteSide.of(this).needsDrain();
  }

  /** The weight of what is buffered or being written, in the unit of the mark. */
  default long writableLength() {
    return WriteSide.of(this).weight();
  }

  default int writableHighWaterMark() {
    return WriteSide.of(this).mark().limit();
  }

  /** Like {@link #toSubscriber(Buffers)}, with {@link Buffers#COPY}. */
  default Subscriber<T> toSubscriber() {
    return toSubscriber(Buffers.COPY);
  }

  /**
   * A subscriber, for one publisher on any thread, that writes to this stream. It requests what
   * fits below the mark; with a mark that weighs its chunks, 8 at a time, so the stream holds at
   * most its mark and 8 chunks. It keeps {@code Loop.run} alive until it is done.
   *
   * <p>Completion ends the stream, and an error destroys it. If the stream closes first, the
   * subscription is cancelled. The outcome is the stream's: see {@link #writableFinished()}.
   */
  default Subscriber<T> toSubscriber(Buffers buffers) {
    return new SinkInlet<>(WriteSide.of(this, "toSubscriber"), buffers).untilOutputEnds();
  }

  /** Like {@link #pipeFrom(Publisher, Buffers)}, with {@link Buffers#COPY}. */
  default Promise<Void> pipeFrom(Publisher<? extends T> publisher) {
    return pipeFrom(publisher, Buffers.COPY);
  }

  /**
   * Subscribes {@link #toSubscriber(Buffers)} to a publisher. The promise is fulfilled when all of
   * its elements are written and the stream has finished, and rejected if anything cuts that short.
   */
  default Promise<Void> pipeFrom(Publisher<? extends T> publisher, Buffers buffers) {
    requireNonNull(publisher, "publisher must not be null");
    return new SinkInlet<>(WriteSide.of(this, "pipeFrom"), buffers).drain(publisher);
  }

  /** {@link #toSubscriber()} for {@link Flow}. */
  default Flow.Subscriber<T> toFlowSubscriber() {
    return FlowAdapters.toFlowSubscriber(toSubscriber());
  }
}
