package io.phaseloop.stream;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.support.Ranges;
import java.nio.ByteBuffer;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * How much one side of a stream buffers before it asks its producer to wait. Nothing is refused at
 * the mark, so a side whose producer listens holds at most the mark plus one chunk.
 *
 * <p>A mark that weighs its chunks is also reached at 4,096 chunks, or one per 16 of its limit if
 * that is more, since an empty chunk weighs nothing and a tiny one costs more than it weighs.
 */
public final class HighWaterMark<T> {
  private static final int LEAST_CHUNK_CAP = 4096;
  private static final int WEIGHT_PER_CHUNK = 16;
  private static final ToIntFunction<ByteBuffer> REMAINING = ByteBuffer::remaining;
  private static final HighWaterMark<ByteBuffer> BYTES = bytes(65_536);
  private static final HighWaterMark<Object> OBJECTS = objects(16);

  private final int limit;
  private final int mostChunks;
  private final boolean bytes;
  private final @Nullable ToIntFunction<? super T> weigher;

  private HighWaterMark(int limit, @Nullable ToIntFunction<? super T> weigher, boolean bytes) {
    Ranges.checkNotNegative("highWaterMark", limit);
    this.limit = limit;
    this.weigher = weigher;
    this.bytes = bytes;
    this.mostChunks =
        weigher == null ? Math.max(1, limit) : Math.max(LEAST_CHUNK_CAP, limit / WEIGHT_PER_CHUNK);
  }

  /** 65,536 bytes, as in Node. */
  public static HighWaterMark<ByteBuffer> bytes() {
    return BYTES;
  }

  public static HighWaterMark<ByteBuffer> bytes(int limit) {
    return new HighWaterMark<>(limit, REMAINING, true);
  }

  /** 16 chunks of any size, as in Node's object mode. */
  public static HighWaterMark<Object> objects() {
    return OBJECTS;
  }

  public static HighWaterMark<Object> objects(int limit) {
    return new HighWaterMark<>(limit, null, false);
  }

  /**
   * A limit on the sum of weights. The weigher may run several times for a chunk, on any thread,
   * and must give the same answer each time.
   */
  public static <T> HighWaterMark<T> weighed(int limit, ToIntFunction<? super T> weigher) {
    return new HighWaterMark<>(limit, requireNonNull(weigher, "weigher must not be null"), false);
  }

  /** The limit, in bytes, objects or the weigher's unit. */
  public int limit() {
    return limit;
  }

  int weigh(T chunk) {
    if (weigher == null) {
      return 1;
    }
    int weight = bytes ? ((ByteBuffer) chunk).remaining() : weigher.applyAsInt(chunk);
    if (weight < 0) {
      throw new IllegalArgumentException("A weight must not be negative, but is " + weight);
    }
    return weight;
  }

  /** An empty side is never full, or a mark of 0 would stop it for good. */
  boolean isReached(long weight, int chunks) {
    return chunks > 0 && (weight >= limit || chunks >= mostChunks);
  }

  int mostChunks() {
    return mostChunks;
  }

  boolean weighs() {
    return weigher != null;
  }

  boolean isBytes() {
    return bytes;
  }

  @Override
  public String toString() {
    return limit + (bytes ? " bytes" : weighs() ? " by weight" : " objects");
  }
}
