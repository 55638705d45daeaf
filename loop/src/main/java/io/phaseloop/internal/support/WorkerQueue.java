package io.phaseloop.internal.support;

import io.phaseloop.internal.pool.Job;
import io.phaseloop.internal.util.Throwables;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.TreeSet;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one worker on a lane. They run one at a time and, as on a stock worker, in the order
 * of their times: a delayed task goes behind those queued before its deadline, and ahead of later
 * ones. The worker takes turns in the lane while a task is due. Thread-safe.
 */
final class WorkerQueue {
  /** After this many tasks in a row, a worker goes to the back of the lane's queue. */
  private static final int TASKS_PER_TURN = 32;

  private static final Comparator<LaneTask> BY_TIME =
      Comparator.<LaneTask>comparingLong(task -> task.dueNanos)
          .thenComparingLong(task -> task.sequence);

  private final LaneGroup worker;
  private final Runnable turn = this::takeTurn;

  // Guarded by the lock.
  private final ArrayDeque<LaneTask> immediate = new ArrayDeque<>(2);
  private final TreeSet<LaneTask> delayed = new TreeSet<>(BY_TIME);
  private long lastSequence;
  private int cancelsSinceSweep;
  private boolean hasTurn;
  private @Nullable Job queuedTurn;

  WorkerQueue(LaneGroup worker) {
    this.worker = worker;
  }

  /** Throws {@link RejectedExecutionException} if the lane is full. */
  synchronized void add(LaneTask task) {
    wake();
    task.dueNanos = task.nowNanos();
    task.sequence = ++lastSequence;
    immediate.add(task);
  }

  /** The caller must call {@link #wake()} when the task is due. */
  synchronized void addAt(LaneTask task, long dueNanos) {
    delayed.remove(task); // It is there if an earlier try ran out of memory later on.
    task.dueNanos = dueNanos;
    task.sequence = ++lastSequence;
    if (!task.isDisposed()) {
      delayed.add(task);
    }
  }

  /** Throws {@link RejectedExecutionException} if the lane is full. */
  synchronized void wake() {
    if (!hasTurn) {
      queuedTurn = worker.execute(turn);
      hasTurn = true;
    }
  }

  /**
   * Drops a cancelled task. The queue is swept once cancels reach half its size, so the cost per
   * cancel is constant.
   */
  synchronized void remove(LaneTask task) {
    if (!delayed.remove(task) && 2 * ++cancelsSinceSweep > immediate.size()) {
      cancelsSinceSweep = 0;
      immediate.removeIf(LaneTask::isDisposed);
    }
  }

  /** The job that was last queued for a turn, which a disposed worker no longer needs. */
  synchronized @Nullable Job queuedTurn() {
    return queuedTurn;
  }

  private void takeTurn() {
    for (int count = 1; ; count++) {
      LaneTask task;
      synchronized (this) {
        if (count % TASKS_PER_TURN == 0 && requeue()) {
          return;
        }
        task = takeDue();
        if (task == null) {
          hasTurn = false;
          return;
        }
      }
      try {
        task.run();
      } catch (Throwable error) {
        // Do not throw: no other thread would run the rest of this worker's tasks.
        Throwables.reportUncaught(error);
      }
    }
  }

  private @Nullable LaneTask takeDue() {
    LaneTask head = immediate.peek();
    LaneTask timer = delayed.isEmpty() ? null : delayed.first();
    if (timer == null || timer.dueNanos > (head == null ? timer.nowNanos() : head.dueNanos)) {
      return immediate.poll();
    }
    delayed.remove(timer); // Unlike pollFirst, this needs no memory.
    return timer;
  }

  /** In a full lane the worker keeps its thread, since its tasks were accepted. */
  private boolean requeue() {
    try {
      queuedTurn = worker.execute(turn);
      return true;
    } catch (RejectedExecutionException | OutOfMemoryError full) {
      return false;
    }
  }
}
