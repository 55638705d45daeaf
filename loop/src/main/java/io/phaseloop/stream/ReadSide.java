package io.phaseloop.stream;

import io.phaseloop.Registration;
import io.phaseloop.internal.engine.Drain;
import io.phaseloop.internal.util.MemberList;
import io.phaseloop.internal.util.Scope;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The buffer and the flow of a readable stream. The loop's thread owns it. While consumers keep up,
 * a chunk goes from {@link #push} straight to them: it is not buffered, weighed or given a tick.
 */
final class ReadSide<T> extends Consumers<T> implements Runnable {
  final ChunkQueue<T> buffer;

  /** Comes in place of the end, after the buffered chunks. */
  private @Nullable Throwable finalError;

  /** How many outlets can take no more. */
  private int blocked;

  /** The weight that an unanswered {@code read} needs, which may be above the mark. */
  private int wanted;

  /** What a consumer fails with, if chunks have been skipped. */
  @Nullable Throwable skipped;

  private boolean started;
  private boolean flowing;
  private boolean pausedByUser;
  private boolean resumeEmitted;

  /** Whether {@code doRead} has been called and not answered by a push. */
  private boolean reading;

  /** Whether {@code read} has been called. */
  private boolean pulled;

  private boolean touched;

  /** Whether the source has ever lent a chunk. */
  private boolean lends;

  private boolean pumping;
  private boolean delivering;

  private boolean tickQueued;
  private boolean wantsReadableEvent;
  private boolean readableDue;
  private boolean endPushed;
  private boolean endQueued;
  private boolean ended;

  ReadSide(ReadableStream<T> stream, HighWaterMark<? super T> mark) {
    super(stream);
    this.buffer = new ChunkQueue<>(mark);
  }

  boolean push(T chunk) {
    if (endPushed || stream.isDestroyed()) {
      refuse(chunk);
      return false;
    }
    reading = false;
    touched = true;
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
    boolean passes = isFlowing() && buffer.isEmpty() && !delivering && !endPushed;
    if (!passes || pipe == null || !pipe.canBorrowNow() || !drain.descend()) {
      T copy = Chunks.copy(chunk);
      if (onReturn != null) {
        onReturn.run();
      }
      return push(copy);
    }
    reading = false;
    touched = true;
    delivering = true;
    try {
      pipe.borrow(Chunks.view(chunk), onReturn);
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
    if (endPushed || stream.isDestroyed()) {
      stream.addError(error);
      return;
    }
    endPushed = true;
    finalError = error;
    announceReadable();
    if (flowing || error != null) {
      endIfEmpty();
    }
  }

  void unshift(T chunk) {
    if (ended) {
      throw new StreamException(
          "ERR_STREAM_UNSHIFT_AFTER_END_EVENT", "unshift was called after the end event");
    }
    if (stream.isDestroyed()) {
      stream.discard(chunk);
      return;
    }
    touched = true;
    buffer.addFirst(chunk);
    if (flowing) {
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
    started = true;
    if (!flowing && (buffer.isEmpty() || buffer.weight() < size)) {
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
    pulled = true;
    if (flowing) {
      start();
    } else {
      started = true;
      pump();
    }
    endIfEmpty();
  }

  void pause() {
    pausedByUser = true;
    stream.endTransfer();
    stopFlowing();
  }

  void resume() {
    pausedByUser = false;
    flowing = true;
    wanted = 0;
    start();
  }

  Registration onData(Consumer<? super T> listener) {
    Registration added = addListener(listener);
    if (skipped != null) {
      stream.destroy(skipped);
    }
    if (!pausedByUser) {
      resume();
    }
    return added;
  }

  void wantReadableEvents() {
    wantsReadableEvent = true;
    readableDue = true;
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
    reading = false;
    start();
  }

  void opened() {
    if (started) {
      start();
    }
  }

  void stop() {
    stream.addError(finalError);
    flowing = false;
    for (T chunk : buffer.pollAll()) {
      stream.discard(chunk);
    }
  }

  boolean hasRoom() {
    return (buffer.isEmpty() || !buffer.isFull() || buffer.weight() < wanted)
        && !endPushed
        && !stream.isDestroyed()
        // A source that lends waits for its sink, since a chunk for the buffer would be a copy.
        && !(blocked > 0 && lends && hasBorrower());
  }

  int wanted() {
    return wanted;
  }

  boolean isFlowing() {
    return flowing && blocked == 0;
  }

  boolean hasConsumer() {
    return flowing || pausedByUser || pulled || wantsReadableEvent;
  }

  boolean isEndPushed() {
    return endPushed;
  }

  /** Whether every chunk has been consumed, though the end event may be a tick away. */
  boolean isExhausted() {
    return endPushed && buffer.isEmpty();
  }

  boolean isEnded() {
    return ended;
  }

  /** The tick. */
  @Override
  public void run() {
    tickQueued = false;
    if (isFlowing() && !resumeEmitted && !stream.isDestroyed()) {
      resumeEmitted = true;
      stream.emit(StreamEvent.RESUME);
    }
    pump();
    if (flowing) {
      endIfEmpty();
    }
    if (readableDue) {
      readableDue = false;
      if ((endPushed || !buffer.isEmpty()) && !ended && !stream.isDestroyed()) {
        stream.emit(StreamEvent.READABLE);
      }
    }
  }

  private void start() {
    started = true;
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
        } else if (!reading && hasRoom() && !stream.isOpening()) {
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
    reading = true;
    if (!touched) {
      touched = true;
      if (isFlowing() && offerTransfer()) {
        return;
      }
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
    if (!endPushed) {
      return null;
    }
    T rest = buffer.weight() == 0 ? null : Chunks.takeBytes(buffer, (int) buffer.weight());
    // Only empty chunks can be left, and they must not hold back the end.
    buffer.pollAll();
    return rest;
  }

  private void keep(T chunk) {
    // While a read waits for bytes the mark does not hold, so empty chunks are left out.
    if (wanted == 0 || buffer.mark.weigh(chunk) > 0) {
      buffer.add(chunk);
      announceReadable();
    }
  }

  private void announceReadable() {
    if (wantsReadableEvent) {
      readableDue = true;
      start();
    }
  }

  private void stopFlowing() {
    flowing = false;
    announcePause();
  }

  private void announcePause() {
    if (resumeEmitted) {
      resumeEmitted = false;
      if (!ended && !stream.isDestroyed()) {
        stream.emit(StreamEvent.PAUSE);
      }
    }
  }

  private void endIfEmpty() {
    if (isExhausted() && !endQueued && !ended) {
      endQueued = true;
      stream.engine.nextTick(this::end);
    }
  }

  private void end() {
    endQueued = false;
    if (stream.isDestroyed() || !buffer.isEmpty()) {
      return;
    }
    if (finalError != null) {
      stream.destroy(finalError);
      return;
    }
    ended = true;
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
