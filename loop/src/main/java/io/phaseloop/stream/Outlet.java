package io.phaseloop.stream;

import io.phaseloop.internal.util.MemberList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A consumer of a readable stream that can hold it back, and that has one outcome: a pipe or a
 * subscriber. The outcome covers the stages before the stream too. The loop's thread owns it.
 */
abstract class Outlet<T> {
  final ReadableStream<T> source;
  private final @Nullable Pipe<?> upstream;
  private MemberList.@Nullable Entry<Outlet<T>> entry;
  private MemberList.@Nullable Entry<Outlet<?>> upstreamPlace;
  private @Nullable OutcomeWatch sourceWatch;
  private @Nullable Throwable failure;

  /** How many things the outcome still waits for. */
  private int waits;

  private boolean blocked;
  private boolean settled;

  /** Whether it has detached without an outcome, leaving the streams open. */
  private boolean dismissed;

  Outlet(ReadableStream<T> source) {
    this.source = source;
    this.upstream = source.feeder;
  }

  /** Takes a chunk. Not called while blocked. */
  abstract void accept(T chunk);

  /** Called once, unless it is dismissed first. */
  abstract void settle(@Nullable Throwable error);

  /** The source has emitted its end. */
  void sourceEnded() {}

  /** Returns true if it will fetch the unread source's data by itself. */
  boolean takeOver() throws Exception {
    return false;
  }

  /** Passes the first failure on. */
  void failTarget(Throwable error) {}

  public final void attach() {
    Throwable skipped = source.readSide.skipped;
    if (skipped != null) {
      expect();
      source.engine.nextTick(() -> arrived(skipped));
    }
    entry = source.readSide.attach(this);
    sourceWatch = await(source, OutcomeWatch.Goal.READ_SIDE);
    sourceWatch.takeError();
    if (upstream != null) {
      // The source can still fail after its end, and then the pipe that feeds it reports that.
      source.errorTakers++;
      expect();
      upstreamPlace = upstream.addFollower(this);
    }
    if (source.isReadDone()) {
      source.engine.nextTick(this::sourceEnded);
    }
  }

  final boolean isAttached() {
    return entry != null;
  }

  public final void block() {
    if (!blocked && isAttached()) {
      blocked = true;
      source.readSide.block();
    }
  }

  public final void unblock() {
    if (blocked) {
      blocked = false;
      source.readSide.unblock();
    }
  }

  /** Makes the outcome wait for a stream, and share its failure. */
  private OutcomeWatch await(AbstractStream stream, OutcomeWatch.Goal goal) {
    expect();
    return new OutcomeWatch(stream, goal, this::arrived);
  }

  /** Makes the outcome wait for one more call of {@link #arrived}. */
  final void expect() {
    waits++;
  }

  /** Destroys every stage, the first one first, and settles when all have closed. */
  final void fail(Throwable error) {
    if (failure == null && !settled) {
      List<ReadableStream<?>> sources = sources();
      failure = error;
      detach();
      destroy(sources, error);
      failTarget(error);
    } else if (failure != null) {
      StreamException.attach(failure, error);
    }
  }

  /** See {@link AbstractStream#restartGrace}. It covers the source and the stages before it. */
  final void restartGraceOfSources(Throwable reason) {
    for (Outlet<?> link = this; link != null && !link.dismissed; link = link.upstream) {
      link.source.restartGrace(reason);
    }
  }

  final boolean hasFailed() {
    return failure != null;
  }

  /** Closes the source and the stages before it, with no error and no outcome. */
  public final void cancel() {
    if (!settled) {
      destroy(sources(), null);
      dismiss();
    }
  }

  /** Lets go of the source, with no outcome. */
  final void dismiss() {
    settled = true;
    dismissed = true;
    detach();
    if (sourceWatch != null) {
      sourceWatch.cancel();
    }
    if (upstreamPlace != null) {
      upstreamPlace.remove();
    }
    source.errorTakers -= upstream == null ? 0 : 1;
  }

  /**
   * The source and the stages before it, the first one first. It goes no further than a link that
   * is dismissed, or that has failed and so has closed those already.
   */
  final List<ReadableStream<?>> sources() {
    List<ReadableStream<?>> sources = new ArrayList<>();
    Outlet<?> link = this;
    while (link != null && !link.dismissed && link.failure == null) {
      sources.add(link.source);
      link = link.upstream;
    }
    Collections.reverse(sources);
    return sources;
  }

  private void destroy(List<ReadableStream<?>> sources, @Nullable Throwable error) {
    for (ReadableStream<?> stage : sources) {
      close(stage, error).takeError();
    }
  }

  /** Destroys a stream, and makes the outcome wait for its close and keep an error of its own. */
  final OutcomeWatch close(AbstractStream stream, @Nullable Throwable error) {
    expect();
    OutcomeWatch closing =
        new OutcomeWatch(
            stream,
            OutcomeWatch.Goal.CLOSE,
            none -> arrived(error == null ? null : stream.error()));
    if (!stream.isDestroyed()) {
      stream.destroy(error);
    }
    return closing;
  }

  final void arrived(@Nullable Throwable error) {
    if (error != null) {
      fail(error);
    }
    if (--waits == 0) {
      stopWaiting();
    }
  }

  /** Settles now, with the first failure if there was one. */
  final void stopWaiting() {
    if (!settled) {
      settled = true;
      detach();
      settle(failure);
    }
  }

  private void detach() {
    if (entry != null) {
      entry.remove();
      entry = null;
      source.readSide.consumersChanged();
      unblock();
    }
  }
}
