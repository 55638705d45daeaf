package io.phaseloop.process;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Counts the messages that have piled up at a port since it was last read. */
final class UnreadMessages {
  private static final int MOST_MESSAGES = 100_000;
  private static final long MOST_BYTES = 16 << 20;

  private int count;
  private long bytes;

  void add(@Nullable Object message) {
    count++;
    if (message instanceof ByteBuffer buffer) {
      bytes += buffer.remaining();
    } else if (message instanceof byte[] array) {
      bytes += array.length;
    } else if (message instanceof CharSequence text) {
      bytes += text.length();
    }
  }

  void clear() {
    count = 0;
    bytes = 0;
  }

  boolean isOverLimit() {
    return count > MOST_MESSAGES || bytes > MOST_BYTES;
  }

  int count() {
    return count;
  }
}
