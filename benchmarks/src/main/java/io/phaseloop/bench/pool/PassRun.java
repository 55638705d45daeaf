package io.phaseloop.bench.pool;

import io.phaseloop.bench.pool.Passes.Pass;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/**
 * A child JVM that times passes through a file as {@code harness.js} does, and prints nanoseconds
 * per pass. It warms up on a shorter file, since JMH's least, a pass for each iteration, is too
 * long for a large one.
 */
final class PassRun {
  private PassRun() {}

  /**
   * Arguments: the engine, the milliseconds of warm-up and of measurement, the work, and then the
   * file to warm up on and the one to measure, each followed by its right result.
   */
  public static void main(String[] arguments) throws Exception {
    Pass pass = Passes.of(arguments[3], arguments[0]);
    time(pass, arguments[1], Path.of(arguments[4]), arguments[5]);
    System.out.println(time(pass, arguments[2], Path.of(arguments[6]), arguments[7]));
    System.exit(0);
  }

  private static double time(Pass pass, String millis, Path file, String expected)
      throws Exception {
    long leastNanos = TimeUnit.MILLISECONDS.toNanos(Long.parseLong(millis));
    long startNanos = System.nanoTime();
    int passes = 0;
    do {
      Inputs.check(pass.over(file), Long.parseLong(expected));
      passes++;
    } while (System.nanoTime() - startNanos < leastNanos);
    return (double) (System.nanoTime() - startNanos) / passes;
  }
}
