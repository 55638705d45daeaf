package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Promise;
import io.phaseloop.internal.util.MemberList;
import io.phaseloop.internal.util.Scope;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The queue of a writable stream, with one write in flight at a time. The loop's thread owns it. It
 * is itself the callback of that write, so a write that completes at once and has no callback of
 * its own costs no allocation and no tick.
 */
abstract class WriteSide<T> implements Callback {
  final AbstractStream stream;
  private final ChunkQueue<T> queue;

  private @Nullable MemberList<Feeder> feeders;
  private @Nullable WriteCallbacks callbacks;

  // Writes are numbered from 1, and complete in that order.
  private long accepted;
  private long completed;

  private long weightInFlight;
  private int chunksInFlight;
  private int corks;

  /** Whether the subclass is being called, so that its callback must not start anything. */
  private boolean dispatching;

  private boolean vectored = true;
  private boolean gathers;

  /** Whether small writes wait for the end of this drain. */
  private boolean gathering;

  /**
   * The error of a failed write. It is kept here too, since a stream that was destroyed earlier
   * keeps only its first error.
   */
  private @Nullable Throwable writeError;

  /** Set only while the subclass is being handed a lent chunk. */
  private @Nullable LentChunk lent;

  private boolean needsDrain;
  private boolean tickQueued;

  /** Null until {@code end} is called. */
  private @Nullable EndSequence endSequence;

  WriteSide(AbstractStream stream, HighWaterMark<? super T> mark) {
    this.stream = stream;
    this.queue = new ChunkQueue<>(requireNonNull(mark, "highWaterMark must not be null"));
  }

  static <T> WriteSide<T> of(WritableStream<T> stream) {
    return stream instanceof AbstractWritableStream<T> plain
        ? plain.writeSide
        : ((DuplexStream<T, ?>) stream).writeSide;
  }

  /** Like {@link #of}, for an operation that needs the loop's thread. */
  static <T> WriteSide<T> of(WritableStream<T> stream, String operation) {
    WriteSide<T> side = of(stream);
    side.stream.engine.checkThread(operation);
    return side;
  }

  abstract void sendChunk(T chunk) throws Exception;

  abstract void sendChunks(List<T> chunks) throws Exception;

  abstract boolean sendSource(ReadableStream<? extends T> source) throws Exception;

  abstract void sendEnd(Callback done) throws Exception;

  abstract boolean borrows();

  abstract boolean transfers();

  /** A chunk has joined the queue. */
  void queued(T chunk) {}

  /** A user's write: an unchecked exception of the sink goes to the caller. */
  final boolean write(T chunk, @Nullable Callback callback) {
    requireNonNull(chunk, "chunk must not be null");
    if (!isWritable()) {
      EndSequence.refuseWrite(this, chunk, callback);
      return false;
    }
    T own = Chunks.view(chunk);
    if (gathers || !isIdle()) {
      queue.add(own);
      await(++accepted, callback);
      queued(own);
      gather();
      return hasRoom();
    }
    weightInFlight = queue.mark.weigh(own);
    await(++accepted, callback);
    Throwable thrown = send(own);
    if (thrown instanceof RuntimeException unchecked && chunksInFlight > 0) {
      withdraw();
      throw unchecked;
    }
    failIf(thrown);
    afterDispatch();
    return hasRoom();
  }

  /** A write of a chunk that nobody else holds, to a side that {@link #isWritable}. */
  final boolean feed(T chunk) {
    if (gathers || !isIdle()) {
      queue.add(chunk);
      accepted++;
      queued(chunk);
      gather();
      return hasRoom();
    }
    weightInFlight = queue.mark.weigh(chunk);
    long number = ++accepted;
    failIf(send(chunk));
    if (completed == number
        && accepted == number
        && callbacks == null
        && !needsDrain
        && !isEnding()) {
      // The common case: it is written already, and nothing waits for that.
      return !stream.isDestroyed();
    }
    afterDispatch();
    return hasRoom();
  }

  /** Like {@link #feed}, to a side that {@link #isIdle}. A lent chunk is never gathered. */
  final boolean feedLent(T chunk, LentChunk loan) {
    weightInFlight = queue.mark.weigh(chunk);
    accepted++;
    lent = loan;
    Throwable thrown = send(chunk);
    lent = null;
    loan.writeReturned();
    failIf(thrown);
    afterDispatch();
    return hasRoom();
  }

