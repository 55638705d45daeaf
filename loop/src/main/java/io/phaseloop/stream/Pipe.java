package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Resolvers;
import io.phaseloop.Timer;
import io.phaseloop.internal.engine.FinalWrites;
import io.phaseloop.internal.util.MemberList;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One link of a pipeline, from a readable stream to a writable one. Its loop owns it. */
final class Pipe<T> extends Outlet<T> implements Feeder {
  private final WriteSide<? super T> sink;
  private final Resolvers<Void> outcome = Promise.withResolvers();
  private final boolean endsSink;
  private final LoopEnd loopEnd;

  /**
   * Whether this pipe is from {@code pipeThrough}. A failure is then reported to whoever reads the
   * sink.
   */
  private final boolean intoStage;

  private @Nullable OutcomeWatch sinkWatch;
  private MemberList.@Nullable Entry<Feeder> place;
  private @Nullable Registration abort;
  private @Nullable Timer grace;

  /** The outlets of the stage that this pipe feeds, which wait for its outcome. */
  private @Nullable MemberList<Outlet<?>> followers;

  /** Whether a chunk found the sink ended or destroyed by someone else. */
  private boolean dropped;

  /** Whether the sink had ended before the pipe began. It is then left to finish. */
  private boolean refused;

  private Pipe(
      ReadableStream<T> source, WritableStream<? super T> sink, AtEnd atEnd, boolean intoStage) {
    super(source);
    source.engine.checkThread("A pipe");
    this.sink = WriteSide.of(requireNonNull(sink, "sink must not be null"));
    if (!this.sink.stream.engine.inLoop()) {
      throw new IllegalStateException(
          ("A pipe needs both streams on one loop, but the source is on %s and the sink on %s."
                  + " Cross between loops with toPublisher() and ReadableStream.from(...)")
              .formatted(source.engine, this.sink.stream.engine));
    }
    this.endsSink = requireNonNull(atEnd, "atEnd must not be null") == AtEnd.END_SINK;
    this.intoStage = intoStage;
    this.loopEnd =
        new LoopEnd(source.engine) {
          @Override
          protected void closing(FinalWrites finalWrites) {
            if (Pipe.this.sink.stream instanceof OutputStreamSink output) {
              output.closing(finalWrites);
            }
          }

          @Override
          void cutOff(Throwable reason) {
            fail(reason);
            // A stream that closes on the pool, as a file does, cannot report back to a loop that
            // is ending, so do not wait for it.
            source.engine.callbacks().addClosing(Pipe.this::stopWaiting);
          }
        };
  }

  static <T> Promise<Void> to(
      ReadableStream<T> source,
      WritableStream<? super T> sink,
      AtEnd atEnd,
      @Nullable AbortSignal signal) {
    Pipe<T> pipe = new Pipe<>(source, sink, atEnd, false);
    pipe.start(signal);
    return pipe.outcome();
  }

  static <T> void through(ReadableStream<T> source, DuplexStream<? super T, ?> stage) {
    Pipe<T> pipe = new Pipe<>(source, stage, AtEnd.END_SINK, true);
    stage.feeder = pipe;
    pipe.start(null);
  }

  Promise<Void> outcome() {
    return outcome.promise();
  }

  /**
   * Has an outlet told of this pipe's outcome. It is a list, not a callback on the promise, because
   * outlets may come and go for as long as the stage lives, and a promise never drops a callback.
   */
  MemberList.Entry<Outlet<?>> addFollower(Outlet<?> outlet) {
    if (followers == null) {
      MemberList<Outlet<?>> all = new MemberList<>();
      Callback tell =
          error -> {
            followers = null;
            all.snapshot().forEach(follower -> follower.arrived(error));
          };
      followers = all;
      tell.after(outcome());
    }
    return followers.add(outlet);
  }

  @SuppressWarnings("ReferenceEquality") // A stream is equal only to itself.
  boolean leadsTo(WritableStream<?> stream) {
    return sink.stream == stream;
  }

  void unpipe() {
    dismiss();
    settle(null);
  }

  @Override
  void accept(T chunk) {
    if (!sink.isWritable()) {
      // The pipe fails once the sink is done, so that what the sink had taken still gets out.
      dropped = true;
      source.discard(chunk);
      block();
    } else if (!sink.feed(chunk)) {
      block();
    }
  }

  boolean sinkBorrows() {
    return sink.borrows();
  }

  boolean sinkTransfers() {
    return sink.transfers();
  }

  /** Whether a lent chunk would go straight to the sink's {@code doWrite}. */
  boolean canBorrowNow() {
    return sink.borrows() && sink.isWritable() && sink.isIdle();
  }

