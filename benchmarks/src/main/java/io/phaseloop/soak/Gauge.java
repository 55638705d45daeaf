package io.phaseloop.soak;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.DoubleSupplier;

/** One quantity that must not grow, and its samples after the warm-up. */
final class Gauge {
  final String name;
  private final double tolerance;
  private final DoubleSupplier reader;
  private final List<Double> minutes = new ArrayList<>();
  private final List<Double> values = new ArrayList<>();

  /** Growth within the tolerance, over the whole run, is put down to caches and chance. */
  Gauge(String name, double tolerance, DoubleSupplier reader) {
    this.name = name;
    this.tolerance = tolerance;
    this.reader = reader;
  }

  double read() {
    return reader.getAsDouble();
  }

  void add(double minute, double value) {
    minutes.add(minute);
    values.add(value);
  }

  double first() {
    return values.get(0);
  }

  double last() {
    return values.get(values.size() - 1);
  }

  /** By least squares. */
  double slopePerMinute() {
    double middle = minutes.stream().mapToDouble(minute -> minute).average().orElseThrow();
    double covariance = 0;
    double variance = 0;
    for (int i = 0; i < values.size(); i++) {
      double distance = minutes.get(i) - middle;
      covariance += distance * (values.get(i) - first());
      variance += distance * distance;
    }
    return covariance / variance;
  }

  /** Whether it grew by more than the tolerance, and its last third lies above all of its first. */
  boolean leaks() {
    int count = values.size();
    double growth = slopePerMinute() * (minutes.get(count - 1) - minutes.get(0));
    return growth > tolerance
        && Collections.min(values.subList(count - count / 3, count))
            > Collections.max(values.subList(0, count / 3));
  }
}
