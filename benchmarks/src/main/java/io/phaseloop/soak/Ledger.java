package io.phaseloop.soak;

import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Knows which operations are open, how the others ended, and what went wrong. For any thread. */
final class Ledger {
  private static final Duration HANG = Duration.ofSeconds(60);
  private static final int FAULTS_SHOWN = 10;

  private record Tally(LongAdder completed, LongAdder cut) {}

  private final Set<Operation> open = ConcurrentHashMap.newKeySet();
  private final Map<String, Tally> tallies = new ConcurrentSkipListMap<>();
  private final AtomicInteger faults = new AtomicInteger();

  Operation begin(String kind, long seed) {
    Operation operation = new Operation(this, kind, seed);
    open.add(operation);
    return operation;
  }

  void end(Operation operation, boolean completed) {
    if (!open.remove(operation)) {
      fault(operation + " ended twice", new AssertionError());
      return;
    }
    Tally tally =
        tallies.computeIfAbsent(operation.kind, k -> new Tally(new LongAdder(), new LongAdder()));
    (completed ? tally.completed : tally.cut).increment();
  }

  boolean isOpen(Operation operation) {
    return open.contains(operation);
  }

  void fault(String what, @Nullable Throwable cause) {
    if (faults.incrementAndGet() <= FAULTS_SHOWN) {
      System.out.println("FAULT: " + what);
      if (cause != null) {
        cause.printStackTrace(System.out);
      }
    }
  }

  int faults() {
    return faults.get();
  }

  /** Waits until no more than this many are open. If that takes a minute, they hang. */
  void awaitAtMost(int count) throws InterruptedException {
    long startNanos = System.nanoTime();
    while (open.size() > count) {
      if (System.nanoTime() - startNanos > HANG.toNanos()) {
        open.forEach(operation -> fault(operation + " hangs", null));
        return;
      }
      Thread.sleep(5);
    }
  }

  void print() {
    System.out.printf("%n%-26s %12s %12s%n", "Operation", "completed", "cut short");
    tallies.forEach(
        (kind, tally) ->
            System.out.printf(
                Locale.ROOT, "%-26s %,12d %,12d%n", kind, tally.completed.sum(), tally.cut.sum()));
  }
}
