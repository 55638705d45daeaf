package io.phaseloop.bench.pool;

import io.phaseloop.bench.pool.Passes.Pass;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/**
 * A child JVM that times passes through a file as {@code harness.js} does, and prints nanoseconds
 * per pass. It warms up on a shorter file, since JMH's least, a pass for each iteration, is too
 * long for a large one. The warm-up is repeated while the JIT compiler still takes up a core.
 */
final class PassRun {
  /** A pass through a small file runs most of its code once, so compiling it all takes long. */
  private static final int MOST_WARM_UPS = 8;

  /** The share of the time that the JIT compiler may take in a warm-up that counts as the last. */
  private static final double QUIET_COMPILER = 0.05;

  private PassRun() {}

  /**
   * Arguments: the engine, the milliseconds of warm-up and of measurement, the work, and then the
   * file to warm up on and the one to measure, each followed by its right result.
   */
  public static void main(String[] arguments) throws Exception {
    Pass pass = Passes.of(arguments[3], arguments[0]);
    warmUp(pass, arguments[1], Path.of(arguments[4]), arguments[5]);
    System.out.println(time(pass, arguments[2], Path.of(arguments[6]), arguments[7]));
    System.exit(0);
  }

  private static void warmUp(Pass pass, String millis, Path file, String expected)
      throws Exception {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    for (int round = 0; round < MOST_WARM_UPS; round++) {
      long beforeMillis = compiler.getTotalCompilationTime();
      time(pass, millis, file, expected);
      long compilingMillis = compiler.getTotalCompilationTime() - beforeMillis;
      if (compilingMillis <= QUIET_COMPILER * Long.parseLong(millis)) {
        return;
      }
    }
  }

  private static double time(Pass pass, String millis, Path file, String expected)
      throws Exception {
    long leastNanos = TimeUnit.MILLISECONDS.toNanos(Long.parseLong(millis));
    long startNanos = System.nanoTime();
    int[] passes = {0};
    pass.repeat(
        file,
        Long.parseLong(expected),
        () -> {
          boolean goesOn = passes[0] == 0 || System.nanoTime() - startNanos < leastNanos;
          passes[0] += goesOn ? 1 : 0;
          return goesOn;
        });
    return (double) (System.nanoTime() - startNanos) / passes[0];
  }
}
