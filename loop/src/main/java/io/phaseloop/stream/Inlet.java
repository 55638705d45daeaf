package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.bridge.DemandWindow;
import io.phaseloop.internal.bridge.StreamSubscriber;

/** Joins a {@link StreamSubscriber} to the stream that it feeds. */
abstract class Inlet<T> extends StreamSubscriber<T> {
  private final AbstractStream stream;
  private final HighWaterMark<? super T> mark;
  private final boolean copies;

  Inlet(AbstractStream stream, HighWaterMark<? super T> mark, Buffers buffers) {
    super(stream.engine, new DemandWindow(mark.mostChunks(), mark.weighs(), mark.limit()));
    this.stream = stream;
    this.mark = mark;
    this.copies = requireNonNull(buffers, "buffers must not be null") == Buffers.COPY;
  }

  @Override
  protected final T keep(T element) {
    return copies ? Chunks.copy(element) : element;
  }

  @Override
  protected final int weigh(T chunk) {
    return mark.weigh(chunk);
  }

  @Override
  protected final void discard(T chunk) {
    stream.discard(chunk);
  }

  @Override
  protected final void fail(Throwable error) {
    stream.failOrReport(error);
  }

  @Override
  protected final Throwable demandExceeded(long requested) {
    return new StreamException(
        "ERR_STREAM_DEMAND_EXCEEDED",
        ("the publisher sent more than the %d elements that were requested (Reactive Streams"
                + " rule 1.1). Give it a strategy for backpressure")
            .formatted(requested));
  }

  @Override
  protected final void abandon() {
    stream.destroy(stream.engine.rejection());
  }
}
