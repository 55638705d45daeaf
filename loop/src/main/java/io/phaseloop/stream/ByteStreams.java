package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Promise;
import io.phaseloop.internal.support.Ranges;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** For streams of bytes. */
public final class ByteStreams {
  private ByteStreams() {}

  /**
   * All of a stream's bytes in one buffer. More than the limit destroys the stream, and rejects,
   * with {@code ERR_BUFFER_TOO_LARGE}.
   */
  public static Promise<ByteBuffer> readAll(ReadableStream<ByteBuffer> source, int maxBytes) {
    requireNonNull(source, "source must not be null");
    Ranges.checkNotNegative("maxBytes", maxBytes);
    Collector collector = new Collector(maxBytes);
    return source.pipeTo(WritableStream.of(collector::add)).then(done -> collector.result());
  }

  /** Copies each chunk at once, since keeping a one-byte chunk would cost about 70 bytes. */
  private static final class Collector {
    private final int maxBytes;
    private byte[] bytes = {};
    private int length;

    Collector(int maxBytes) {
      this.maxBytes = maxBytes;
    }

    void add(ByteBuffer chunk) {
      int size = chunk.remaining();
      if (size > maxBytes - length) {
        throw new StreamException(
            "ERR_BUFFER_TOO_LARGE",
            "the stream has more than the limit of %d bytes. Raise it, or read chunk by chunk"
                .formatted(maxBytes));
      }
      if (size > bytes.length - length) {
        long doubled = Math.min(2L * length, Math.min(maxBytes, Integer.MAX_VALUE - 8));
        bytes = Arrays.copyOf(bytes, (int) Math.max(length + size, doubled));
      }
      chunk.get(bytes, length, size);
      length += size;
    }

    ByteBuffer result() {
      return ByteBuffer.wrap(length == bytes.length ? bytes : Arrays.copyOf(bytes, length));
    }
  }
}
