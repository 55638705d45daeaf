package io.phaseloop.bench;

import java.util.List;
import java.util.function.ToDoubleFunction;

/** The time of one operation, and the bytes that all threads allocate for it (NaN if unknown). */
public record Score(double nanos, double bytes) {
  static Score median(List<Score> scores) {
    return new Score(median(scores, Score::nanos), median(scores, Score::bytes));
  }

  /** The median of one figure over some runs. */
  public static <T> double median(List<T> runs, ToDoubleFunction<T> figure) {
    double[] sorted = runs.stream().mapToDouble(figure).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
