package io.phaseloop.internal.engine;

import io.phaseloop.internal.handoff.LoopTask;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one loop that another may take while a long task holds it. The loop merges them with
 * its other tasks by age. Thread-safe.
 */
public final class SharedQueue {
  /** Those who may take tasks from the queue. */
  public interface Helpers {
    /** Whether one could take a task now. */
    boolean areAvailable();

    /** Asks a helper to look at the queue soon, if one is available. */
    void recruit();
  }

  private static final int FEWEST_CANCELS_PER_SWEEP = 64;

  /** Tasks' stamps count from here, and are never 0. Loops with siblings use the system's clock. */
  final long originNanos = System.nanoTime() - 1;

  final Helpers helpers;
  private final ConcurrentLinkedQueue<LoopTask> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicInteger cancelsUntilSweep = new AtomicInteger(FEWEST_CANCELS_PER_SWEEP);

  /** How many of the scheduler's loops have a backlog. Their queues share the one counter. */
  private final AtomicInteger backlogs;

  /** Whether this queue's loop is counted there. That loop owns it. */
  private boolean backlog;

  /** The stamp up to which tasks were found waiting behind a long one. Any thread writes it. */
  private volatile long stuckUntilNanos;

  public SharedQueue(Helpers helpers, AtomicInteger backlogs) {
    this.backlogs = backlogs;
    this.helpers = helpers;
  }

  /** Queues a task at this {@link System#nanoTime()}. The caller must then wake the loop. */
  public void add(LoopTask task, long nowNanos) {
    task.deadlineNanos = nowNanos - originNanos;
    tasks.add(task);
  }

  /** Moves the oldest task to the calling loop, and returns false if there is none. */
  public boolean moveOldestTo(Engine helper) {
    helper.tasks().reserve(); // So that a full heap does not lose the task.
    LoopTask task = tasks.poll();
    if (task != null) {
      task.deadlineNanos = 0;
      helper.tasks().addFirst(task);
    }
    return task != null;
  }

  /**
   * Notes that a task was cancelled. The queue is swept once cancels reach half its size, so the
   * cost per cancel is constant.
   */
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
    tasks.removeIf(task -> LoopTask.isObsolete(task));
  }

  public boolean isEmpty() {
    return tasks.isEmpty();
  }

  /** Notes that every task that is queued now has waited behind a long one. */
  void markStuck() {
    stuckUntilNanos = System.nanoTime() - originNanos;
  }

  /** Whether the oldest task is one of those, though the long one may have ended since. */
  public boolean isOldestStuck() {
    LoopTask oldest = tasks.peek();
    return oldest != null && oldest.deadlineNanos <= stuckUntilNanos;
  }

  boolean hasBacklog() {
    return backlog;
  }

  void setBacklog(boolean has) {
    if (backlog != has) {
      backlog = has;
      backlogs.addAndGet(has ? 1 : -1);
    }
  }

  boolean anyLoopHasBacklog() {
    return backlogs.get() > 0;
  }

  @Nullable LoopTask peek() {
    return tasks.peek();
  }

  @Nullable LoopTask poll() {
    return tasks.poll();
  }
}
