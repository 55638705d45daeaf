package io.phaseloop.stream.internal;

import io.phaseloop.stream.Buffers;
import org.reactivestreams.Publisher;

/**
 * Marks a publisher whose elements come straight from a stream. Those are the consumer's to keep,
 * so the next stream need not copy them. Any operator in between hides the mark.
 */
public interface StreamOutput {
  /** What the bridge must do with the buffers of this source. */
  static Buffers buffersFor(Publisher<?> source, Buffers asked) {
    return source instanceof StreamOutput ? Buffers.KEEP : asked;
  }
}
