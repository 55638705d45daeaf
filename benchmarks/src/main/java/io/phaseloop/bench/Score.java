package io.phaseloop.bench;

import java.util.List;

/** The time of one operation, and the bytes that all threads allocate for it (NaN if unknown). */
public record Score(double nanos, double bytes) {
  static Score median(List<Score> scores) {
    return new Score(
        median(scores.stream().mapToDouble(Score::nanos).sorted().toArray()),
        median(scores.stream().mapToDouble(Score::bytes).sorted().toArray()));
  }

  private static double median(double[] sorted) {
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
