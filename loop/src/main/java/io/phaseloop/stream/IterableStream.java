package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** The elements of an iterable, read one ahead, as by Node's {@code Readable.from}. */
final class IterableStream<T> extends ReadableStream<T> {
  private static final HighWaterMark<Object> ONE = HighWaterMark.objects(1);

  private final Iterator<? extends T> chunks;

  IterableStream(Iterable<? extends T> chunks) {
    super(ONE);
    this.chunks = chunks.iterator();
  }

  @Override
  protected void doRead() {
    while (chunks.hasNext()) {
      if (!push(requireNonNull(chunks.next(), "A stream cannot hold null"))) {
        return;
      }
    }
    pushEnd();
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) throws Exception {
    if (chunks instanceof AutoCloseable closeable) {
      closeable.close();
    }
    done.done();
  }
}
