package io.phaseloop.stream;

import io.phaseloop.internal.util.Utf8;
import java.nio.ByteBuffer;

/**
 * A sink of bytes that takes text too, as UTF-8. A subclass of {@link AbstractWritableStream} or
 * {@link DuplexStream} only has to name this interface; no other class can implement it.
 *
 * <p>As in Node, each string is encoded alone, and half a surrogate pair becomes U+FFFD.
 */
public non-sealed interface ByteSink extends WritableStream<ByteBuffer> {
  /** Writes text as UTF-8. */
  default boolean write(String text) {
    return TextStreams.write(this, text);
  }

  /** Writes text as UTF-8, and reports the outcome. */
  default boolean write(String text, Callback callback) {
    return write(Utf8.encode(text), callback);
  }

  /** Writes text as UTF-8, and ends. */
  default void end(String text) {
    end(Utf8.encode(text));
  }
}
