package io.phaseloop.bench.scheduling;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;

/** The least that a timer can cost: one that used a cached time would fire early. */
public class ClockBench {
  private static final int READINGS = 1_000;

  @Benchmark
  @OperationsPerInvocation(READINGS)
  public long read() {
    long sum = 0;
    for (int i = 0; i < READINGS; i++) {
      sum += System.nanoTime();
    }
    return sum;
  }
}
