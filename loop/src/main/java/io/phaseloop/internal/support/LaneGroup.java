package io.phaseloop.internal.support;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Lane;
import io.phaseloop.internal.pool.Affinity;
import io.phaseloop.internal.pool.Job;
import io.phaseloop.internal.stepping.VirtualTime;
import io.phaseloop.internal.util.MemberList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Tasks on a pool lane that are cancelled together. The root group is a scheduler, whose tasks run
 * side by side. Each of its workers runs its tasks in order, one at a time. On a pool's lane a
 * worker holds a thread only while it has tasks; on an {@link ElasticLane} it keeps the thread that
 * ran its first task. Thread-safe.
 */
public final class LaneGroup {
  private static final long CHECK_PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  final FailureRule onFailure;
  private final LaneGroup root;

  // One of the two is set.
  private final @Nullable Lane lane;
  private final @Nullable ElasticLane elastic;

  /** Ties a worker on an elastic lane to its thread. Otherwise null. */
  private final @Nullable Affinity affinity;

  /** Null for the root. */
  final @Nullable WorkerQueue queue;

  // Guarded by the root's lock. The root also lists its workers' tasks.
  private final MemberList<LaneTask> tasks = new MemberList<>();
  private @Nullable CompletableFuture<@Nullable Void> drained;
  private volatile boolean closed;
  private @Nullable BooleanSupplier isOver;
  private boolean checking;

  public LaneGroup(Lane lane, FailureRule onFailure) {
    this(null, requireNonNull(lane, "lane must not be null"), null, onFailure);
  }

  /** The group owns this lane, and closes it at its own end. */
  public LaneGroup(ElasticLane lane, FailureRule onFailure) {
    this(null, null, lane, onFailure);
  }

  private LaneGroup(
      @Nullable LaneGroup root,
      @Nullable Lane lane,
      @Nullable ElasticLane elastic,
      FailureRule onFailure) {
    this.onFailure = onFailure;
    this.root = root == null ? this : root;
    this.lane = lane;
    this.elastic = elastic;
    this.affinity = root == null || elastic == null ? null : new Affinity();
    this.queue = root == null ? null : new WorkerQueue(this);
  }

  public LaneGroup newWorker() {
    return new LaneGroup(root, lane, elastic, onFailure);
  }

  /** This scheduler's group or, if that was disposed, a new one. */
  public LaneGroup restarted() {
    return closed && root == this
        ? new LaneGroup(null, lane, elastic == null ? null : elastic.restarted(), onFailure)
        : this;
  }

  /** How many tasks may run at once. */
  public int capacity() {
    if (root != this) {
      return 1;
    }
    return elastic != null ? elastic.maxThreads() : requireNonNull(lane).maxThreads();
  }

  /** The lane's threads, or a worker's tasks that have not ended. */
  public int load() {
    if (root != this) {
      return tasks.size();
    }
    return elastic != null ? elastic.threads() : requireNonNull(lane).stats().threads();
  }

  /** The clock of the test's loop that the caller works for, if the group follows such clocks. */
  public @Nullable VirtualTime virtualTime() {
    return elastic == null ? VirtualTime.current() : null;
  }

  LaneClock clock() {
    return elastic == null ? LaneClock.SHARED : elastic.clock;
  }

  /** As {@link RestartablePool#retire}, for the root group of an elastic lane. */
  public void retire(BooleanSupplier isOver) {
    requireNonNull(elastic).retire();
    synchronized (this) {
      this.isOver = isOver;
      checkSoon();
    }
  }

  /**
   * While a retired group has tasks, it checks a few times a second whether its library has shut
   * down.
   */
  private void checkSoon() {
    if (isOver != null && !checking && !tasks.isEmpty()) {
      clock().after(CHECK_PERIOD_NANOS, this::check, null);
      checking = true;
    }
  }

  private void check() {
    if (isOver != null && isOver.getAsBoolean()) {
      dispose();
      return;
    }
    synchronized (this) {
      checking = false;
      checkSoon();
    }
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
      if (elastic != null) {
        elastic.checkRoom(root.tasks.size());
      }
      task.inGroup = tasks.add(task);
      task.inRoot = root == this ? null : root.tasks.add(task);
      root.checkSoon();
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
    List<LaneTask> live = root == this ? left : left.stream().filter(t -> !t.isDisposed()).toList();
    left.forEach(task -> task.cancel(false));
    live.forEach(LaneTask::interrupt);
    if (elastic != null && affinity != null) {
      Job turn = requireNonNull(queue).queuedTurn();
      if (turn != null) {
        elastic.withdraw(turn);
      }
      elastic.release(affinity);
    } else if (elastic != null) {
      elastic.close();
    }
  }

  /** Takes no more tasks, ends the periodic ones, and completes when the others have run. */
  public CompletableFuture<@Nullable Void> drain() {
    CompletableFuture<@Nullable Void> done;
    synchronized (root) {
      done = drained == null ? new CompletableFuture<>() : drained;
      drained = done;
    }
    if (elastic != null) {
      var unused = done.thenRun(elastic::close);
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
    return String.valueOf(elastic != null ? elastic : lane);
  }

  private List<LaneTask> close() {
    synchronized (root) {
      closed = true;
      return List.copyOf(tasks.snapshot());
    }
  }

  /** Removes a task that will not run again, and withdraws the job that was last queued for it. */
  void forget(LaneTask task, @Nullable Job unneeded) {
    if (elastic != null && unneeded != null) {
      elastic.withdraw(unneeded);
    }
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

  /** Returns the job if it can be withdrawn. */
  @Nullable Job execute(Runnable task) {
    if (elastic != null) {
      return elastic.execute(task, affinity);
    }
    requireNonNull(lane).execute(task);
    return null;
  }
}
