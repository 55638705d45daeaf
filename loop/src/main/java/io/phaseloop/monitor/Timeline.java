package io.phaseloop.monitor;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.timeline.ChromeTrace;
import io.phaseloop.internal.timeline.Picture;
import io.phaseloop.internal.timeline.Recording;
import io.phaseloop.internal.util.Nanos;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * What a {@link TimelineRecorder} saw. It is immutable, and holds only times and names. Writing it
 * takes time and may block, so on a loop hand that to the pool.
 */
public final class Timeline {
  private final Recording recording;

  Timeline(Recording recording) {
    this.recording = recording;
  }

  public Duration duration() {
    return Duration.ofNanos(recording.toNanos() - recording.fromNanos());
  }

  /** Whether the recording ended early, for lack of room. The trace and the picture say so too. */
  public boolean isFull() {
    return recording.isFull();
  }

  /**
   * The part of this timeline between two times on its axis, which counts from the start of the
   * recording: a close-up.
   *
   * @throws IllegalArgumentException if no part of it lies between them
   */
  public Timeline between(Duration from, Duration to) {
    long fromNanos =
        Math.max(Nanos.of(requireNonNull(from, "from must not be null")), recording.fromNanos());
    long toNanos =
        Math.min(Nanos.of(requireNonNull(to, "to must not be null")), recording.toNanos());
    if (fromNanos >= toNanos) {
      throw new IllegalArgumentException(
          "Nothing lies between %s and %s: the timeline runs from %s to %s"
              .formatted(
                  from,
                  to,
                  Duration.ofNanos(recording.fromNanos()),
                  Duration.ofNanos(recording.toNanos())));
    }
    return new Timeline(recording.between(fromNanos, toNanos));
  }

  /** Writes the picture to a file, which it replaces. */
  public void writeSvg(Path file) throws IOException {
    try (Writer out = open(file)) {
      writeSvg(out);
    }
  }

  /**
   * Writes an SVG picture, to be stored as UTF-8. Its size is bounded: what is too short to draw is
   * added up, and it has the twelve busiest loops and the twelve busiest pool threads.
   */
  public void writeSvg(Appendable out) throws IOException {
    Picture.write(recording, requireNonNull(out, "out must not be null"));
  }

  /** Writes the trace to a file, which it replaces. */
  public void writeChromeTrace(Path file) throws IOException {
    try (Writer out = open(file)) {
      writeChromeTrace(out);
    }
  }

  /** Writes everything as JSON in the Trace Event Format, for Perfetto, to be stored as UTF-8. */
  public void writeChromeTrace(Appendable out) throws IOException {
    ChromeTrace.write(recording, requireNonNull(out, "out must not be null"));
  }

  private static Writer open(Path file) throws IOException {
    return Files.newBufferedWriter(requireNonNull(file, "file must not be null"));
  }
}
