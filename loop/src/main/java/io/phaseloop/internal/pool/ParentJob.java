package io.phaseloop.internal.pool;

import io.phaseloop.internal.util.Scope;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Identifies a running job that has submitted others, its children. If it waits for a child that is
 * queued behind it, {@link DeadlockWatch} gives the child a thread. Immutable.
 */
public final class ParentJob {
  private final PoolThread poolThread;
  private final long step;

  private ParentJob(PoolThread poolThread) {
    this.poolThread = poolThread;
    this.step = poolThread.step();
  }

  /** The job that this thread is running, or that asked a loop for the current callback. */
  static @Nullable ParentJob current() {
    return Thread.currentThread() instanceof PoolThread poolThread
        ? new ParentJob(poolThread)
        : (ParentJob) Scope.valueOf(ParentJob.class);
  }

  /** Hands work to a loop. Inside a job, every job that comes of that work is its child. */
  public static <T> T handOn(Supplier<T> handOver) {
    if (!(Thread.currentThread() instanceof PoolThread poolThread)) {
      return handOver.get();
    }
    Scope outer = Scope.enter(Scope.with(ParentJob.class, new ParentJob(poolThread)));
    try {
      return handOver.get();
    } finally {
      Scope.enter(outer);
    }
  }

  boolean isRunningIn(LaneThreads laneThreads) {
    return poolThread.laneThreads == laneThreads && poolThread.step() == step;
  }
}
