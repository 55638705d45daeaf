package io.phaseloop.bench.streams;

/** What a sink has seen, so that a pipeline that loses chunks cannot score. */
final class Tally {
  private long sum;

  void add(long amount) {
    sum += amount;
  }

  /** Call it once the pipeline has ended. */
  void expect(long expected) {
    if (sum != expected) {
      throw new IllegalStateException("The sink counted " + sum + " in place of " + expected);
    }
  }
}
