package io.phaseloop.bench;

import java.util.function.BiPredicate;
import java.util.regex.Pattern;

/**
 * How long to measure, and what.
 *
 * @param quick whether work of a fixed size is cut short, for a rough look
 * @param rounds how often each contender runs, in a fresh process, taking turns with the others
 * @param iterationMillis the length of each of a run's warm-up and measured iterations
 * @param serverWarmUpSeconds how long a server is under load before it is measured
 * @param host what the measured processes get of the machine
 * @param rows selects rows by the name of their table and their own
 * @param peers selects peers by name
 */
public record Settings(
    boolean quick,
    int rounds,
    int iterationMillis,
    int serverWarmUpSeconds,
    Host host,
    BiPredicate<String, String> rows,
    Pattern peers) {
  public static final int USUAL_ROUNDS = 3;
  public static final int WARM_UP_ITERATIONS = 5;
  public static final int MEASURED_ITERATIONS = 3;

  public boolean selects(String suite, String row) {
    return rows.test(suite, row);
  }

  /** The same lengths of time, for another selection. */
  public Settings narrowed(Host host, BiPredicate<String, String> rows, String peers) {
    return new Settings(
        quick, rounds, iterationMillis, serverWarmUpSeconds, host, rows, Pattern.compile(peers));
  }
}
