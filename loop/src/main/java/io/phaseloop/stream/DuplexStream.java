package io.phaseloop.stream;

import io.phaseloop.internal.bridge.StreamProcessor;
import java.util.List;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.FlowAdapters;
import org.reactivestreams.Processor;

/**
 * A stream that is written and read, such as a socket. Each side has its own buffer and ends on its
 * own; the stream closes when both have. For Node's {@code allowHalfOpen: false}, end the writable
 * side in {@link #afterEnd()}. The {@code do} methods of that side are described in {@link
 * AbstractWritableStream}.
 *
 * <pre>{@code
 * Socket client = Net.connect(address);
 * client.onData(chunk -> System.out.print(UTF_8.decode(chunk)));
 * client.end("hello\n");
 * return client.finished();
 * }</pre>
 *
 * @param <I> what is written
 * @param <O> what is read
 */
public abstract non-sealed class DuplexStream<I, O> extends ReadableStream<O>
    implements WritableStream<I> {
  final WriteSide<I> writeSide;

  /** Call it on a loop, to which the stream then belongs. */
  @SuppressWarnings("this-escape") // The side only stores the reference.
  protected DuplexStream(
      HighWaterMark<? super I> writableMark, HighWaterMark<? super O> readableMark) {
    super(readableMark);
    writeSide = new Side(writableMark);
  }

  /** See {@link AbstractWritableStream#doWrite}. */
  protected abstract void doWrite(I chunk, Callback done) throws Exception;

  /** See {@link AbstractWritableStream#doWritev}. */
  protected void doWritev(List<I> chunks, Callback done) throws Exception {
    writeSide.declineBatch(chunks);
  }

  /** See {@link AbstractWritableStream#doTransfer}. */
  protected boolean doTransfer(ReadableStream<? extends I> source, Callback done) throws Exception {
    return false;
  }

  /** See {@link AbstractWritableStream#transfersSources}. */
  protected boolean transfersSources() {
    return false;
  }

  /** See {@link AbstractWritableStream#borrowsChunks}. */
  protected boolean borrowsChunks() {
    return false;
  }

  /** See {@link AbstractWritableStream#lentChunk}. */
  protected final @Nullable LentChunk lentChunk() {
    return writeSide.lent();
  }

  /** See {@link AbstractWritableStream#doFinal}. */
  protected void doFinal(Callback done) throws Exception {
    done.done();
  }

  /**
   * For a constructor whose sink is a system call. Writes below the mark then wait for the end of
   * the callback's drain, and arrive as one batch, also if the stream is destroyed before that. A
   * write that completes at once is reported in the pending phase.
   */
  protected final void gatherWrites() {
    writeSide.gatherWrites();
  }

  /** For {@code doDestroy}: fails a write whose callback the subclass still holds, if any. */
  protected final void cutOffWrite(@Nullable Callback written) {
    if (written != null) {
      Throwable error = error();
      Throwable reason = error != null ? error : StreamException.destroyed("write", null);
      engine.nextTick(() -> written.done(reason));
    }
  }

  /**
   * Whether a write has a callback. Its writer may then use the chunk's bytes for something else as
   * soon as it is called back.
   */
  protected final boolean isWriteObserved() {
    return writeSide.hasWaiters();
  }

  /**
   * Whether the output ends soon after the input, as a stage's does and a socket's does not. A loop
   * that is told to close waits for such output on its way to a file.
   */
  protected boolean endsWithItsInput() {
    return false;
  }

  @Override
  final boolean isOutputComplete() {
    return super.isOutputComplete() || (endsWithItsInput() && writeSide.isInputComplete());
  }

  /** Whether a pipe or a publisher is writing to this stream. */
  protected final boolean isFed() {
    return !writeSide.feeders().isEmpty();
  }

  /** Whether a pipe, a drain listener or a write's callback may write more once there is room. */
  protected final boolean hasWaitingWriter() {
    return writeSide.isWritable()
        && (isFed() || writeSide.hasWaiters() || hasListener(StreamEvent.DRAIN));
  }

  /**
   * Both ends as one processor: {@link #toSubscriber()} and {@link #toPublisher()}. A cancel from
   * downstream closes the stream, and so reaches upstream.
   */
  public final Processor<I, O> toProcessor() {
    return new StreamProcessor<>(toSubscriber(), toPublisher());
  }

  /** {@link #toProcessor()} for {@link Flow}. */
  public final Flow.Processor<I, O> toFlowProcessor() {
    return FlowAdapters.toFlowProcessor(toProcessor());
  }

  @Override
  final boolean isWriteDone() {
    return writeSide.isFinished();
  }

  @Override
  final void startSides() {
    writeSide.opened();
    super.startSides();
  }

  @Override
  void stopSides() {
    super.stopSides();
    writeSide.stop();
  }

  private final class Side extends WriteSide<I> {
    Side(HighWaterMark<? super I> mark) {
      super(DuplexStream.this, mark);
    }

    @Override
    void sendEnd(Callback done) throws Exception {
      doFinal(done);
    }

    @Override
    void sendChunk(I chunk) throws Exception {
      doWrite(chunk, this);
    }

    @Override
    void sendChunks(List<I> chunks) throws Exception {
      doWritev(chunks, this);
    }

    @Override
    boolean sendSource(ReadableStream<? extends I> source) throws Exception {
      return doTransfer(source, this);
    }

    @Override
    boolean borrows() {
      return borrowsChunks();
    }

    @Override
    boolean transfers() {
      return transfersSources();
    }
  }
}
