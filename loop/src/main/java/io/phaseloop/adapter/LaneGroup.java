package io.phaseloop.adapter;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Lane;
import io.phaseloop.internal.util.Roster;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Tasks on a pool lane that are cancelled together. The root group is a scheduler, whose tasks run
 * side by side. Each of its workers runs its tasks in order, one at a time, and holds a thread only
 * while it has some. Thread-safe.
 */
public final class LaneGroup {
  /** After this many tasks in a row, a worker goes to the back of the lane's queue. */
  private static final int TASKS_PER_TURN = 32;

  final FailureRule onFailure;
  private final Lane lane;
  private final LaneGroup root;

  // Guarded by the root's lock. The root also lists its workers' tasks.
  private final Roster<LaneTask> tasks = new Roster<>();
  private @Nullable CompletableFuture<@Nullable Void> drained;
  private volatile boolean closed;

  // A worker's, guarded by the queue's own lock.
  private final ArrayDeque<LaneTask> due = new ArrayDeque<>(2);
  private boolean hasTurn;

  public LaneGroup(Lane lane, FailureRule onFailure) {
    this.onFailure = onFailure;
    this.lane = requireNonNull(lane, "lane must not be null");
    this.root = this;
  }

  private LaneGroup(LaneGroup root) {
    this.onFailure = root.onFailure;
    this.lane = root.lane;
    this.root = root;
  }

  public LaneGroup newWorker() {
    return new LaneGroup(root);
  }

  /**
   * Accepts a task, or returns false if the group is disposed.
   *
   * @throws RejectedExecutionException if the lane is full
   */
  public boolean submit(LaneTask task, long delayNanos) {
    synchronized (root) {
      if (isDisposed()) {
        return false;
      }
      task.inGroup = tasks.add(task);
      task.inRoot = root == this ? null : root.tasks.add(task);
    }
    try {
      task.start(delayNanos);
    } catch (RejectedExecutionException full) {
      task.dispose();
      throw full;
    }
    return true;
  }

  /** Takes no more tasks, and disposes those that it has. */
  public void dispose() {
    List<LaneTask> left = close();
    // Interrupts come last, or the thread that one frees could start a task not yet cancelled.
    left.forEach(task -> task.cancel(false));
    left.forEach(LaneTask::dispose);
  }

  /** Takes no more tasks, ends the periodic ones, and completes when the others have run. */
  public CompletableFuture<@Nullable Void> drain() {
    CompletableFuture<@Nullable Void> done;
    synchronized (root) {
      done = drained == null ? new CompletableFuture<>() : drained;
      drained = done;
    }
    List<LaneTask> left = close();
    if (left.isEmpty()) {
      done.complete(null);
    }
    left.stream().filter(task -> task.periodNanos != TimedTask.ONCE).forEach(t -> t.cancel(false));
    return done.copy();
  }

  public boolean isDisposed() {
    return closed || root.closed;
  }

  @Override
  public String toString() {
    return lane.toString();
  }

  private List<LaneTask> close() {
    synchronized (root) {
      closed = true;
      return List.copyOf(tasks.snapshot());
    }
  }

  void forget(LaneTask task) {
    CompletableFuture<@Nullable Void> done;
    synchronized (root) {
      if (task.inGroup != null) {
        task.inGroup.remove();
        task.inGroup = null;
      }
      if (task.inRoot != null) {
        task.inRoot.remove();
        task.inRoot = null;
      }
      done = root.closed && root.tasks.isEmpty() ? root.drained : null;
    }
    if (done != null) {
      done.complete(null);
    }
  }

  void dispatch(LaneTask task) {
    if (root == this) {
      lane.execute(task::run);
      return;
    }
    synchronized (due) {
      if (!hasTurn) {
        lane.execute(this::takeTurn);
        hasTurn = true;
      }
      due.add(task);
    }
  }

  private void takeTurn() {
    for (int count = 1; ; count++) {
      LaneTask task;
      synchronized (due) {
        if (count % TASKS_PER_TURN == 0 && !due.isEmpty() && requeue()) {
          return;
        }
        task = due.poll();
        if (task == null) {
          hasTurn = false;
          return;
        }
      }
      task.run();
    }
  }

  /** In a full lane the worker keeps its thread, since its tasks were accepted. */
  private boolean requeue() {
    try {
      lane.execute(this::takeTurn);
      return true;
    } catch (RejectedExecutionException full) {
      return false;
    }
  }
}
