package io.phaseloop.internal.pool;

import io.phaseloop.internal.engine.Completion;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Work for a {@link LaneThreads}. A queued job is claimed once: by the thread that will run it, or
 * by whoever withdraws it. It is its own completion, so that a round trip needs no second object.
 */
public abstract class Job extends Completion {
  private static final AtomicIntegerFieldUpdater<Job> CLAIMED =
      AtomicIntegerFieldUpdater.newUpdater(Job.class, "claimed");

  private volatile int claimed;

  // Written before the job is queued.
  long queuedAtNanos;
  @Nullable ParentJob parent;
  @Nullable Affinity affinity;

  protected Job() {}

  /** Does the work, on a pool thread. What it throws goes to that thread's handler. */
  protected abstract void work();

  /**
   * Reports the outcome, on the same thread. By now the thread counts as free, so a job submitted
   * in answer does not start another.
   *
   * @param backlog tells how many jobs are queued in the lane
   */
  protected abstract void handBack(IntSupplier backlog);

  /** How many outcomes wait for whoever takes this job's. */
  protected int outcomesWaiting() {
    return 0;
  }

  /** When it was submitted, by {@link System#nanoTime()}. */
  public final long queuedAtNanos() {
    return queuedAtNanos;
  }

  final boolean claim() {
    return CLAIMED.compareAndSet(this, 0, 1);
  }

  final boolean isClaimed() {
    return claimed != 0;
  }
}
