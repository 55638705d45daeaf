package io.phaseloop.zlib;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.internal.support.Ranges;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;

/** The options of {@link Zlib}. Immutable: each method returns a changed copy. */
public final class ZlibOptions {
  /** An output that grows needs twice its size for a moment. */
  private static final int DEFAULT_MAX_OUTPUT_BYTES =
      (int) Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 4);

  private static final ZlibOptions DEFAULTS =
      new ZlibOptions(6, DEFAULT_MAX_OUTPUT_BYTES, false, null, new Codecs());

  final int level;
  final int maxOutputBytes;
  final boolean flushEachWrite;
  final @Nullable AbortSignal signal;
  final Codecs codecs;

  private ZlibOptions(
      int level,
      int maxOutputBytes,
      boolean flushEachWrite,
      @Nullable AbortSignal signal,
      Codecs codecs) {
    this.level = level;
    this.maxOutputBytes = maxOutputBytes;
    this.flushEachWrite = flushEachWrite;
    this.signal = signal;
    this.codecs = codecs;
  }

  public static ZlibOptions defaults() {
    return DEFAULTS;
  }

  /** From 1, the fastest, to 9, the smallest; 0 only stores. The default is 6, as is -1. */
  public ZlibOptions level(int level) {
    if (level < Deflater.DEFAULT_COMPRESSION || level > Deflater.BEST_COMPRESSION) {
      throw new IllegalArgumentException("level must be from 0 to 9, not " + level);
    }
    return new ZlibOptions(
        level < 0 ? DEFAULTS.level : level, maxOutputBytes, flushEachWrite, signal, codecs);
  }

  /**
   * The most that a one-shot call decompresses. It stops there and fails with {@code
   * ERR_BUFFER_TOO_LARGE}. The default is 64 MiB, or a quarter of the heap's limit if that is less.
   */
  public ZlibOptions maxOutputBytes(int limit) {
    Ranges.checkNotNegative("maxOutputBytes", limit);
    return new ZlibOptions(
        level, Math.min(limit, Output.MOST_BYTES - 1), flushEachWrite, signal, codecs);
  }

  /** Has a compressing stream {@linkplain Compressor#flush() flush} after every chunk. */
  public ZlibOptions flushEachWrite(boolean flush) {
    return new ZlibOptions(level, maxOutputBytes, flush, signal, codecs);
  }

  /** Stops a one-shot call, begun or not, or destroys a stream, with the signal's reason. */
  public ZlibOptions signal(AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    return new ZlibOptions(level, maxOutputBytes, flushEachWrite, signal, codecs);
  }

  ZlibOptions codecs(Codecs codecs) {
    return new ZlibOptions(level, maxOutputBytes, flushEachWrite, signal, codecs);
  }

  void throwIfAborted() {
    if (signal != null) {
      signal.throwIfAborted();
    }
  }

  /** Makes the objects that hold native memory. Tests count them through a subclass. */
  static class Codecs {
    Deflater newDeflater(int level) {
      return new Deflater(level, true);
    }

    Inflater newInflater(boolean raw) {
      return new Inflater(raw);
    }
  }
}