  final @Nullable LentChunk lent() {
    return lent;
  }

  final void gatherWrites() {
    gathers = true;
  }

  final void cork() {
    corks++;
  }

  final void uncork() {
    if (corks > 0 && --corks == 0) {
      afterDispatch();
    }
  }

  final void end(@Nullable Callback callback) {
    if (isWritable()) {
      corks = 0;
      afterDispatch();
      // The sink may have called end meanwhile.
      endSequence = endSequence == null ? new EndSequence(this) : endSequence;
      finishIfIdle();
    }
    if (callback != null) {
      EndSequence.await(this, callback);
    }
  }

  /** The subclass's answer to the write in flight. */
  @Override
  public final void done(@Nullable Throwable error) {
    stream.engine.checkThread("The callback of a write");
    if (chunksInFlight == 0) {
      stream.destroy(StreamException.multipleCallback("a write"));
    } else if (error == null) {
      succeed();
    } else {
      chunksInFlight = 0;
      writeError = error;
      stream.destroy(error);
      succeed();
    }
  }

  @Override
  public final void done() {
    if (chunksInFlight > 0 && stream.engine.inLoop()) {
      succeed();
    } else {
      done(null);
    }
  }

  @Override
  public final void after(Promise<?> write) {
    stream.awaitBeforeClose(write, this);
  }

  /** Counts what is in flight as written, and goes on. */
  final void succeed() {
    completed += chunksInFlight;
    chunksInFlight = 0;
    weightInFlight = 0;
    if (!dispatching) {
      flush();
      afterWrites();
    }
  }

  /** Called by the default {@code doWritev}: the subclass takes one chunk at a time. */
  final void declineBatch(List<T> chunks) {
    vectored = false;
    chunksInFlight = 0;
    weightInFlight = 0;
    for (int i = chunks.size() - 1; i >= 0; i--) {
      queue.addFirst(chunks.get(i));
    }
  }

  /** Offers the subclass a whole source as one write. Returns whether it took it. */
  final boolean transfer(ReadableStream<? extends T> source, Callback callback) throws Exception {
    if (!isWritable() || !isIdle()) {
      return false;
    }
    boolean taken = false;
    await(++accepted, callback);
    chunksInFlight = 1;
    dispatching = true;
    try {
      taken = sendSource(source);
    } finally {
      dispatching = false;
      if (taken) {
        afterDispatch();
      } else {
        withdraw();
      }
    }
    return taken;
  }

  final void opened() {
    afterDispatch();
    finishIfIdle();
  }

  final void stop() {
    if (gathering) {
      // Without gathering, these writes would have left already.
      flush();
    }
    for (T chunk : queue.pollAll()) {
      stream.discard(chunk);
    }
    if (hasWaiters()) {
      stream.engine.nextTick(this::afterWrites);
    }
    feeders().forEach(Feeder::sinkStopped);
  }

  final MemberList.Entry<Feeder> addFeeder(Feeder feeder) {
    if (feeders == null) {
      feeders = new MemberList<>();
    }
    return feeders.add(feeder);
  }

  final List<Feeder> feeders() {
    return feeders == null ? List.of() : feeders.snapshot();
  }

  final HighWaterMark<? super T> mark() {
    return queue.mark;
  }

  final long weight() {
    return queue.weight() + weightInFlight;
  }

  final int chunks() {
    return queue.size() + chunksInFlight;
  }

  final boolean isWritable() {
    return endSequence == null && !stream.isDestroyed();
  }

  final boolean isEnding() {
    return endSequence != null;
  }

  final boolean isInputComplete() {
    return isEnding() || feeders().stream().anyMatch(Feeder::isAboutToEndSink);
  }

  /** Calls back once the writes so far are done. Returns false if there are none to wait for. */
  final boolean awaitWritten(Callback callback) {
    boolean waits = chunks() > 0 && corks == 0;
    if (waits) {
      await(accepted, callback);
    }
    return waits;
  }

  final boolean isFinished() {
    return endSequence != null && endSequence.isFinished();
  }

  final boolean needsDrain() {
    return needsDrain && isWritable();
  }

  final boolean isIdle() {
    return queue.isEmpty() && mayDispatch();
  }

  private boolean mayDispatch() {
    return chunksInFlight == 0 && corks == 0 && !dispatching && !stream.isOpening();
  }

