package io.phaseloop.fs;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.internal.support.Ranges;
import org.jspecify.annotations.Nullable;

/** How a file is read as a stream. Immutable: each method returns a changed copy. */
public final class ReadOptions {
  private static final ReadOptions DEFAULTS = new ReadOptions(0, Long.MAX_VALUE, 64 * 1024, null);

  final long start;
  final long end;
  final int highWaterMark;
  final @Nullable AbortSignal signal;

  private ReadOptions(long start, long end, int highWaterMark, @Nullable AbortSignal signal) {
    Ranges.checkAtLeast(0, "start", start);
    Ranges.checkAtLeast(start, "end", end);
    Ranges.checkAtLeast(1, "highWaterMark", highWaterMark);
    this.start = start;
    this.end = end;
    this.highWaterMark = highWaterMark;
    this.signal = signal;
  }

  /** Reads the whole file, in chunks of 64 KiB. */
  public static ReadOptions defaults() {
    return DEFAULTS;
  }

  /** Reads from this position. */
  public ReadOptions start(long position) {
    return new ReadOptions(position, end, highWaterMark, signal);
  }

  /** Reads up to this position. As in Node and in HTTP ranges, that byte is included. */
  public ReadOptions end(long position) {
    return new ReadOptions(start, position, highWaterMark, signal);
  }

  /** Sets the size of a chunk, and how many bytes the stream holds before it stops reading. */
  public ReadOptions highWaterMark(int bytes) {
    return new ReadOptions(start, end, bytes, signal);
  }

  /** Destroys the stream when the signal aborts. */
  public ReadOptions signal(AbortSignal signal) {
    return new ReadOptions(
        start, end, highWaterMark, requireNonNull(signal, "signal must not be null"));
  }

  /** How many bytes the range has, at most. */
  long length() {
    return end == Long.MAX_VALUE ? Long.MAX_VALUE - start : end - start + 1;
  }
}
