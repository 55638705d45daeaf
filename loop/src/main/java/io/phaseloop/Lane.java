package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.pool.DetachedJob;
import io.phaseloop.internal.pool.LaneThreads;
import io.phaseloop.internal.stepping.VirtualTime;
import io.phaseloop.internal.util.JvmHold;
import io.phaseloop.internal.util.Scope;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * One of a {@link WorkerPool}'s queues, with threads of its own. Jobs begin in the order they were
 * submitted, and several may run at once.
 *
 * <p>The methods that return a promise must be called on a loop. The job keeps that loop alive, and
 * the promise settles in its poll phase. Any thread may call the other methods.
 */
public final class Lane implements Executor {
  private final LaneThreads laneThreads;

  Lane(LaneThreads laneThreads) {
    this.laneThreads = laneThreads;
    laneThreads.setFront(this);
  }

  /**
   * Runs a job on one of the lane's threads. The promise has what it returns or throws, or a {@link
   * RejectedExecutionException} if the lane's queue is full.
   */
  public <T extends @Nullable Object> Promise<T> submit(ThrowingSupplier<? extends T> job) {
    return PoolJob.start(laneThreads, job, null);
  }

  /**
   * Like {@link #submit(ThrowingSupplier)}, and if the signal aborts before the job begins, the job
   * never runs and the promise is rejected with the reason. A job that has begun is not
   * interrupted, and its outcome is kept; it can stop itself with {@link
   * AbortSignal#throwIfAborted()}.
   */
  public <T extends @Nullable Object> Promise<T> submit(
      ThrowingSupplier<? extends T> job, AbortSignal signal) {
    return PoolJob.start(laneThreads, job, requireNonNull(signal, "signal must not be null"));
  }

  /** {@link #submit(ThrowingSupplier)} for a job with no result. */
  public Promise<Void> run(ThrowingRunnable job) {
    return submit(withoutResult(job));
  }

  /** {@link #submit(ThrowingSupplier, AbortSignal)} for a job with no result. */
  public Promise<Void> run(ThrowingRunnable job, AbortSignal signal) {
    return submit(withoutResult(job), signal);
  }

  /**
   * Runs a task on one of the lane's threads. It keeps neither a loop nor the JVM alive, and what
   * it throws goes to the thread's uncaught exception handler.
   *
   * @throws RejectedExecutionException if the lane's queue is full
   */
  @Override
  public void execute(Runnable task) {
    Runnable scoped = Scope.bind(requireNonNull(task, "task must not be null"));
    VirtualTime time = VirtualTime.current();
    if (time == null) {
      laneThreads.submit(new DetachedJob(scoped));
    } else {
      time.send(scoped, job -> laneThreads.submit(new DetachedJob(job)));
    }
  }

  /** {@code files}, {@code cpu}, {@code lookups} or {@code blocking}. */
  public String name() {
    return laneThreads.name();
  }

  /** How many jobs may run at once. */
  public int maxThreads() {
    return laneThreads.maxThreads();
  }

  /** How many jobs may wait before the lane refuses more. */
  public int queueLimit() {
    return laneThreads.queueLimit();
  }

  /** The lane's figures now. While it works, they may be a few jobs apart from each other. */
  public Stats stats() {
    LaneThreads.Counts counts = laneThreads.counts();
    return new Stats(
        counts.threads(),
        counts.busy(),
        counts.queued(),
        counts.begun(),
        Duration.ofNanos(counts.totalWaitNanos()),
        Duration.ofNanos(counts.oldestWaitNanos()));
  }

  @Override
  public String toString() {
    return "Lane[" + name() + "]";
  }

  /** Keeps the JVM alive for the jobs that the lane has now. */
  void holdJvm() {
    JvmHold.until(name(), laneThreads.presentJobsDone());
  }

  /**
   * A lane's figures.
   *
   * @param threads how many threads it has, busy or idle
   * @param busyThreads how many of them are running a job
   * @param queueLength how many jobs are waiting for a thread
   * @param jobsBegun how many jobs have ever begun
   * @param totalWait how long those jobs waited for a thread, added up
   * @param currentWait how long the oldest job in the queue has been waiting; zero with none
   */
  public record Stats(
      int threads,
      int busyThreads,
      int queueLength,
      long jobsBegun,
      Duration totalWait,
      Duration currentWait) {}

  @SuppressWarnings("NullAway") // It does not see that the type argument allows null.
  private static ThrowingSupplier<@Nullable Void> withoutResult(ThrowingRunnable job) {
    requireNonNull(job, "job must not be null");
    return () -> {
      job.run();
      return null;
    };
  }
}
