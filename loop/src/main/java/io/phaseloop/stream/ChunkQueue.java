package io.phaseloop.stream;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chunks in order, and their weight. An idle queue holds next to no memory. Not thread-safe. */
final class ChunkQueue<T> {
  /** A queue that has been longer than this drops its array when it runs empty. */
  private static final int KEPT_CHUNKS = 64;

  private static final int FIRST_CHUNKS = 4;

  final HighWaterMark<? super T> mark;
  private @Nullable ArrayDeque<T> chunks;
  private long weight;
  private int size;
  private boolean grown;

  ChunkQueue(HighWaterMark<? super T> mark) {
    this.mark = mark;
  }

  void add(T chunk) {
    makeRoom(chunk).addLast(chunk);
  }

  void addFirst(T chunk) {
    makeRoom(chunk).addFirst(chunk);
  }

  /** Removes the oldest chunk, or returns null if there is none. */
  @Nullable T poll() {
    T chunk = chunks == null ? null : chunks.poll();
    if (chunk == null) {
      return null;
    }
    if (--size > 0) {
      weight -= mark.weigh(chunk);
    } else {
      emptied();
    }
    return chunk;
  }

  List<T> pollAll() {
    if (chunks == null) {
      return List.of();
    }
    List<T> all = new ArrayList<>(chunks);
    chunks.clear();
    size = 0;
    emptied();
    return all;
  }

  long weight() {
    return weight;
  }

  int size() {
    return size;
  }

  boolean isEmpty() {
    return size == 0;
  }

  boolean isFull() {
    return mark.isReached(weight, size);
  }

  private ArrayDeque<T> makeRoom(T chunk) {
    weight += mark.weigh(chunk);
    grown |= ++size > KEPT_CHUNKS;
    if (chunks == null) {
      chunks = new ArrayDeque<>(FIRST_CHUNKS);
    }
    return chunks;
  }

  private void emptied() {
    weight = 0;
    if (grown) {
      grown = false;
      chunks = null;
    }
  }
}
