package io.phaseloop.stream;

import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/** A publisher as a readable stream. */
final class PublisherStream<T> extends ReadableStream<T> {
  private final Inlet<T> inlet;

  private PublisherStream(HighWaterMark<? super T> mark, Buffers buffers) {
    super(mark);
    inlet =
        new Inlet<T>(this, mark, buffers) {
          @Override
          protected void deliver(T chunk) {
            readSide.push(chunk);
          }

          @Override
          protected void terminate(@Nullable Throwable error) {
            readSide.pushEnd(error);
          }

          @Override
          protected int heldChunks() {
            return readSide.buffer.size();
          }

          @Override
          protected long heldWeight() {
            return readSide.buffer.weight();
          }

          @Override
          protected int wantedWeight() {
            return readSide.wanted();
          }
        };
  }

  static <T> ReadableStream<T> subscribe(
      Publisher<? extends T> publisher, HighWaterMark<? super T> mark, Buffers buffers) {
    PublisherStream<T> stream = new PublisherStream<>(mark, buffers);
    stream.inlet.open();
    stream.inlet.subscribeTo(publisher);
    return stream;
  }

  @Override
  protected void doRead() {
    inlet.demand();
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    inlet.close();
    done.done();
  }
}
