package io.phaseloop.internal.support;

import io.phaseloop.internal.pool.Affinity;
import io.phaseloop.internal.pool.DetachedJob;
import io.phaseloop.internal.pool.Job;
import io.phaseloop.internal.pool.LaneThreads;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The lane that stands in for the threads of a stock scheduler for blocking work, with its limits.
 * It has one queue, where the stock scheduler has one per thread, so a task never waits behind a
 * slow call while a thread is free. Thread-safe.
 */
public final class ElasticLane {
  /** After an install is undone nobody will close the lane, so its threads do not stay long. */
  private static final Duration RETIRED_IDLE_TIME = Duration.ofMillis(100);

  /**
   * Not the shared clock: pool threads that a timer starts inherit the class loader of the clock's
   * thread.
   */
  final LaneClock clock = new LaneClock();

  private final String name;
  private final long mostWaiting;
  private final Duration idleTime;
  private final LaneThreads laneThreads;

  /** The threads are named {@code name-phaseloop-1} and so on. */
  public ElasticLane(String name, int threads, long mostWaiting, Duration idleTime) {
    this.name = name;
    this.mostWaiting = mostWaiting;
    this.idleTime = idleTime;
    this.laneThreads = LaneThreads.standingIn(name, threads, idleTime.toNanos());
  }

  ElasticLane restarted() {
    return new ElasticLane(name, laneThreads.maxThreads(), mostWaiting, idleTime);
  }

  /** Throws if the queue is full, given this many tasks, both running and waiting. */
  void checkRoom(int tasks) {
    if (tasks >= mostWaiting && tasks - laneThreads.counts().busy() >= mostWaiting) {
      throw new RejectedExecutionException(
          "Task capacity of bounded elastic scheduler reached: %d tasks wait for its %d threads"
              .formatted(mostWaiting, laneThreads.maxThreads()));
    }
  }

  Job execute(Runnable task, @Nullable Affinity affinity) {
    Job job = new DetachedJob(task);
    laneThreads.submit(job, affinity);
    return job;
  }

  void withdraw(Job job) {
    laneThreads.withdraw(job);
  }

  void release(Affinity affinity) {
    laneThreads.release(affinity);
  }

  int maxThreads() {
    return laneThreads.maxThreads();
  }

  int threads() {
    return laneThreads.counts().threads();
  }

  void retire() {
    laneThreads.shortenIdleTime(RETIRED_IDLE_TIME.toNanos());
    clock.retire();
  }

  void close() {
    laneThreads.close();
    clock.close();
  }

  @Override
  public String toString() {
    return name;
  }
}
