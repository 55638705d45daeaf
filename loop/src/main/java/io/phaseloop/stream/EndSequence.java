package io.phaseloop.stream;

import io.phaseloop.internal.util.Scope;
import org.jspecify.annotations.Nullable;

/**
 * Takes a writable side from {@code end} through {@code doFinal} to the finish event, and refuses
 * calls that come too late. The loop's thread owns it.
 */
final class EndSequence {
  /**
   * The write number under which the callbacks of {@code end} wait, so that they follow every
   * write.
   */
  static final long NUMBER = Long.MAX_VALUE;

  private final WriteSide<?> side;
  private final AbstractStream stream;
  private boolean finalCalled;
  private boolean finalDone;
  private boolean finished;

  EndSequence(WriteSide<?> side) {
    this.side = side;
    this.stream = side.stream;
  }

  /** Calls back just before the finish event, or with the reason why none will come. */
  static void await(WriteSide<?> side, Callback callback) {
    if (side.isFinished()) {
      Throwable twice = new StreamException("ERR_STREAM_ALREADY_FINISHED", "end was called twice");
      later(side.stream, callback, twice);
    } else if (side.stream.isDestroyed()) {
      later(side.stream, callback, reason(side.stream, "end"));
    } else {
      side.await(NUMBER, callback);
    }
  }

  /** Answers a write to a side that has ended or is destroyed. */
  static void refuseWrite(WriteSide<?> side, Object chunk, @Nullable Callback callback) {
    AbstractStream stream = side.stream;
    stream.discard(chunk);
    if (callback == null && stream.isDestroyed()) {
      return;
    }
    Throwable error =
        side.isEnding()
            ? new StreamException("ERR_STREAM_WRITE_AFTER_END", "write was called after end")
            : StreamException.destroyed("write", stream.error());
    if (callback != null) {
      later(stream, callback, error);
    }
    if (!stream.isDestroyed()) {
      stream.destroy(error);
    }
  }

  /** Why an operation on a destroyed stream did not happen. */
  static Throwable reason(AbstractStream stream, String operation) {
    Throwable error = stream.error();
    return error != null ? error : StreamException.destroyed(operation, null);
  }

  /** Has {@code doFinal} called, the first time. */
  void allWritten() {
    if (finalCalled) {
      return;
    }
    finalCalled = true;
    Scope outer = stream.engine.enterScope(stream.scope);
    try {
      side.sendEnd(this::finalDone);
    } catch (Throwable thrown) {
      stream.failOrReport(thrown);
    } finally {
      stream.engine.enterScope(outer);
    }
  }

  boolean isFinished() {
    return finished;
  }

  private void finalDone(@Nullable Throwable error) {
    stream.engine.checkThread("The callback of doFinal");
    if (finalDone) {
      stream.destroy(StreamException.multipleCallback("doFinal"));
    } else if (error != null) {
      stream.destroy(error);
    } else {
      stream.engine.nextTick(this::finishOnceFlushed);
    }
    finalDone = true;
  }

  private void finishOnceFlushed() {
    if (stream instanceof AbstractWritableStream<?> sink
        && !stream.isDestroyed()
        && (stream.isObserved() || side.hasWaiters())) {
      sink.beforeFinish(this::finish);
    } else {
      finish();
    }
  }

  private void finish() {
    side.reportWritten();
    if (!stream.isDestroyed()) {
      finished = true;
      side.callWaiters(NUMBER, null);
      stream.emit(StreamEvent.FINISH);
      side.feeders().forEach(Feeder::sinkStopped);
      stream.sideDone();
    }
  }

  private static void later(AbstractStream stream, Callback callback, Throwable outcome) {
    stream.engine.nextTick(Scope.bind(() -> stream.call(callback, outcome)));
  }
}
