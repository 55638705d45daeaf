package io.phaseloop.internal.timeline;

import io.phaseloop.internal.watch.Culprit;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Recorder} gathered, and the stretch of it to show, in nanoseconds from its start.
 * Immutable.
 *
 * @param strands the loops, and then the pool threads
 * @param isFull whether it ended because there was no more room
 */
public record Recording(
    List<Strand> strands, long fromNanos, long toNanos, int capacity, boolean isFull) {
  /**
   * One thread's share.
   *
   * @param opening what a loop was doing from {@code sinceNanos} to its first event, if anything
   * @param leadNanos the time on the track at which the recording starts
   * @param culprits what the watchdog found in the loop's long callbacks, in order
   */
  public record Strand(
      Track track,
      int events,
      Span.@Nullable Activity opening,
      long sinceNanos,
      long leadNanos,
      List<Culprit> culprits) {}

  public Recording between(long from, long to) {
    return new Recording(strands, from, to, capacity, isFull);
  }

  List<Span> spans(Strand strand) {
    return Replay.of(strand, fromNanos, toNanos);
  }

  String fullNotice() {
    return String.format(
        Locale.ROOT, "The recording ended early: its buffer of %,d events was full.", capacity);
  }
}
