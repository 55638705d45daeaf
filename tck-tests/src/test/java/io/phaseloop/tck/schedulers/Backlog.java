package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import reactor.core.Disposable;

/**
 * Queues tasks and timers for one thread while it is busy. They must run in the order in which they
 * fell due. The clock is read before and after each is scheduled, and only entries that were surely
 * due at different times are compared, so a stall of the machine cannot fail the check.
 *
 * @param inside whether the task that keeps the thread busy queues them, or another thread
 */
record Backlog(StockGroup group, Via via, boolean inside, List<Item> items) implements Step {
  /** How far apart a timer and another entry must be for their order to count. */
  private static final long RESOLUTION_NANOS = MILLISECONDS.toNanos(1);

  private static final int TICKS = 3;

  enum Kind {
    /** That many immediate tasks. */
    TASKS,
    /** A timer of that many milliseconds. */
    TIMER,
    /** A periodic task of that many milliseconds, whose first ticks are checked. */
    INTERVAL,
    /** A task and a timer that are cancelled at once. */
    CANCELLED,
    /** Lets all that is queued so far fall due. */
    PAUSE
  }

  record Item(Kind kind, int amount) {
    @Override
    public String toString() {
      return kind == Kind.PAUSE ? "PAUSE" : kind + " " + amount;
    }
  }

  @Override
  public void perform(ProgramRun run) {
    Queued queued = new Queued(run, this);
    Hold.Holders holders = group.grows() ? null : run.state(group).holders;
    if (inside) {
      Waits.valueOf(CompletableFuture.runAsync(queued::fill, queued.tasks::now));
    } else {
      CountDownLatch gate = holders == null ? run.gate() : holders.gate;
      queued.tasks.now(() -> awaitOrInterrupt(gate));
      queued.fill();
      if (holders == null) {
        gate.countDown();
      }
    }
    if (holders == null) {
      queued.check();
    } else {
      run.state(group).backlogs.add(queued);
    }
  }

  private static void awaitOrInterrupt(CountDownLatch gate) {
    try {
      gate.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** A task, a timer or a tick, which fell due between the two times. */
  private static final class Entry {
    final String name;
    final boolean timed;
    final long earliestNanos;
    long latestNanos;

    Entry(String name, boolean timed, long earliestNanos) {
      this.name = name;
      this.timed = timed;
      this.earliestNanos = earliestNanos;
    }

    boolean wasDueBefore(Entry other) {
      return other.earliestNanos - latestNanos > (timed || other.timed ? RESOLUTION_NANOS : 0);
    }
  }

  /** A backlog that has been queued. */
  static final class Queued {
    private final ProgramRun run;
    private final Backlog backlog;
    private final Tasks tasks;
    private final List<Entry> expected = new ArrayList<>();
    private final List<Disposable> intervals = new ArrayList<>();
    private final Queue<Entry> ran = new ConcurrentLinkedQueue<>();
    private final Semaphore runs = new Semaphore(0);
    private volatile boolean cancelledRan;

    private Queued(ProgramRun run, Backlog backlog) {
      this.run = run;
      this.backlog = backlog;
      tasks = run.open(backlog.group, backlog.via);
    }

    private void fill() {
      for (int index = 0; index < backlog.items.size(); index++) {
        Item item = backlog.items.get(index);
        String name = "item " + index + " (" + item + ")";
        switch (item.kind) {
          case TASKS -> {
            for (int i = 0; i < item.amount; i++) {
              add("task " + i + " of " + name, 0, 1);
            }
          }
          case TIMER -> add(name, item.amount, 1);
          case INTERVAL -> intervals.add(run.keep(backlog.group, add(name, item.amount, TICKS)));
          case CANCELLED -> {
            tasks.now(() -> cancelledRan = true).dispose();
            tasks.after(() -> cancelledRan = true, item.amount, MILLISECONDS).dispose();
          }
          case PAUSE -> untilAllAreDue();
        }
      }
    }

    private Disposable add(String name, long millis, int ticks) {
      long nanos = MILLISECONDS.toNanos(millis);
      long beforeNanos = System.nanoTime();
      List<Entry> entries = new ArrayList<>();
      for (int tick = 1; tick <= ticks; tick++) {
        String full = ticks == 1 ? name : "tick " + tick + " of " + name;
        entries.add(new Entry(full, millis > 0, beforeNanos + tick * nanos));
      }
      Iterator<Entry> next = entries.iterator();
      Runnable record =
          run.watched(
              backlog.group,
              () -> {
                ran.add(next.next());
                runs.release();
              });
      Runnable task =
          () -> {
            if (next.hasNext()) {
              record.run();
            }
          };
      Disposable handle;
      if (ticks > 1) {
        handle = tasks.every(task, millis, millis, MILLISECONDS);
      } else {
        handle = millis > 0 ? tasks.after(task, millis, MILLISECONDS) : tasks.now(task);
      }
      long tookNanos = System.nanoTime() - beforeNanos;
      entries.forEach(entry -> entry.latestNanos = entry.earliestNanos + tookNanos);
      expected.addAll(entries);
      return handle;
    }

    private void untilAllAreDue() {
      for (Entry entry : expected) {
        Waits.until(
            "time until a deadline passes",
            () -> System.nanoTime() - entry.latestNanos > 2 * RESOLUTION_NANOS);
      }
    }

    int ran() {
      return ran.size();
    }

    void check() {
      ProgramRun.await("the backlog on " + backlog.group + " runs", runs, expected.size());
      intervals.forEach(Disposable::dispose);
      if (backlog.via == Via.WORKER) {
        tasks.dispose();
      }
      assertThat(cancelledRan).as("a cancelled task ran").isFalse();
      List<Entry> order = List.copyOf(ran);
      assertThat(order).as("what ran").hasSameSizeAs(expected);
      for (int i = 0; i < order.size(); i++) {
        Entry first = order.get(i);
        for (Entry later : order.subList(i + 1, order.size())) {
          if (later.wasDueBefore(first)) {
            throw new AssertionError(
                "%s ran ahead of %s, which was due earlier, in %s"
                    .formatted(first.name, later.name, backlog));
          }
        }
      }
    }
  }
}
