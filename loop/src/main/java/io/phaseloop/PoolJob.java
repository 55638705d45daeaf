package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.CreationSites;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Jobs;
import io.phaseloop.internal.pool.Job;
import io.phaseloop.internal.pool.LaneThreads;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A job whose outcome settles a promise in the poll phase. It passes from the loop to a pool thread
 * and back through queues, which make each side's writes visible to the other.
 */
final class PoolJob<T extends @Nullable Object> extends Job {
  private final Promise<T> promise;
  private final Jobs jobs;
  private final @Nullable AbortSignal signal;
  private @Nullable ThrowingSupplier<? extends T> function;
  private @Nullable Registration listening;
  private @Nullable T value;
  private @Nullable Throwable error;

  private PoolJob(
      Engine engine, ThrowingSupplier<? extends T> function, @Nullable AbortSignal signal) {
    this.promise = new Promise<>(engine);
    this.jobs = engine.jobs();
    this.function = function;
    this.signal = signal;
  }

  static <T extends @Nullable Object> Promise<T> start(
      LaneThreads laneThreads,
      ThrowingSupplier<? extends T> function,
      @Nullable AbortSignal signal) {
    Engine engine = Engine.require("Lane.submit");
    requireNonNull(function, "job must not be null");
    if (signal != null && signal.isAborted()) {
      return Promise.reject(signal.reason());
    }
    PoolJob<T> job = new PoolJob<T>(engine, Scoped.supplier(function), signal);
    if (signal != null) {
      job.listening = signal.onAbort(reason -> job.abort(laneThreads, reason));
    }
    job.jobs.begin(job);
    CreationSites creationSites = engine.creationSites();
    if (creationSites != null) {
      creationSites.jobBegan(job, "pool job in the " + laneThreads.name() + " lane");
    }
    try {
      laneThreads.submit(job);
    } catch (RejectedExecutionException refusal) {
      job.giveUp(refusal);
    }
    return job.promise;
  }

  private void abort(LaneThreads laneThreads, AbortException reason) {
    if (laneThreads.withdraw(this)) {
      giveUp(reason);
    }
  }

  private void giveUp(Throwable reason) {
    function = null;
    error = reason;
    jobs.finish(this);
  }

  @Override
  protected void work() {
    try {
      if (signal != null) {
        signal.throwIfAborted(); // Another thread aborted, and the loop has not heard yet.
      }
      value = requireNonNull(function).get();
    } catch (Throwable thrown) {
      error = thrown;
    }
  }

  @Override
  protected void handBack(IntSupplier backlog) {
    jobs.finish(this, backlog);
  }

  @Override
  protected int outcomesWaiting() {
    return jobs.undelivered();
  }

  @Override
  public void run() {
    CreationSites creationSites = promise.engine.creationSites();
    if (creationSites != null) {
      creationSites.jobEnded(this);
    }
    if (listening != null) {
      listening.remove();
    }
    if (error == null) {
      promise.fulfil(value);
    } else {
      promise.fail(error);
    }
  }
}
