package io.phaseloop.internal.support;

import io.phaseloop.internal.watch.CallbackNames;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Learns which of the user's functions make a task long, so that shared loops can leave those to
 * spare ones. Thread-safe.
 *
 * <p>A few long runs prove a function long. From then on it has an account: a long run adds its
 * time, which the I/O loops were spared, and a short one takes off the price of the hand-off. The
 * function returns to the shared loops when the account is empty. So one that is long only now and
 * then stays away, and one that collection pauses made look long soon comes back.
 */
final class LongTasks {
  private static final long LONG_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long HAND_OFF_NANOS = TimeUnit.MICROSECONDS.toNanos(20);
  private static final long MOST_SAVED_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
  private static final int RUNS_TO_PROVE = 3;
  private static final int MOST_FUNCTIONS = 1024;

  /** Where those tasks run. Each loop starts with its first. */
  final OwnLoops spare;

  private final Map<Object, Account> accounts = new ConcurrentHashMap<>();

  /** Whether any function has proved long. Until then, short tasks skip the look-up of theirs. */
  private volatile boolean anyProved;

  private record Account(int longRuns, long savedNanos) {
    boolean isProved() {
      return longRuns == RUNS_TO_PROVE;
    }

    Account plus(Account other) {
      return new Account(
          Math.min(longRuns + other.longRuns, RUNS_TO_PROVE),
          Math.min(savedNanos + other.savedNanos, MOST_SAVED_NANOS));
    }

    @Nullable Account afterShortRun() {
      return savedNanos > HAND_OFF_NANOS
          ? new Account(longRuns, savedNanos - HAND_OFF_NANOS)
          : null;
    }
  }

  LongTasks(OwnLoops spare) {
    this.spare = spare;
  }

  boolean hasProvedLong(@Nullable Runnable body) {
    Object function = anyProved && body != null ? CallbackNames.functionOf(body) : null;
    Account account = function == null ? null : accounts.get(function);
    return account != null && account.isProved();
  }

  /** Runs a task's body on the calling loop, and learns from its time. */
  void run(Runnable body) {
    long startNanos = System.nanoTime();
    body.run();
    long nanos = System.nanoTime() - startNanos;
    boolean wasLong = nanos >= LONG_NANOS;
    Object function =
        wasLong || (anyProved && spare.isCurrent()) ? CallbackNames.functionOf(body) : null;
    if (function == null) {
      return;
    }
    if (!wasLong) {
      accounts.computeIfPresent(function, (key, account) -> account.afterShortRun());
    } else if ((accounts.size() < MOST_FUNCTIONS || accounts.containsKey(function))
        && accounts.merge(function, new Account(1, nanos), Account::plus).isProved()) {
      anyProved = true;
    }
  }
}
