package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.Ring;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * The queue behind {@code execute}: one FIFO, whoever submits. It is stored as two, so that the
 * loop's own submissions need no atomic operation. Everything in the local part is older than
 * everything in the inbox, because the loop uses the local part only while the inbox is empty.
 *
 * <p>Any thread may call {@link #offerFromOutside}; the rest belongs to the loop's thread.
 */
final class Tasks {
  /**
   * How long one poll phase runs tasks. Longer delays I/O and timers under a flood; shorter spends
   * more of that flood on polling.
   */
  private static final long BUDGET_NANOS = 250_000;

  /** The most tasks between two readings of the clock. */
  private static final int LONGEST_STRIDE = 64;

  /** The budget on virtual time, where the order must not depend on the machine's speed. */
  private static final int BUDGET_TASKS = 10_000;

  private final Ring<Object> local = new Ring<>();
  private final Headway headway = new Headway();
  private final Inbox<Object> inbox;
  private final Doorbell doorbell;
  private final Drain drain;
  private final Faults faults;
  private boolean inboxCollected;
  private boolean refusing;
  private boolean counts;

  Tasks(Gate gate, Doorbell doorbell, Drain drain, Faults faults) {
    this.inbox = new Inbox<>(gate);
    this.doorbell = doorbell;
    this.drain = drain;
    this.faults = faults;
  }

  boolean offerFromOutside(Runnable task) {
    if (!inbox.offer(task)) {
      return false;
    }
    doorbell.ring();
    return true;
  }

  boolean offerFromLoop(Runnable task) {
    if (refusing) {
      return false;
    }
    if (inbox.isEmpty()) {
      local.add(task);
    } else if (!inbox.offer(task)) {
      collectInbox(); // The gate is shut, and what came before it goes first.
      local.add(task);
    }
    return true;
  }

  boolean isEmpty() {
    return local.isEmpty() && (inboxCollected || inbox.isEmpty());
  }

  /** A cheap look for spinning, which may miss a task that is just being queued. */
  boolean hasArrived() {
    return !inboxCollected && inbox.peek() != null;
  }

  int size() {
    return local.size() + (inboxCollected ? 0 : inbox.size());
  }

  /** {@link #size()} for any thread. */
  int estimatedSize() {
    return local.estimatedSize() + inbox.size();
  }

  /** Runs tasks, also those queued meanwhile, until none is left or the budget is spent. */
  void runWithinBudget() {
    if (isReady()) {
      runReady();
    }
  }

  private boolean isReady() {
    return !local.isEmpty() || hasArrived();
  }

  /** Apart, so that the JIT can fold a poll with no task into the iteration. */
  private void runReady() {
    // The commonest case, a lone task, reads no clock.
    if (runUpTo(1) == 0 || !isReady()) {
      return;
    }
    if (counts) {
      runUpTo(BUDGET_TASKS - 1);
      return;
    }
    long startNanos = System.nanoTime();
    for (int stride = 1;
        runUpTo(stride) == stride || (!inboxCollected && headway.regain(inbox)); ) {
      if (System.nanoTime() - startNanos >= BUDGET_NANOS) {
        return;
      }
      stride = Math.min(2 * stride, LONGEST_STRIDE);
    }
  }

  void budgetByCount() {
    counts = true;
  }

  /** Runs the tasks queued by now, and returns whether there were any. */
  boolean runQueued() {
    return runUpTo(size()) > 0;
  }

  /** Takes over what other threads queued before the gate shut. */
  void collectInbox() {
    inboxCollected = true;
    inbox.collect(local::add);
  }

  /** See {@link Inbox#seal}. */
  void sealInbox() {
    inboxCollected = true;
    inbox.seal();
  }

  /** Refuses the loop's own submissions too. */
  void refuse() {
    refusing = true;
  }

  void abandonQueued() {
    for (int left = size(); left > 0; left--) {
      Object task = next(local);
      if (task instanceof LoopTask known) {
        try {
          known.abandon();
        } catch (Throwable error) {
          faults.uncaught(error); // From a subscriber or a publisher that was told of the end.
        }
      } else if (task instanceof Future<?> submitted) {
        submitted.cancel(false);
      }
    }
  }

  private int runUpTo(int limit) {
    // In locals, because the compiler would read the fields again after each volatile access.
    Ring<Object> own = local;
    Drain after = drain;
    if (after.probes != null) {
      return runProbed(limit);
    }
    int ran = 0;
    for (Object task; ran < limit && (task = next(own)) != null; ) {
      try {
        // A class check first: before JDK 23, casting to one interface here and to another
        // (Disposable) on the producer's thread makes both write to the same class metadata.
        if (task instanceof LoopTask known) {
          known.run();
        } else {
          ((Runnable) task).run();
        }
      } catch (Throwable error) {
        faults.uncaught(error);
      }
      ran++;
      if (after.run() && after.probes != null) {
        return ran + runProbed(limit - ran);
      }
    }
    return ran;
  }

  /** Apart, because a test for probes before each task shows in a task's few nanoseconds. */
  private int runProbed(int limit) {
    int ran = 0;
    for (Object task; ran < limit && (task = next(local)) != null; ran++) {
      drain.call(Probe.Kind.TASK, task instanceof LoopTask known ? known : (Runnable) task);
    }
    return ran;
  }

  private @Nullable Object next(Ring<Object> own) {
    Object task = own.poll();
    return task != null || inboxCollected ? task : inbox.poll();
  }
}
