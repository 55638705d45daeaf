package io.phaseloop.internal.pool;

import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A bounded FIFO of jobs, from which any may be withdrawn in constant time. Thread-safe. */
final class JobQueue {
  private static final int FEWEST_WITHDRAWALS_PER_SWEEP = 64;

  /** Withdrawn jobs stay in here, claimed, until a thread passes them or a sweep does. */
  private final ConcurrentLinkedQueue<Job> jobs = new ConcurrentLinkedQueue<>();

  private final AtomicInteger length = new AtomicInteger();
  private final AtomicInteger withdrawalsSinceSweep = new AtomicInteger();
  private final int limit;

  JobQueue(int limit) {
    this.limit = limit;
  }

  /** Returns false if the queue is full. */
  boolean offer(Job job) {
    if (length.getAndIncrement() >= limit) {
      length.decrementAndGet();
      return false;
    }
    job.queuedAtNanos = System.nanoTime();
    jobs.add(job);
    return true;
  }

  /** Claims the oldest job. */
  @Nullable Job take() {
    for (Job job; (job = jobs.poll()) != null; ) {
      if (job.claim()) {
        length.decrementAndGet();
        return job;
      }
    }
    return null;
  }

  /** Claims a job wherever it stands, and returns false if it was claimed already. */
  boolean withdraw(Job job) {
    if (!job.claim()) {
      return false;
    }
    int left = length.decrementAndGet();
    if (withdrawalsSinceSweep.incrementAndGet() > Math.max(left, FEWEST_WITHDRAWALS_PER_SWEEP)) {
      withdrawalsSinceSweep.set(0);
      jobs.removeIf(Job::isClaimed);
    }
    return true;
  }

  /** The oldest job that passes a test, left where it stands. */
  @Nullable Job find(Predicate<Job> test) {
    for (Job job : jobs) {
      if (!job.isClaimed() && test.test(job)) {
        return job;
      }
    }
    return null;
  }

  boolean isEmpty() {
    return jobs.isEmpty();
  }

  int length() {
    return Math.min(length.get(), limit);
  }

  int limit() {
    return limit;
  }

  /** How long the oldest job has been waiting; zero with none. */
  long oldestWaitNanos() {
    Job oldest = find(job -> true);
    return oldest == null ? 0 : System.nanoTime() - oldest.queuedAtNanos;
  }
}
