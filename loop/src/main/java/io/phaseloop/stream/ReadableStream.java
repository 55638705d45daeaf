package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.internal.support.Pools;
import io.phaseloop.internal.support.Ranges;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Flow;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.FlowAdapters;
import org.reactivestreams.Publisher;

/**
 * A source of chunks: Node's {@code Readable}. It reads nothing until it has a consumer, and stays
 * at most its mark and one chunk ahead of the slowest. It belongs to its loop, as {@link
 * LoopStream} says.
 *
 * <pre>{@code
 * Loop.run(
 *     loop ->
 *         Fs.createReadStream(file)
 *             .pipeThrough(TextStreams.lines())
 *             .pipeThrough(TransformStream.of((line, push) -> push.accept("Hello, " + line)))
 *             .pipeTo(WritableStream.of(System.out::println))
 *             .thenRun(() -> System.out.println("done")));
 * }</pre>
 *
 * <p>Consume it with {@link #pipeTo}, {@link #toPublisher}, {@link #onData} or {@link #read()}.
 * Make one with {@code from} or {@link #generate}, or extend it and implement {@link #doRead}.
 */
public abstract non-sealed class ReadableStream<T> extends AbstractStream {
  final ReadSide<T> readSide;

  /** The pipe of {@link #pipeThrough} that feeds this stream, making it part of a pipeline. */
  @Nullable Pipe<?> feeder;

  /** Call it on a loop, to which the stream then belongs. */
  @SuppressWarnings("this-escape") // The side only stores the reference.
  protected ReadableStream(HighWaterMark<? super T> mark) {
    readSide = new ReadSide<>(this, requireNonNull(mark, "highWaterMark must not be null"));
  }

  /**
   * The elements of an iterable, taken on the loop as they are needed, so it must not block. An
   * iterator that is {@link AutoCloseable} is closed with the stream.
   */
  public static <T> ReadableStream<T> from(Iterable<? extends T> chunks) {
    return new IterableStream<>(requireNonNull(chunks, "chunks must not be null"));
  }

  /**
   * The bytes of an input stream, read in the pool's lane for blocking calls. It closes the input
   * stream when it closes itself.
   */
  public static ReadableStream<ByteBuffer> from(InputStream in) {
    return from(in, Pools.current("ReadableStream.from").blocking());
  }

  /**
   * Like {@link #from(InputStream)}, on an executor's threads. It needs two: one to close the input
   * stream while another waits in a read.
   */
  public static ReadableStream<ByteBuffer> from(InputStream in, Executor executor) {
    return new InputStreamSource(
        requireNonNull(in, "in must not be null"),
        requireNonNull(executor, "executor must not be null"));
  }

  /** Like {@link #from(Publisher, HighWaterMark)}, with a mark of 16 elements. */
  public static <T> ReadableStream<T> from(Publisher<? extends T> publisher) {
    return from(publisher, HighWaterMark.objects());
  }

  /** Like {@link #from(Publisher, HighWaterMark, Buffers)}, with {@link Buffers#COPY}. */
  public static <T> ReadableStream<T> from(
      Publisher<? extends T> publisher, HighWaterMark<? super T> mark) {
    return from(publisher, mark, Buffers.COPY);
  }

  /**
   * The elements of a publisher, which may signal on any thread. It subscribes now, and keeps
   * {@code Loop.run} alive until the publisher terminates or the stream is destroyed, which
   * cancels. An error follows the elements before it.
   *
   * <p>Once it has a consumer, the stream requests what fits below the mark; with a mark that
   * weighs its chunks, 8 at a time, so it holds at most its mark and 8 chunks. A publisher that
   * sends more fails it with {@code ERR_STREAM_DEMAND_EXCEEDED}.
   */
  public static <T> ReadableStream<T> from(
      Publisher<? extends T> publisher, HighWaterMark<? super T> mark, Buffers buffers) {
    return PublisherStream.subscribe(
        requireNonNull(publisher, "publisher must not be null"), mark, buffers);
  }

  /** {@link #from(Publisher)} for {@link Flow}. */
  public static <T> ReadableStream<T> fromFlow(Flow.Publisher<? extends T> publisher) {
    return fromFlow(publisher, HighWaterMark.objects());
  }

  /** {@link #from(Publisher, HighWaterMark)} for {@link Flow}. */
  public static <T> ReadableStream<T> fromFlow(
      Flow.Publisher<? extends T> publisher, HighWaterMark<? super T> mark) {
    requireNonNull(publisher, "publisher must not be null");
    return from(FlowAdapters.<T>toPublisher(publisher), mark);
  }

  /**
   * The value of one promise, or nothing if that is null. The work starts when the stream is first
   * read, and its signal aborts if the stream is destroyed before the promise settles.
   */
  public static <T> ReadableStream<T> fromPromise(
      ThrowingFunction<? super AbortSignal, ? extends Promise<? extends @Nullable T>> work) {
    return new PromiseStream<>(requireNonNull(work, "work must not be null"));
  }

  /**
   * The values of promises, asked for one at a time and at most one ahead of the consumer. A null
   * value ends the stream. A failure follows the values before it.
   */
  public static <T> ReadableStream<T> generate(
      ThrowingSupplier<? extends Promise<? extends @Nullable T>> next) {
    requireNonNull(next, "next must not be null");
    return new ReadableStream<T>(HighWaterMark.objects(1)) {
      @Override
      protected void doRead() throws Exception {
        requireNonNull(next.get(), "next returned null in place of a promise")
            .whenSettled(
                chunk -> {
                  if (chunk == null) {
                    pushEnd();
                  } else {
                    push(chunk);
                  }
                },
                this::pushError);
      }
    };
  }

  /**
   * Called when the stream is paused or its consumers change. A source that has lent its data to a
   * sink's {@code doTransfer} takes back the rest. This must not throw.
   */
  protected void endTransfer() {}

  /**
   * Asks for data: the subclass pushes, now or later, and may go on until {@link #push} returns
   * false. It is not called again before a push. An exception fails the stream.
   */
  protected abstract void doRead() throws Exception;

  /** Whether something takes chunks, or has paused the stream in order to take them later. */
  protected final boolean isConsumed() {
    return readSide.hasConsumer();
  }

  /**
   * Lets an unread stream flow to its end with no consumer, for those who wait for that end. A
   * consumer that comes later fails with this error, and so cannot take the rest for the whole.
   */
  protected final void skipRest(Throwable forLateConsumers) {
    readSide.skipped = forLateConsumers;
    readSide.resume();
  }

  /** Runs after the end event. */
  protected void afterEnd() {}

  /**
   * Adds a chunk, for good. A buffer keeps its position, so it may be pushed again, but its bytes
   * must not change. Consumers may run inside the call, and may destroy the stream.
   *
   * @return false if the source should wait for the next {@link #doRead}
   */
  protected final boolean push(T chunk) {
    engine.checkThread("push");
    requireNonNull(chunk, "chunk must not be null; pushEnd ends a stream");
    return readSide.push(Chunks.view(chunk));
  }

  /**
   * Whether the only consumer is a pipe to a sink that {@linkplain
   * AbstractWritableStream#borrowsChunks() borrows chunks}, so that {@link #lend} saves a copy.
   */
  protected final boolean canLend() {
    return readSide.hasBorrower();
  }

  /**
   * Like {@link #push}, for a buffer whose memory the source may use again as soon as this returns.
   * Unless the chunk can go straight to a sink that borrows it, it is copied. While such a sink is
   * full, this returns false and {@link #doRead} is not called.
   */
  protected final boolean lend(T chunk) {
    return readSide.lend(checkLent(chunk), null);
  }

  /**
   * Like {@link #lend(Object)}, but a sink may {@linkplain LentChunk#retain() retain} the chunk
   * with no copy. The action runs on the loop when the memory is free again, which may be inside
   * this call, and must not throw. If the sink fails it may never run, so lend only memory that the
   * garbage collector frees.
   */
  protected final boolean lend(T chunk, Runnable onReturn) {
    return readSide.lend(checkLent(chunk), requireNonNull(onReturn, "onReturn must not be null"));
  }

  private T checkLent(T chunk) {
    engine.checkThread("lend");
    if (!(chunk instanceof ByteBuffer)) {
      throw new IllegalArgumentException("Only a ByteBuffer can be lent, not " + chunk);
    }
    return chunk;
  }

  /** Whether the only consumer is a pipe to a sink that may fetch this stream's data by itself. */
  protected final boolean mayBeTransferred() {
    Pipe<T> pipe = readSide.solePipe();
    return pipe != null && pipe.sinkTransfers();
  }

  /** Says that no more chunks come: Node's {@code push(null)}. */
  protected final void pushEnd() {
    engine.checkThread("pushEnd");
    readSide.pushEnd(null);
  }

  /** Fails the stream once the chunks pushed so far are consumed; {@code destroy} drops them. */
  protected final void pushError(Throwable error) {
    engine.checkThread("pushError");
    readSide.pushEnd(requireNonNull(error, "error must not be null"));
  }

  /** Like {@link #pipeTo(WritableStream, AtEnd)}, and ends the sink. */
  public final Promise<Void> pipeTo(WritableStream<? super T> sink) {
    return pipeTo(sink, AtEnd.END_SINK);
  }

  /** Like {@link #pipeTo(WritableStream)}; the signal fails every stage with its reason. */
  public final Promise<Void> pipeTo(WritableStream<? super T> sink, AbortSignal signal) {
    return pipeTo(sink, AtEnd.END_SINK, signal);
  }

  /**
   * Writes every chunk to a sink, at the sink's pace: Node's {@code pipeline}. With several sinks,
   * the slowest sets the pace.
   *
   * <p>The promise is the one outcome of this stream, the sink and the stages that {@link
   * #pipeThrough} put before them, and settles when all are done. If any fails or closes early, all
   * are destroyed, and once they have closed it is rejected with the first error, which has any
   * others as suppressed ones. After a success, a duplex stream stays open if its other side does.
   */
  public final Promise<Void> pipeTo(WritableStream<? super T> sink, AtEnd atEnd) {
    return Pipe.to(this, sink, atEnd, null);
  }

  /** Like {@link #pipeTo(WritableStream, AtEnd)}; the signal fails every stage with its reason. */
  public final Promise<Void> pipeTo(
      WritableStream<? super T> sink, AtEnd atEnd, AbortSignal signal) {
    return Pipe.to(this, sink, atEnd, requireNonNull(signal, "signal must not be null"));
  }

  /**
   * Pipes this stream into a stage, and returns that. A failure of either destroys both, and is
   * reported once, to whatever consumes the stage.
   */
  public final <R> ReadableStream<R> pipeThrough(DuplexStream<? super T, R> stage) {
    Pipe.through(this, stage);
    return stage;
  }

  /**
   * A {@link #pipeThrough} of one function. Unlike with {@link TransformStream#of}, Java infers the
   * type of the result.
   */
  public final <R> ReadableStream<R> map(ThrowingFunction<? super T, ? extends R> function) {
    requireNonNull(function, "function must not be null");
    return pipeThrough(
        TransformStream.<T, R>of((chunk, push) -> push.accept(function.apply(chunk))));
  }

  /**
   * Stops writing to a sink, and fulfils the promise of its pipe. Both streams stay open. With no
   * other consumer, this one pauses.
   */
  public final void unpipe(WritableStream<? super T> sink) {
    engine.checkThread("unpipe");
    requireNonNull(sink, "sink must not be null");
    for (Outlet<T> outlet : readSide.outlets()) {
      if (outlet instanceof Pipe<T> pipe && pipe.leadsTo(sink)) {
        pipe.unpipe();
      }
    }
  }

  /** Like {@link #unpipe(WritableStream)}, for every sink. */
  public final void unpipe() {
    engine.checkThread("unpipe");
    for (Outlet<T> outlet : readSide.outlets()) {
      if (outlet instanceof Pipe<T> pipe) {
        pipe.unpipe();
      }
    }
  }

  /**
   * Runs a step for each chunk, and waits for its promise before the next: {@code for await}
   * without an async function. It is a {@link #pipeTo}, so a failed step closes the stream.
   */
  public final Promise<Void> forEach(ThrowingFunction<? super T, ? extends Promise<?>> step) {
    return pipeTo(WritableStream.<T>ofAsync(HighWaterMark.objects(1), step));
  }

  /**
   * The chunks for a {@code for} loop in an async function: JavaScript's {@code for await}. Each
   * round awaits the next chunk, and the stream reads only as far ahead as its mark allows.
   *
   * <p>Leaving early closes this stream and the stages before it: at once in try-with-resources,
   * and otherwise when the function ends.
   *
   * @throws Exception never from this call. The loop throws the stream's error as it is, and this
   *     lets a {@code catch} name it
   * @throws IllegalStateException outside an async function
   */
  public final StreamIteration<T> iterate() throws Exception {
    engine.checkThread("iterate");
    return new StreamIteration<>(this);
  }

  /** All the chunks, however many: for streams that are known to be short. */
  public final Promise<List<T>> toList() {
    List<T> chunks = new ArrayList<>();
    return pipeTo(WritableStream.<T>of(chunks::add)).then(done -> chunks);
  }

  /**
   * This stream for one subscriber, which may subscribe, request and cancel on any thread and is
   * signalled on the loop. It completes or fails as a {@link #pipeTo} would, and cancelling closes
   * this stream and the stages before it. It keeps {@code Loop.run} alive from now until then.
   *
   * @see Publishers#defer
   */
  public final Publisher<T> toPublisher() {
    engine.checkThread("toPublisher");
    return WaitingPublisher.ofStream(this);
  }

  /** {@link #toPublisher()} for {@link Flow}. */
  public final Flow.Publisher<T> toFlowPublisher() {
    return FlowAdapters.toFlowPublisher(toPublisher());
  }

  /**
   * Listens for chunks, and starts the flow on the next tick unless {@link #pause()} was called.
   * What the listener throws fails the stream. Removing the last consumer pauses it.
   */
  public final Registration onData(Consumer<? super T> listener) {
    checkListener(listener);
    return readSide.onData(listener);
  }

  /**
   * Starts filling the buffer, and listens for new chunks or the end in it. The listener calls
   * {@link #read()} until that returns null.
   */
  public final Registration onReadable(Runnable listener) {
    Registration registration = on(StreamEvent.READABLE, listener);
    readSide.wantReadableEvents();
    return registration;
  }

  /** {@link #onDiscard} for this stream and every stage that {@link #pipeThrough} put before it. */
  public final Registration onDiscardInPipeline(Consumer<Object> listener) {
    checkListener(listener);
    // A set, since a duplex stream can come twice.
    Set<ReadableStream<?>> stages = Collections.newSetFromMap(new IdentityHashMap<>());
    stages.add(this);
    if (feeder != null) {
      stages.addAll(feeder.sources());
    }
    List<Registration> all = stages.stream().map(stage -> stage.onDiscard(listener)).toList();
    return () -> all.forEach(Registration::remove);
  }

  /** Listens for the moment when the last chunk has been consumed. */
  public final Registration onEnd(Runnable listener) {
    return on(StreamEvent.END, listener);
  }

  /** Listens for the flow stopping, by {@link #pause()} or because a consumer is full. */
  public final Registration onPause(Runnable listener) {
    return on(StreamEvent.PAUSE, listener);
  }

  /** Listens for the flow starting. */
  public final Registration onResume(Runnable listener) {
    return on(StreamEvent.RESUME, listener);
  }

  /** Stops the flow at once. The buffer still fills up to its mark. */
  public final void pause() {
    engine.checkThread("pause");
    readSide.pause();
  }

  /**
   * Lets chunks flow from the next tick on, as far as pipes and subscribers have room. With no
   * consumer they are dropped, which is the way to skip to the end.
   */
  public final void resume() {
    engine.checkThread("resume");
    readSide.resume();
  }

  /**
   * Takes one chunk from the buffer, or returns null if there is none yet. Data listeners see it
   * too.
   *
   * @throws IllegalStateException if the stream has a pipe or a subscriber
   */
  public final @Nullable T read() {
    engine.checkThread("read");
    return readSide.read(-1);
  }

  /**
   * Takes exactly this many bytes, or returns null if they are not there yet; the buffer then grows
   * past its mark if need be. At the end it gives what is left. A size of 0 takes nothing and only
   * starts the buffer filling, in any kind of stream.
   *
   * @throws IllegalStateException if the stream has a pipe or a subscriber, or its mark is not one
   *     of bytes
   */
  public final @Nullable T read(int size) {
    engine.checkThread("read");
    Ranges.checkNotNegative("size", size);
    if (size == 0) {
      readSide.fill();
      return null;
    }
    if (!readSide.buffer.mark.isBytes()) {
      throw new IllegalStateException(
          "read(size) needs a stream with a mark of bytes, but this one has "
              + readSide.buffer.mark
              + ". Call read(), or use HighWaterMark.bytes()");
    }
    return readSide.read(size);
  }

  /**
   * Puts a chunk back at the front of the buffer, at any time before the end event. As in Node, an
   * empty buffer, or empty text of {@link TextStreams#decode}, is not put back.
   */
  public final void unshift(T chunk) {
    engine.checkThread("unshift");
    if (!isEmptyLeftover(requireNonNull(chunk, "chunk must not be null"))) {
      readSide.unshift(Chunks.view(chunk));
    }
  }

  boolean isEmptyLeftover(T chunk) {
    return chunk instanceof ByteBuffer bytes && !bytes.hasRemaining();
  }

  /** Like {@link #finished()}, but does not wait for the writable side of a duplex stream. */
  public final Promise<Void> readableEnded() {
    engine.checkThread("readableEnded");
    return OutcomeWatch.promise(this, OutcomeWatch.Goal.READ_SIDE);
  }

  /** Whether chunks go to consumers as they come: resumed, with every consumer taking more. */
  public final boolean isFlowing() {
    return readSide.isFlowing();
  }

  /** Whether the end event has been emitted. */
  public final boolean isReadableEnded() {
    return readSide.isEnded();
  }

  /** The weight of what is buffered, in the unit of the mark. */
  public final long readableLength() {
    return readSide.buffer.weight();
  }

  public final int readableHighWaterMark() {
    return readSide.buffer.mark.limit();
  }

  /** Whether the end will come with no more data from outside. */
  boolean isOutputComplete() {
    return readSide.isEndPushed();
  }

  @Override
  final boolean isReadDone() {
    return readSide.isEnded();
  }

  @Override
  boolean isWriteDone() {
    return true;
  }

  @Override
  void startSides() {
    readSide.opened();
  }

  @Override
  void stopSides() {
    readSide.stop();
  }
}
