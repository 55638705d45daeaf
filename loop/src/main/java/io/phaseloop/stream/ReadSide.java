package io.phaseloop.stream;

import io.phaseloop.Registration;
import io.phaseloop.internal.engine.Drain;
import io.phaseloop.internal.util.MemberList;
import io.phaseloop.internal.util.Scope;
import io.phaseloop.stream.ReadState.Demand;
import io.phaseloop.stream.ReadState.End;
import io.phaseloop.stream.ReadState.Flow;
import io.phaseloop.stream.ReadState.ReadableEvent;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The buffer and the flow of a readable stream. The loop's thread owns it. While consumers keep up,
 * a chunk goes from {@link #push} straight to them: it is not buffered, weighed or given a tick.
 */
final class ReadSide<T> extends Consumers<T> implements Runnable {
  // The states of the source. They change with every chunk, so they are no enum: storing a
  // reference would cost a garbage collector's write barrier.

  /** Never asked, and nothing pushed. A pipe's sink may still take the whole source over. */
  private static final byte UNTOUCHED = 0;

  /** {@code doRead} may be called. */
  private static final byte READY = 1;

  /** {@code doRead} has been called, and no push has answered it. */
  private static final byte READING = 2;

  final ChunkQueue<T> buffer;

  private Flow flow = Flow.IDLE;
  private Demand demand = Demand.NONE;
  private ReadableEvent readableEvent = ReadableEvent.OFF;
  private End end = End.NOT_PUSHED;
  private byte source = UNTOUCHED;

  /** Comes in place of the end, after the buffered chunks. */
  private @Nullable Throwable finalError;

  /** How many outlets can take no more. */
  private int blocked;

  /** The weight that an unanswered {@code read} needs, which may be above the mark. */
  private int wanted;

  /** What a consumer fails with, if chunks have been skipped. */
  @Nullable Throwable skipped;

  /** Whether the last of the pause and resume events was resume. */
  private boolean resumeEmitted;

  /** Whether the source has ever lent a chunk. */
  private boolean lends;

  // Guards against re-entry: whether pump or a consumer is on the stack, and whether run is queued.
  private boolean pumping;
  private boolean delivering;
  private boolean tickQueued;

  ReadSide(ReadableStream<T> stream, HighWaterMark<? super T> mark) {
    super(stream);
    this.buffer = new ChunkQueue<>(mark);
  }

  boolean push(T chunk) {
    if (isEndPushed() || stream.isDestroyed()) {
      refuse(chunk);
      return false;
    }
    source = READY;
    Drain drain = stream.engine.drain();
    if (isFlowing() && buffer.isEmpty() && !delivering && drain.descend()) {
      try {
        deliver(chunk);
      } finally {
        drain.ascend();
      }
    } else {
      keep(chunk);
    }
    if (!pumping) {
      start();
    }
    return hasRoom();
  }

  /** Like {@link #push}, for bytes that must not be buffered. If they would be, it copies them. */
  boolean lend(T chunk, @Nullable Runnable onReturn) {
    lends = true;
    Pipe<T> pipe = solePipe();
    Drain drain = stream.engine.drain();
    boolean passes = isFlowing() && buffer.isEmpty() && !delivering && !isEndPushed();
    if (!passes || pipe == null || !pipe.canBorrowNow() || !drain.descend()) {
      T copy = Chunks.copy(chunk);
      if (onReturn != null) {
        onReturn.run();
      }
      return push(copy);
    }
    source = READY;
    delivering = true;
    try {
      pipe.borrow(Chunks.view(chunk), onReturn);
    } catch (Throwable thrown) {
      stream.failOrReport(thrown);
    } finally {
      delivering = false;
      drain.ascend();
    }
    if (!pumping) {
      start();
    }
    return hasRoom();
  }

  boolean hasBorrower() {
    Pipe<T> pipe = solePipe();
    return pipe != null && pipe.sinkBorrows();
  }

  void pushEnd(@Nullable Throwable error) {
    if (isEndPushed() || stream.isDestroyed()) {
      stream.addError(error);
      return;
    }
    end = End.PUSHED;
    finalError = error;
    announceReadable();
    if (flow == Flow.FLOWING || error != null) {
      endIfEmpty();
    }
  }

  void unshift(T chunk) {
    if (isEnded()) {
      throw new StreamException(
          "ERR_STREAM_UNSHIFT_AFTER_END_EVENT", "unshift was called after the end event");
    }
    if (stream.isDestroyed()) {
      stream.discard(chunk);
      return;
    }
    if (source == UNTOUCHED) {
      source = READY;
    }
    buffer.addFirst(chunk);
    if (flow == Flow.FLOWING) {
      start();
    }
  }

  /** Takes {@code size} bytes, or with a size of -1, one chunk. */
  @Nullable T read(int size) {
    if (hasOutlets()) {
      throw new IllegalStateException(
          "read would take a chunk from the stream's pipe or subscriber. Call unpipe first");
    }
    if (skipped != null) {
      stream.destroy(skipped);
    }
    wanted = Math.max(0, size);
    noteDemand();
    if (flow != Flow.FLOWING && (buffer.isEmpty() || buffer.weight() < size)) {
      pump();
    }
    T chunk = size < 0 ? buffer.poll() : takeBytes(size);
    if (chunk != null) {
      wanted = 0;
      if (hasListeners()) {
        deliver(Chunks.view(chunk));
      }
    }
    fill();
    return chunk;
  }

  /** Reads up to the mark, and ends a stream that has nothing left. */
  void fill() {
    demand = Demand.PULLED;
    if (flow == Flow.FLOWING) {
      start();
    } else {
      pump();
    }
    endIfEmpty();
  }

  void pause() {
    flow = Flow.PAUSED;
    stream.endTransfer();
    announcePause();
  }

  void resume() {
    flow = Flow.FLOWING;
    wanted = 0;
    start();
  }

  Registration onData(Consumer<? super T> listener) {
    Registration added = addListener(listener);
    if (skipped != null) {
      stream.destroy(skipped);
    }
    if (flow != Flow.PAUSED) {
      resume();
    }
    return added;
  }

  void wantReadableEvents() {
    readableEvent = ReadableEvent.DUE;
    start();
  }

  MemberList.Entry<Outlet<T>> attach(Outlet<T> outlet) {
    MemberList.Entry<Outlet<T>> entry = addOutlet(outlet);
    resume();
    return entry;
  }

  /** With the last consumer gone the stream pauses, where Node would lose chunks. */
  @Override
  void deserted() {
    stopFlowing();
    announcePause();
  }

  void block() {
    blocked++;
    announcePause();
  }

  void unblock() {
    if (--blocked == 0) {
      start();
    }
  }

  /** Has {@code doRead} called once there is room, even if an earlier call is unanswered. */
  void askAgain() {
    if (source == READING) {
      source = READY;
    }
    start();
  }

  void opened() {
    if (demand != Demand.NONE) {
      start();
    }
  }

  void stop() {
    stream.addError(finalError);
    stopFlowing();
    for (T chunk : buffer.pollAll()) {
      stream.discard(chunk);
    }
  }

  boolean hasRoom() {
    return (buffer.isEmpty() || !buffer.isFull() || buffer.weight() < wanted)
        && !isEndPushed()
        && !stream.isDestroyed()
        // A source that lends waits for its sink, since a chunk for the buffer would be a copy.
        && !(blocked > 0 && lends && hasBorrower());
  }

  int wanted() {
    return wanted;
  }

  boolean isFlowing() {
    return flow == Flow.FLOWING && blocked == 0;
  }

  boolean hasConsumer() {
    return flow != Flow.IDLE || demand == Demand.PULLED || readableEvent != ReadableEvent.OFF;
  }

  boolean isEndPushed() {
    return end != End.NOT_PUSHED;
  }

  /** Whether every chunk has been consumed, though the end event may be a tick away. */
  boolean isExhausted() {
    return isEndPushed() && buffer.isEmpty();
  }

  boolean isEnded() {
    return end == End.EMITTED;
  }

  /** The tick that {@link #start()} queues. */
  @Override
  public void run() {
    tickQueued = false;
    if (isFlowing() && !resumeEmitted && !stream.isDestroyed()) {
      resumeEmitted = true;
      stream.emit(StreamEvent.RESUME);
    }
    pump();
    if (flow == Flow.FLOWING) {
      endIfEmpty();
    }
    if (readableEvent == ReadableEvent.DUE) {
      readableEvent = ReadableEvent.ON;
      if ((isEndPushed() || !buffer.isEmpty()) && !isEnded() && !stream.isDestroyed()) {
        stream.emit(StreamEvent.READABLE);
      }
    }
  }

  private void noteDemand() {
    if (demand == Demand.NONE) {
      demand = Demand.STARTED;
    }
  }

  /** Queues the tick that moves chunks, unless it is queued. */
  private void start() {
    noteDemand();
    if (!tickQueued) {
      tickQueued = true;
      stream.engine.nextTick(this);
    }
  }

  /** Moves chunks from the buffer to the consumers, and from the source to either. */
  private void pump() {
    if (pumping || delivering) {
      start();
      return;
    }
    pumping = true;
    try {
      while (!stream.isDestroyed()) {
        T chunk = isFlowing() ? buffer.poll() : null;
        if (chunk != null) {
          deliver(chunk);
          // Pausing in the last chunk does not hold back the end.
          endIfEmpty();
        } else if (source != READING && hasRoom() && !stream.isOpening()) {
          askSource();
        } else {
          break;
        }
      }
    } catch (Throwable thrown) {
      stream.failOrReport(thrown);
    } finally {
      pumping = false;
    }
  }

  private void askSource() throws Exception {
    boolean isFirst = source == UNTOUCHED;
    source = READING;
    if (isFirst && isFlowing() && offerTransfer()) {
      return;
    }
    Scope outer = stream.engine.enterScope(stream.scope);
    try {
      stream.doRead();
    } finally {
      stream.engine.enterScope(outer);
    }
  }

  private void deliver(T chunk) {
    boolean outer = delivering;
    delivering = true;
    try {
      handOut(chunk);
    } catch (Throwable thrown) {
      stream.failOrReport(thrown);
    } finally {
      delivering = outer;
    }
  }

  private @Nullable T takeBytes(int size) {
    if (buffer.weight() >= size) {
      return Chunks.takeBytes(buffer, size);
    }
    if (!isEndPushed()) {
      return null;
    }
    T rest = buffer.weight() == 0 ? null : Chunks.takeBytes(buffer, (int) buffer.weight());
    // Only empty chunks can be left, and they must not hold back the end.
    buffer.pollAll();
    return rest;
  }

  private void keep(T chunk) {
    // While read(size) waits, the buffer may pass its mark, so empty chunks could fill the heap.
    if (wanted == 0 || buffer.mark.weigh(chunk) > 0) {
      buffer.add(chunk);
      announceReadable();
    }
  }

  private void announceReadable() {
    if (readableEvent != ReadableEvent.OFF) {
      readableEvent = ReadableEvent.DUE;
      start();
    }
  }

  private void stopFlowing() {
    if (flow == Flow.FLOWING) {
      flow = Flow.IDLE;
    }
  }

  private void announcePause() {
    if (resumeEmitted) {
      resumeEmitted = false;
      if (!isEnded() && !stream.isDestroyed()) {
        stream.emit(StreamEvent.PAUSE);
      }
    }
  }

  private void endIfEmpty() {
    if (end == End.PUSHED && buffer.isEmpty()) {
      end = End.QUEUED;
      stream.engine.nextTick(this::emitEnd);
    }
  }

  private void emitEnd() {
    end = End.PUSHED;
    if (stream.isDestroyed() || !buffer.isEmpty()) {
      return;
    }
    if (finalError != null) {
      stream.destroy(finalError);
      return;
    }
    end = End.EMITTED;
    stream.emit(StreamEvent.END);
    for (Outlet<T> outlet : outlets()) {
      outlet.sourceEnded();
    }
    try {
      stream.afterEnd();
    } catch (Throwable thrown) {
      stream.failOrReport(thrown);
    }
    stream.sideDone();
  }

  private void refuse(T chunk) {
    if (!stream.isDestroyed()) {
      stream.destroy(new StreamException("ERR_STREAM_PUSH_AFTER_EOF", "push came after pushEnd"));
    }
    stream.discard(chunk);
  }
}
