package io.phaseloop.fs;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.List;

/** Blocking reads and writes that go on until they are done, however little each call takes. */
final class Transfers {
  /** In place of a position: use and advance the channel's own. A pipe allows nothing else. */
  static final long CURRENT = -1;

  /**
   * The JDK copies heap buffers through a native one as large as the call, which each thread then
   * keeps. This limits that memory.
   */
  private static final int MOST_BYTES_PER_CALL = 512 * 1024;

  private static final int JOINED_BYTES = 64 * 1024;

  private Transfers() {}

  /** Fills the buffer, and returns false if the file ended first. */
  static boolean fill(FileChannel channel, ByteBuffer buffer, long position) throws IOException {
    for (long at = position; buffer.hasRemaining(); ) {
      int count = readOnce(channel, buffer, at);
      if (count < 0) {
        return false;
      }
      at = advance(at, count);
    }
    return true;
  }

  /** Reads what is there, and returns how much, or -1 at the end of the file. */
  static int readOnce(FileChannel channel, ByteBuffer buffer, long position) throws IOException {
    int limit = narrow(buffer);
    try {
      return position == CURRENT ? channel.read(buffer) : channel.read(buffer, position);
    } finally {
      buffer.limit(limit);
    }
  }

  static void writeAll(FileChannel channel, ByteBuffer buffer, long position) throws IOException {
    for (long at = position; buffer.hasRemaining(); ) {
      int limit = narrow(buffer);
      at = advance(at, at == CURRENT ? channel.write(buffer) : channel.write(buffer, at));
      buffer.limit(limit);
    }
  }

  /** Writes at the channel's position. Small chunks are joined, to save a system call each. */
  static void writeAll(FileChannel channel, List<ByteBuffer> chunks) throws IOException {
    ByteBuffer joined =
        ByteBuffer.allocate(
            chunks.size() == 1 ? 0 : (int) Math.min(sizeOf(chunks) + 1, JOINED_BYTES));
    for (ByteBuffer chunk : chunks) {
      if (chunk.remaining() >= joined.remaining()) {
        writeAll(channel, joined.flip(), CURRENT);
        joined.clear();
      }
      if (chunk.remaining() < joined.remaining()) {
        joined.put(chunk);
      } else {
        writeAll(channel, chunk, CURRENT);
      }
    }
    writeAll(channel, joined.flip(), CURRENT);
  }

  static long sizeOf(List<ByteBuffer> chunks) {
    long size = 0;
    for (ByteBuffer chunk : chunks) {
      size += chunk.remaining();
    }
    return size;
  }

  /** The system's truncate, which also extends; the JDK's only shortens. */
  static void resize(FileChannel channel, long size, boolean appends) throws IOException {
    channel.truncate(size);
    long missing = size - channel.size();
    if (missing > 0 && !appends) {
      writeAll(channel, ByteBuffer.allocate(1), size - 1);
    } else if (missing > 0) {
      ByteBuffer zeros = ByteBuffer.allocate((int) Math.min(missing, MOST_BYTES_PER_CALL));
      for (; missing > 0; missing -= zeros.limit()) {
        writeAll(channel, zeros.clear().limit((int) Math.min(missing, zeros.capacity())), CURRENT);
      }
    }
  }

  static long advance(long position, long count) {
    return position == CURRENT ? CURRENT : position + count;
  }

  /** Lowers the buffer's limit to what one call may move, and returns the old limit. */
  private static int narrow(ByteBuffer buffer) {
    int limit = buffer.limit();
    buffer.limit(buffer.position() + Math.min(buffer.remaining(), MOST_BYTES_PER_CALL));
    return limit;
  }
}