  /** Like {@link #accept}, for a lent chunk. It must be a buffer, and {@link #canBorrowNow}. */
  void borrow(T chunk, @Nullable Runnable onReturn) {
    if (!sink.feedLent(chunk, new LentChunk(source.engine, (ByteBuffer) chunk, onReturn))) {
      block();
    }
  }

  @Override
  public void sinkDrained() {
    unblock();
  }

  @Override
  public void sinkStopped() {
    if (place != null) {
      place.remove();
      place = null;
      sink.stream.emit(StreamEvent.UNPIPE);
    }
  }

  @Override
  public boolean isAboutToEndSink() {
    return endsSink && source.isOutputComplete();
  }

  @Override
  public boolean awaitsWrites() {
    return !endsSink;
  }

  @Override
  boolean takeOver() throws Exception {
    return sink.transfer(
        source,
        error -> {
          if (error == null) {
            source.readSide.askAgain();
          }
        });
  }

  @Override
  void sourceEnded() {
    if (!isAttached()) {
      return;
    }
    if (endsSink) {
      sink.end(null);
    } else if (!dropped && !sink.stream.isDestroyed()) {
      stopFeedingOnceWritten();
    }
  }

  @Override
  void failTarget(Throwable error) {
    if (endsSink && !refused) {
      OutcomeWatch closing = close(sink.stream, error);
      if (!intoStage) {
        closing.takeError();
      }
    } else if (refused && !sink.stream.isDestroyed()) {
      stopFeeding();
    } else if (!sink.stream.isDestroyed() && stopFeedingOnceWritten()) {
      startGrace(error);
    }
  }

  /**
   * Detaches from a sink that stays open, once its writes are done. Returns whether that needs a
   * wait. A duplex sink is not waited for: its writes may be held up by a reader that starts only
   * after this pipe.
   */
  private boolean stopFeedingOnceWritten() {
    // After a failed write it is the sink's close that ends the wait.
    Callback written =
        error -> {
          if (error == null && !sink.stream.isDestroyed()) {
            stopFeeding();
          }
        };
    boolean waits = !(sink.stream instanceof DuplexStream<?, ?>) && sink.awaitWritten(written);
    if (!waits) {
      stopFeeding();
    }
    return waits;
  }

  private void aborted(Throwable reason) {
    // The signal also limits the wait for a last write, where a stage has failed already.
    restartGraceOfSources(reason);
    sink.stream.restartGrace(reason);
    if (hasFailed()) {
      startGrace(reason);
    }
    fail(reason);
  }

  private void startGrace(Throwable reason) {
    if (!source.engine.lifecycle().isClosing()) {
      WriteGracePeriod.cancel(grace);
      grace = WriteGracePeriod.start(reason, this::stopWaiting);
    }
  }

  @Override
  void settle(@Nullable Throwable error) {
    loopEnd.release();
    WriteGracePeriod.cancel(grace);
    stopFeeding();
    if (abort != null) {
      abort.remove();
    }
    boolean stageFailed =
        sink.stream.isDestroyed() && (sink.stream.error() != null || !sink.isFinished());
    if (error != null && intoStage && stageFailed) {
      // Marks the rejection as handled, since the stage reports the same failure.
      outcome().whenSettled(done -> {}, shown -> {});
    }
    OutcomeWatch.settle(outcome, error);
  }

  private void start(@Nullable AbortSignal signal) {
    loopEnd.open();
    attach();
    place = sink.addFeeder(this);
    expect();
    sinkWatch = new OutcomeWatch(sink.stream, OutcomeWatch.Goal.WRITE_SIDE, this::sinkDone);
    if (!intoStage) {
      sinkWatch.takeError();
    }
    if (sink.needsDrain()) {
      block();
    }
    if (signal != null && signal.isAborted()) {
      fail(signal.reason());
    } else if (!sink.isWritable()) {
      refused = true;
      fail(unableToPipe());
    } else if (signal != null) {
      abort = signal.onAbort(this::aborted);
    }
  }

  private void sinkDone(@Nullable Throwable error) {
    if (error != null) {
      fail(error);
    } else if (dropped || !source.readSide.isExhausted()) {
      fail(StreamException.prematureClose());
    }
    stopFeeding();
  }

  private void stopFeeding() {
    OutcomeWatch watch = sinkWatch;
    if (watch != null) {
      sinkWatch = null;
      watch.cancel();
      sinkStopped();
      arrived(null);
    }
  }

  private Throwable unableToPipe() {
    Throwable error = sink.stream.error();
    return error != null
        ? error
        : new StreamException(
            "ERR_STREAM_UNABLE_TO_PIPE", "cannot pipe to a stream that has ended or closed");
  }
}
