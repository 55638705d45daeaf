package io.phaseloop.fs;

import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.internal.support.OptionValues;
import io.phaseloop.internal.support.Ranges;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How a file is read as a stream. Immutable: each method returns a changed copy. */
public final class ReadOptions {
  private static final ReadOptions DEFAULTS = new ReadOptions(new Values());

  final Values values;

  private ReadOptions(Values values) {
    Ranges.checkAtLeast(0, "start", values.start);
    Ranges.checkAtLeast(values.start, "end", values.end);
    Ranges.checkAtLeast(1, "highWaterMark", values.highWaterMark);
    this.values = values;
  }

  /** Reads the whole file, in chunks of 64 KiB. */
  public static ReadOptions defaults() {
    return DEFAULTS;
  }

  /** Reads from this position. */
  public ReadOptions start(long position) {
    return with(copy -> copy.start = position);
  }

  /** Reads up to this position. As in Node and in HTTP ranges, that byte is included. */
  public ReadOptions end(long position) {
    return with(copy -> copy.end = position);
  }

  /** Sets the size of a chunk, and how many bytes the stream holds before it stops reading. */
  public ReadOptions highWaterMark(int bytes) {
    return with(copy -> copy.highWaterMark = bytes);
  }

  /** Destroys the stream when the signal aborts. */
  public ReadOptions signal(AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    return with(copy -> copy.signal = signal);
  }

  /** How many bytes the range has, at most. */
  long length() {
    return values.end == Long.MAX_VALUE
        ? Long.MAX_VALUE - values.start
        : values.end - values.start + 1;
  }

  private ReadOptions with(Consumer<Values> change) {
    return new ReadOptions(values.changed(change));
  }

  static final class Values extends OptionValues<Values> {
    long start;
    long end = Long.MAX_VALUE;
    int highWaterMark = 64 * 1024;
    @Nullable AbortSignal signal;
  }
}
