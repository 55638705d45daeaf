package io.phaseloop.zlib;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.internal.support.OptionValues;
import io.phaseloop.internal.support.Ranges;
import java.util.function.Consumer;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;

/** The options of {@link Zlib}. Immutable: each method returns a changed copy. */
public final class ZlibOptions {
  /** An output that grows needs twice its size for a moment. */
  private static final int DEFAULT_MAX_OUTPUT_BYTES =
      (int) Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 4);

  private static final ZlibOptions DEFAULTS = new ZlibOptions(new Values());

  final Values values;

  private ZlibOptions(Values values) {
    this.values = values;
  }

  public static ZlibOptions defaults() {
    return DEFAULTS;
  }

  /** From 1, the fastest, to 9, the smallest; 0 only stores. The default is 6, as is -1. */
  public ZlibOptions level(int level) {
    if (level < Deflater.DEFAULT_COMPRESSION || level > Deflater.BEST_COMPRESSION) {
      throw new IllegalArgumentException("level must be from 0 to 9, not " + level);
    }
    return with(copy -> copy.level = level < 0 ? DEFAULTS.values.level : level);
  }

  /**
   * The most that a one-shot call decompresses. It stops there and fails with {@code
   * ERR_BUFFER_TOO_LARGE}. The default is 64 MiB, or a quarter of the heap's limit if that is less.
   */
  public ZlibOptions maxOutputBytes(int limit) {
    Ranges.checkNotNegative("maxOutputBytes", limit);
    return with(copy -> copy.maxOutputBytes = Math.min(limit, Output.MOST_BYTES - 1));
  }

  /** Has a compressing stream {@linkplain Compressor#flush() flush} after every chunk. */
  public ZlibOptions flushEachWrite(boolean flush) {
    return with(copy -> copy.flushEachWrite = flush);
  }

  /** Stops a one-shot call, begun or not, or destroys a stream, with the signal's reason. */
  public ZlibOptions signal(AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    return with(copy -> copy.signal = signal);
  }

  ZlibOptions codecs(Codecs codecs) {
    return with(copy -> copy.codecs = codecs);
  }

  void throwIfAborted() {
    if (values.signal != null) {
      values.signal.throwIfAborted();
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

  private ZlibOptions with(Consumer<Values> change) {
    return new ZlibOptions(values.changed(change));
  }

  static final class Values extends OptionValues<Values> {
    int level = 6;
    int maxOutputBytes = DEFAULT_MAX_OUTPUT_BYTES;
    boolean flushEachWrite;
    @Nullable AbortSignal signal;
    Codecs codecs = new Codecs();
  }
}
