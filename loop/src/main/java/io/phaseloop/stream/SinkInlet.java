package io.phaseloop.stream;

import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.internal.util.MemberList;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/** A writable stream as a subscriber. */
final class SinkInlet<T> extends Inlet<T> implements Feeder {
  private final WriteSide<T> sink;
  private final MemberList.Entry<Feeder> place;

  /** Only {@link #drain} has one. */
  private @Nullable Resolvers<Void> outcome;

  private boolean completed;

  SinkInlet(WriteSide<T> sink, Buffers buffers) {
    super(sink.stream, sink.mark(), buffers);
    this.sink = sink;
    this.place = sink.addFeeder(this);
    if (sink.isWritable()) {
      open();
      demand();
    } else {
      sinkStopped();
    }
  }

  /**
   * Destroys a transform, and so cancels its publisher, once its output has ended. Nothing
   * downstream is left to do that.
   */
  SinkInlet<T> untilOutputEnds() {
    if (sink.stream instanceof TransformStream<?, ?> transform) {
      transform.onEnd(
          () -> {
            if (sink.isWritable()) {
              transform.destroy();
            }
          });
    }
    return this;
  }

  Promise<Void> drain(Publisher<? extends T> publisher) {
    Resolvers<Void> drained = Promise.withResolvers();
    outcome = drained;
    Callback sinkDone =
        error ->
            OutcomeWatch.settle(
                drained, error != null || completed ? error : StreamException.prematureClose());
    new OutcomeWatch(sink.stream, OutcomeWatch.Goal.WRITE_SIDE, sinkDone).takeError();
    subscribeTo(publisher);
    return drained.promise();
  }

  @Override
  public void sinkDrained() {
    demand();
  }

  @Override
  public void sinkStopped() {
    place.remove();
    close();
  }

  @Override
  protected void deliver(T chunk) {
    if (sink.isWritable()) {
      sink.feed(chunk);
    } else {
      sinkStopped();
      sink.stream.discard(chunk);
    }
  }

  /**
   * A transform passes an error on after its buffered output. Any other sink fails at once: it may
   * be stuck, and the error may be the timeout for that.
   */
  @Override
  protected void terminate(@Nullable Throwable error) {
    if (error == null) {
      completed = true;
      sink.end(null);
    } else if (sink.stream instanceof TransformStream<?, ?> transform && sink.isWritable()) {
      transform.endWith(error);
      if (outcome != null) {
        // The stage fails only once it has been read, and its reader may wait for this.
        outcome.reject(error);
      }
    } else {
      sink.stream.destroy(error);
    }
  }

  @Override
  protected int heldChunks() {
    return sink.chunks();
  }

  @Override
  protected long heldWeight() {
    return sink.weight();
  }
}
