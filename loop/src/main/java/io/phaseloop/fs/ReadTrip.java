package io.phaseloop.fs;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The reads that one pool job makes for a {@link FileReadStream}. The job's thread owns it until
 * the job completes, and the loop's thread after that.
 */
final class ReadTrip {
  final List<ByteBuffer> chunks = new ArrayList<>();

  /** Buffers of one chunk each, to be filled before any is allocated. */
  final Queue<ByteBuffer> spare = new ArrayDeque<>(0);

  /** How many chunks it is to read. */
  final int count;

  /** Whether the loop has seen the job complete. */
  boolean arrived;

  /** Whether the stream may have more bytes after these chunks. */
  boolean more;

  /** What stopped the reading after these chunks. */
  @Nullable Throwable error;

  private final OpenFile file;
  private final ReadOptions options;
  private final boolean byPosition;

  /** Where in the file the stream's range ends, exclusive. */
  private final long end;

  /** Where in the file the next byte is. */
  private long offset;

  ReadTrip(OpenFile file, ReadOptions options, long offset, boolean byPosition, int count) {
    this.file = file;
    this.options = options;
    this.offset = offset;
    this.byPosition = byPosition;
    this.count = count;
    this.end = options.values.start + options.length();
  }

  /** Reads the chunks, and returns {@link #more}. If it throws, earlier chunks are still good. */
  boolean read(FileChannel channel) throws IOException {
    boolean going = file.mayBlock() ? takeReady(channel) : fill(channel);
    more = going && offset < end;
    return more;
  }

  private boolean fill(FileChannel channel) throws IOException {
    long size = file.sizeAtOpen();
    boolean going = true;
    // At the size that the file had, look for its end now: that saves a trip that finds nothing.
    for (int i = 0; going && offset < end && (i < count || offset == size); i++) {
      long expected = size - offset;
      boolean isTail = size > 0 && expected >= 0 && expected < nextChunkSize();
      going = isTail ? fillTail(channel, (int) expected) : fillChunk(channel, newChunk());
    }
    // Files under /sys end before the size that they claim, but that size does not change.
    if (!going && offset < size && channel.size() != size) {
      throw new FileCall("read", file.path)
          .failure("EIO", "the file shrank while it was being read");
    }
    return going;
  }

  /** Fills the rest of a chunk, and returns false if the file ended first. */
  private boolean fillChunk(FileChannel channel, ByteBuffer chunk) throws IOException {
    try {
      return Transfers.fill(channel, chunk, position(chunk.position()));
    } finally {
      keep(chunk);
    }
  }

  /** Like {@link #fillChunk}, but allocates a whole chunk only if the file has grown. */
  private boolean fillTail(FileChannel channel, int expected) throws IOException {
    ByteBuffer tail = ByteBuffer.allocate(expected);
    ByteBuffer beyond = ByteBuffer.allocate(1);
    boolean grown = false;
    try {
      grown =
          Transfers.fill(channel, tail, position(0))
              && Transfers.fill(channel, beyond, position(expected));
    } finally {
      if (!grown) {
        keep(tail);
      }
    }
    return grown && fillChunk(channel, newChunk().put(tail.flip()).put(beyond.flip()));
  }

  /** Reads what a pipe has, without waiting for a whole chunk. */
  private boolean takeReady(FileChannel channel) throws IOException {
    ByteBuffer chunk = newChunk();
    boolean going = Transfers.readOnce(channel, chunk, position(0)) >= 0;
    keep(chunk);
    return going;
  }

  private long position(int bytesIntoChunk) {
    return byPosition ? offset + bytesIntoChunk : Transfers.CURRENT;
  }

  private int nextChunkSize() {
    return (int) Math.min(options.values.highWaterMark, end - offset);
  }

  private ByteBuffer newChunk() {
    int size = nextChunkSize();
    ByteBuffer used = size == options.values.highWaterMark ? spare.poll() : null;
    return used == null ? ByteBuffer.allocate(size) : used.clear();
  }

  /** A short chunk is copied, so that it holds no more memory than it counts for. */
  private void keep(ByteBuffer chunk) {
    int size = chunk.flip().remaining();
    if (size > 0) {
      chunks.add(size == chunk.capacity() ? chunk : ByteBuffer.allocate(size).put(chunk).flip());
      offset += size;
    }
  }
}
