package io.phaseloop.stream;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The base of a sink. A subclass implements {@link #doWrite}, and may override the other {@code do}
 * methods. They run on the loop, one at a time, and each calls its callback once.
 */
public abstract non-sealed class AbstractWritableStream<T> extends AbstractStream
    implements WritableStream<T> {
  final WriteSide<T> writeSide;

  /** Call it on a loop, to which the stream then belongs. */
  @SuppressWarnings("this-escape") // The side only stores the reference.
  protected AbstractWritableStream(HighWaterMark<? super T> mark) {
    writeSide =
        new WriteSide<T>(this, mark) {
          @Override
          void sendChunk(T chunk) throws Exception {
            doWrite(chunk, this);
          }

          @Override
          void sendChunks(List<T> chunks) throws Exception {
            doWritev(chunks, this);
          }

          @Override
          void queued(T chunk) {
            buffered(chunk);
          }

          @Override
          boolean sendSource(ReadableStream<? extends T> source) throws Exception {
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

          @Override
          void sendEnd(Callback done) throws Exception {
            doFinal(done);
          }
        };
  }

  /**
   * Writes one chunk, which is the sink's to keep and to consume. The callback is due even if the
   * stream is destroyed meanwhile. An exception fails the stream, except that an unchecked one goes
   * to the caller of {@code write}, if there is one, as in Node. A write that is answered with
   * {@link Callback#after} holds back the close event until it has settled.
   */
  protected abstract void doWrite(T chunk, Callback done) throws Exception;

  /**
   * Writes two or more buffered chunks as one. Unless it is overridden, they go to {@link #doWrite}
   * one by one.
   */
  protected void doWritev(List<T> chunks, Callback done) throws Exception {
    writeSide.declineBatch(chunks);
  }

  /**
   * Shows a chunk that has to wait in the buffer, for a sink that must not lose it if the stream or
   * its loop ends first. In its turn, it still comes to {@link #doWrite} or {@link #doWritev}. This
   * must neither throw nor move a buffer's position.
   */
  protected void buffered(T chunk) {}

  /**
   * Offers a short cut, such as {@code sendfile}, for a pipe whose source is open, has not been
   * read and has no other consumer. A sink that can fetch that source's data by itself returns true
   * and calls back when it has stopped. The source is then read for whatever it has left.
   */
  protected boolean doTransfer(ReadableStream<? extends T> source, Callback done) throws Exception {
    return false;
  }

  /**
   * Whether {@link #doTransfer} may accept a source. It is a hint: a file that is piped to such a
   * sink does not read ahead before it has been offered.
   */
  protected boolean transfersSources() {
    return false;
  }

  /**
   * Whether this sink of bytes can do without keeping its chunks. A source that is piped only to it
   * may then use the same memory for chunk after chunk. By returning true, the sink promises not to
   * touch a chunk after {@link #doWrite} has returned, except as {@link #lentChunk} allows. Chunks
   * for {@link #doWritev} and {@link #buffered} are never lent.
   */
  protected boolean borrowsChunks() {
    return false;
  }

  /** Inside {@link #doWrite}: the loan of its chunk, or null if the chunk is the sink's to keep. */
  protected final @Nullable LentChunk lentChunk() {
    return writeSide.lent();
  }

  /**
   * Whether one pipe or publisher is writing to this stream up to its end, and no write has a
   * callback. Nobody can then tell when a write completes, so a sink may take a bounded amount
   * ahead of its work.
   */
  protected final boolean isFedUnobserved() {
    List<Feeder> feeders = writeSide.feeders();
    return feeders.size() == 1 && !feeders.get(0).awaitsWrites() && !writeSide.hasWaiters();
  }

  /** Whether a write has a callback that has not been called yet. */
  protected final boolean isWriteObserved() {
    return writeSide.hasWaiters();
  }

  /**
   * Runs a tick after {@link #doFinal} has called back, and only if anything waits for the finish
   * by then. A sink that left work for later, since nothing waited, does it now. This must not
   * throw; to fail, destroy the stream and then proceed.
   */
  protected void beforeFinish(Runnable proceed) {
    proceed.run();
  }

  /** Whether the stream has been ended, or will be once the stages before it have run empty. */
  protected final boolean isInputComplete() {
    return writeSide.isInputComplete();
  }

  /** Runs after the last write, and before the finish event. */
  protected void doFinal(Callback done) throws Exception {
    done.done();
  }

  @Override
  final boolean isReadDone() {
    return true;
  }

  @Override
  final boolean isWriteDone() {
    return writeSide.isFinished();
  }

  @Override
  final void startSides() {
    writeSide.opened();
  }

  @Override
  final void stopSides() {
    writeSide.stop();
  }
}
