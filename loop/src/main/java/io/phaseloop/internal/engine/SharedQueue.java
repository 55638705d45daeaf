package io.phaseloop.internal.engine;

import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Tasks that belong to no loop in particular: whichever of some sibling loops is free first runs
 * the oldest. Thread-safe.
 *
 * <p>The rule: while a task is queued, a sibling is awake and idle, or all of them are busy. A
 * submitter queues its task and then recruits a loop. A loop stops being idle, picks its next task
 * and then recruits another if any are left. One of the two always sees the other.
 */
public final class SharedQueue {
  private static final int FEWEST_CANCELS_PER_SWEEP = 64;

  /** Stamps count from here. Siblings use the system's clock. */
  final long originNanos = System.nanoTime() - 1;

  private final ConcurrentLinkedQueue<LoopTask> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicInteger cancelsUntilSweep = new AtomicInteger(FEWEST_CANCELS_PER_SWEEP);
  private final Runnable recruiter;

  /** The recruiter wakes or starts a sibling, unless one {@link Engine#isLookingForWork()}. */
  public SharedQueue(Runnable recruiter) {
    this.recruiter = recruiter;
  }

  /** Queues a task. The caller must then see to it that a loop is recruited. */
  public void add(LoopTask task) {
    task.deadlineNanos = System.nanoTime() - originNanos;
    tasks.add(task);
  }

  /** Notes that a task was cancelled. Sweeping at half the size keeps the work linear. */
  public void noteCancel() {
    if (!tasks.isEmpty() && cancelsUntilSweep.decrementAndGet() == 0) {
      try {
        sweep();
      } finally {
        cancelsUntilSweep.set(Math.max(tasks.size() / 2, FEWEST_CANCELS_PER_SWEEP));
      }
    }
  }

  public void sweep() {
    tasks.removeIf(task -> task.isObsolete());
  }

  public boolean isEmpty() {
    return tasks.isEmpty();
  }

  @Nullable LoopTask peek() {
    return tasks.peek();
  }

  @Nullable LoopTask poll() {
    return tasks.poll();
  }

  /** Has a sibling take on what is left. If none can be started, this loop will get to it. */
  void share() {
    if (!tasks.isEmpty()) {
      try {
        recruiter.run();
      } catch (OutOfMemoryError noThread) {
        // The caller holds a task that it must not lose.
      }
    }
  }
}
