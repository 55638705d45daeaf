package io.phaseloop.internal.support;

import io.phaseloop.internal.watch.CallbackNames;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Learns which of the user's functions make a task long, so that shared loops can leave those to
 * spare ones. A function counts as long after a few long runs, and each short run on a spare loop
 * lowers that count, so one that was blamed for a collection pause soon comes back. Thread-safe.
 */
final class LongTasks {
  private static final long LONG_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final int RUNS_TO_PROVE = 3;
  private static final int MOST_RUNS = 8;
  private static final int MOST_FUNCTIONS = 1024;

  /** Where those tasks run. Each loop starts with its first. */
  final OwnLoops spare;

  private final Map<String, Integer> longRuns = new ConcurrentHashMap<>();

  /** Until this is set, no task's function is looked for. */
  private volatile boolean anyProved;

  LongTasks(OwnLoops spare) {
    this.spare = spare;
  }

  boolean hasProvedLong(@Nullable Runnable body) {
    String function = anyProved && body != null ? CallbackNames.ofUser(body) : null;
    return function != null && longRuns.getOrDefault(function, 0) >= RUNS_TO_PROVE;
  }

  /** Runs a task's body on the calling loop, and learns from its time. */
  void run(Runnable body) {
    long startNanos = System.nanoTime();
    body.run();
    boolean wasLong = System.nanoTime() - startNanos >= LONG_NANOS;
    String function =
        wasLong || (anyProved && spare.isCurrent()) ? CallbackNames.ofUser(body) : null;
    if (function == null) {
      return;
    }
    if (!wasLong) {
      longRuns.computeIfPresent(function, (name, runs) -> runs == 1 ? null : runs - 1);
    } else if (longRuns.size() < MOST_FUNCTIONS
        && longRuns.merge(function, 1, (runs, one) -> Math.min(runs + 1, MOST_RUNS))
            >= RUNS_TO_PROVE) {
      anyProved = true;
    }
  }
}
