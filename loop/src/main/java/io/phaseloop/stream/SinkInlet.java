package io.phaseloop.stream;

import io.phaseloop.Promise;
import io.phaseloop.internal.util.Roster;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/** A writable stream as a subscriber. */
final class SinkInlet<T> extends Inlet<T> implements Feeder {
  private final WriteSide<T> sink;
  private final Roster.Entry<Feeder> place;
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

  Promise<Void> drain(Publisher<? extends T> publisher) {
    Promise<Void> finished = Watch.promise(sink.stream, Watch.Goal.WRITE_SIDE);
    subscribeTo(publisher);
    return finished.thenRun(
        () -> {
          if (!completed) {
            throw StreamException.prematureClose();
          }
        });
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
  void deliver(T chunk) {
    if (sink.isWritable()) {
      sink.feed(chunk);
    } else {
      sinkStopped();
      sink.stream.discard(chunk);
    }
  }

  /** Any other sink fails at once: it may be stuck, and the error may be the timeout for that. */
  @Override
  void terminate(@Nullable Throwable error) {
    if (error == null) {
      completed = true;
      sink.end(null);
    } else if (sink.stream instanceof TransformStream<?, ?> transform && sink.isWritable()) {
      transform.endWith(error);
    } else {
      sink.stream.destroy(error);
    }
  }

  @Override
  int heldChunks() {
    return sink.chunks();
  }

  @Override
  long heldWeight() {
    return sink.weight();
  }
}
