package io.phaseloop.zlib;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** The bytes that one job produces, in an array that grows up to a limit. */
final class Output {
  /** The longest array that every JVM allows. */
  static final int MOST_BYTES = Integer.MAX_VALUE - 8;

  /**
   * The most that one call of zlib reads or writes. Before JDK 22 no garbage collection can begin
   * during the call, so a long one would stall every loop.
   */
  static final int STEP_BYTES = 64 << 10;

  private static final int LEAST_BYTES = 128;

  /** With less room than this, {@code Deflater} may repeat the marker of a flush. */
  private static final int FLUSH_BYTES = 7;

  private final int limit;
  private byte[] bytes;
  private int length;

  Output(long guess, int limit) {
    this.limit = limit;
    this.bytes = new byte[(int) Math.min(guess + LEAST_BYTES, limit)];
  }

  /** Room for one step, of at least a byte. {@link #keep} what was put there. */
  ByteBuffer room() {
    grow(Math.max(1, Math.min(FLUSH_BYTES, limit - length)));
    return ByteBuffer.wrap(bytes, length, Math.min(bytes.length - length, STEP_BYTES));
  }

  /** Keeps the bytes that were put into {@link #room}, and returns a view of them. */
  ByteBuffer keep(ByteBuffer room) {
    ByteBuffer added = ByteBuffer.wrap(bytes, length, room.position() - length);
    length = room.position();
    return added;
  }

  void add(byte[] more) {
    grow(more.length);
    System.arraycopy(more, 0, bytes, length, more.length);
    length += more.length;
  }

  int length() {
    return length;
  }

  void truncate(int newLength) {
    length = newLength;
  }

  boolean isFull() {
    return length == limit;
  }

  /** Copied if much of the array is unused, so that a chunk's weight is true to its memory. */
  ByteBuffer toBuffer() {
    return length < bytes.length - bytes.length / 8
        ? ByteBuffer.wrap(Arrays.copyOf(bytes, length))
        : ByteBuffer.wrap(bytes, 0, length).slice();
  }

  private void grow(int more) {
    if (more > limit - length) {
      throw new IllegalArgumentException("The output does not fit in one buffer. Use a stream");
    }
    if (more > bytes.length - length) {
      bytes = Arrays.copyOf(bytes, (int) Math.min(2L * length + more, limit));
    }
  }
}
