package io.phaseloop.fs;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One job's reads for a stream. The pool's thread owns it until the job completes. */
final class ReadTrip {
  final List<ByteBuffer> chunks = new ArrayList<>();

  /** How many chunks it is to read. */
  final int count;

  // The outcome, which the loop notes.
  boolean arrived;
  boolean more;
  @Nullable Throwable error;

  private final int chunkSize;
  private long position;
  private long left;

  ReadTrip(long position, long left, int chunkSize, int count) {
    this.position = position;
    this.left = left;
    this.chunkSize = chunkSize;
    this.count = count;
  }

  void arrive(boolean mayBeMore, @Nullable Throwable failure) {
    arrived = true;
    more = mayBeMore;
    error = failure;
  }

  /** Reads whole chunks, and returns whether more may follow. */
  boolean fill(FileChannel channel) throws IOException {
    boolean going = true;
    for (int i = 0; i < count && going && left > 0; i++) {
      ByteBuffer chunk = allocate();
      try {
        going = Transfers.fill(channel, chunk, position);
      } finally {
        keep(chunk);
      }
    }
    return going && left > 0;
  }

  /** Reads what a pipe has, without waiting for a whole chunk. */
  boolean takeReady(FileChannel channel) throws IOException {
    ByteBuffer chunk = allocate();
    boolean going = Transfers.readOnce(channel, chunk, position) >= 0;
    keep(chunk);
    return going && left > 0;
  }

  private ByteBuffer allocate() {
    return ByteBuffer.allocate((int) Math.min(chunkSize, left));
  }

  /** A short chunk is copied, so that it holds no more memory than it counts for. */
  private void keep(ByteBuffer chunk) {
    int size = chunk.flip().remaining();
    if (size > 0) {
      chunks.add(size == chunk.capacity() ? chunk : ByteBuffer.allocate(size).put(chunk).flip());
      position = Transfers.advance(position, size);
      left -= size;
    }
  }
}