  /**
   * What {@code write} returns. It is asked after the sink has run, so it is always true for a sink
   * that completes writes at once.
   */
  private boolean hasRoom() {
    if (queue.mark.isReached(weight(), chunks())) {
      needsDrain = true;
      return false;
    }
    return !stream.isDestroyed();
  }

  /** Forgets the write in flight, and its callback. */
  private void withdraw() {
    chunksInFlight = 0;
    weightInFlight = 0;
    long number = ++completed;
    if (callbacks != null) {
      callbacks.remove(number);
    }
    afterDispatch();
  }

  /** Starts a write, and returns what the subclass threw. */
  private @Nullable Throwable send(T chunk) {
    chunksInFlight = 1;
    Scope outer = beginDispatch();
    try {
      sendChunk(chunk);
      return null;
    } catch (Throwable thrown) {
      return thrown;
    } finally {
      endDispatch(outer);
    }
  }

  private @Nullable Throwable sendAll() {
    weightInFlight = queue.weight();
    chunksInFlight = queue.size();
    Scope outer = beginDispatch();
    try {
      sendChunks(queue.pollAll());
      return null;
    } catch (Throwable thrown) {
      return thrown;
    } finally {
      endDispatch(outer);
    }
  }

  /** Comes before a call of the subclass. Returns the scope to pass to {@link #endDispatch}. */
  private @Nullable Scope beginDispatch() {
    dispatching = true;
    return stream.engine.enterScope(stream.scope);
  }

  private void endDispatch(@Nullable Scope outer) {
    stream.engine.enterScope(outer);
    dispatching = false;
  }

  private void failIf(@Nullable Throwable thrown) {
    if (thrown != null) {
      chunksInFlight = 0;
      weightInFlight = 0;
      stream.failOrReport(thrown);
    }
  }

  private void flush() {
    while (!queue.isEmpty() && mayDispatch()) {
      if (vectored && queue.size() > 1) {
        failIf(sendAll());
      } else {
        long before = queue.weight();
        T chunk = requireNonNull(queue.poll());
        weightInFlight = before - queue.weight();
        failIf(send(chunk));
      }
    }
  }

  private void gather() {
    if (!gathers || !mayDispatch()) {
      return;
    }
    if (queue.isFull()) {
      afterDispatch();
    } else if (!gathering) {
      gathering = true;
      stream.engine.drain().addLast(this::sendGathered);
    }
  }

  private void sendGathered() {
    gathering = false;
    afterDispatch();
  }

  /**
   * Sends what is queued. This runs inside a user's call, so callbacks and events are left to a
   * later tick.
   */
  private void afterDispatch() {
    flush();
    if ((needsDrain || isEnding() || hasWaiters()) && !tickQueued) {
      tickQueued = true;
      if (gathers) {
        stream.engine.callbacks().addPending(this::tick);
      } else {
        stream.engine.nextTick(this::tick);
      }
    }
  }

  private void tick() {
    tickQueued = false;
    afterWrites();
  }

  /** The drain event waits for an empty queue, and precedes the last callback. */
  private void afterWrites() {
    // Writes that listeners make from here on have their callbacks called on a later tick.
    long through = completed;
    if (needsDrain && chunks() == 0) {
      needsDrain = false;
      if (isWritable()) {
        stream.emit(StreamEvent.DRAIN);
        feeders().forEach(Feeder::sinkDrained);
      }
    }
    callWaiters(through, null);
    if (!stream.isDestroyed()) {
      finishIfIdle();
    } else if (chunksInFlight == 0 && hasWaiters()) {
      reportWritten();
      callWaiters(accepted, writeError != null ? writeError : EndSequence.reason(stream, "write"));
      callWaiters(EndSequence.NUMBER, EndSequence.reason(stream, "end"));
    }
  }

  private void finishIfIdle() {
    if (endSequence != null && isIdle() && !stream.isDestroyed()) {
      endSequence.allWritten();
    }
  }

  final void reportWritten() {
    callWaiters(completed, null);
  }

  final void await(long number, @Nullable Callback callback) {
    if (callback != null) {
      if (callbacks == null) {
        callbacks = new WriteCallbacks(stream);
      }
      callbacks.add(number, Scope.<@Nullable Throwable>pin(callback::done)::accept);
    }
  }

  final boolean hasWaiters() {
    return callbacks != null && !callbacks.isEmpty();
  }

  final void callWaiters(long through, @Nullable Throwable outcome) {
    if (callbacks != null) {
      callbacks.call(through, outcome);
    }
  }
}
