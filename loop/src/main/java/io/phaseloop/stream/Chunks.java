package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;

/** What streams do to chunks that are bytes. Any other chunk passes as it is. */
final class Chunks {
  private Chunks() {}

  /** The same bytes, with a position of their own. */
  @SuppressWarnings("unchecked") // T is ByteBuffer or a supertype of it.
  static <T> T view(T chunk) {
    return chunk instanceof ByteBuffer bytes ? (T) bytes.duplicate().order(bytes.order()) : chunk;
  }

  /** A copy on the heap. The original keeps its position. */
  @SuppressWarnings("unchecked") // T is ByteBuffer or a supertype of it.
  static <T> T copy(T chunk) {
    if (!(chunk instanceof ByteBuffer bytes)) {
      return chunk;
    }
    byte[] copy = new byte[bytes.remaining()];
    bytes.get(bytes.position(), copy);
    return (T) ByteBuffer.wrap(copy).order(bytes.order());
  }

  /** Removes this many bytes from a queue of bytes that holds at least as many. */
  @SuppressWarnings("unchecked") // The queue's mark is one of bytes, so T is ByteBuffer.
  static <T> T takeBytes(ChunkQueue<T> chunks, int size) {
    ChunkQueue<ByteBuffer> queue = (ChunkQueue<ByteBuffer>) chunks;
    ByteBuffer part = takeUpTo(queue, size);
    if (part.remaining() == size) {
      return (T) part;
    }
    ByteBuffer joined = ByteBuffer.allocate(size).put(part);
    while (joined.hasRemaining()) {
      joined.put(takeUpTo(queue, joined.remaining()));
    }
    return (T) joined.flip();
  }

  private static ByteBuffer takeUpTo(ChunkQueue<ByteBuffer> queue, int size) {
    ByteBuffer head = requireNonNull(queue.poll());
    if (head.remaining() <= size) {
      return head;
    }
    ByteBuffer part = head.slice(head.position(), size).order(head.order());
    queue.addFirst(head.position(head.position() + size));
    return part;
  }
}
