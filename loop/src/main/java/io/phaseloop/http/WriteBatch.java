package io.phaseloop.http;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Bytes that gather for one write. A head has many short pieces, and each costs several times more
 * to add to a pooled buffer than to an array. Not thread-safe.
 */
final class WriteBatch {
  private static final int FIRST_CAPACITY = 256;

  private byte[] bytes = new byte[FIRST_CAPACITY];
  private int size;

  WriteBatch add(byte[] piece) {
    makeRoom(piece.length);
    System.arraycopy(piece, 0, bytes, size, piece.length);
    size += piece.length;
    return this;
  }

  void add(ByteBuffer piece) {
    int length = piece.remaining();
    makeRoom(length);
    piece.get(bytes, size, length);
    size += length;
  }

  /** Adds the digits of a number that is not negative. */
  WriteBatch addDecimal(long number) {
    int digits = 1;
    for (long rest = number; rest > 9; rest /= 10) {
      digits++;
    }
    makeRoom(digits);
    long rest = number;
    for (int at = size + digits - 1; at >= size; at--, rest /= 10) {
      bytes[at] = (byte) ('0' + rest % 10);
    }
    size += digits;
    return this;
  }

  int size() {
    return size;
  }

  /** Empties it. The first {@link #size()} bytes of the result are valid until the next add. */
  byte[] take() {
    size = 0;
    return bytes;
  }

  private void makeRoom(int more) {
    if (more > bytes.length - size) {
      bytes = Arrays.copyOf(bytes, Math.max(size + more, 2 * bytes.length));
    }
  }
}
