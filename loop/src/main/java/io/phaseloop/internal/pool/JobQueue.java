package io.phaseloop.internal.pool;

import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A bounded FIFO of jobs, from which any may be withdrawn in constant time. Thread-safe. */
final class JobQueue {
  private static final int FEWEST_WITHDRAWALS_PER_SWEEP = 64;
  private static final int IN = 16;
  private static final int ROOM_UNTIL = IN + 1;
  private static final int OUT = 2 * IN;

  /** Withdrawn jobs stay in here, claimed, until a thread passes them or a sweep does. */
  private final ConcurrentLinkedQueue<Job> jobs = new ConcurrentLinkedQueue<>();

  /**
   * How many jobs have entered ({@link #IN}, written by submitters) and left ({@link #OUT}, written
   * by the lane's threads), on separate cache lines. {@link #ROOM_UNTIL} caches {@code OUT} plus
   * the limit, so that a submitter seldom has to read the other line.
   */
  private final AtomicLongArray counts = new AtomicLongArray(OUT + IN);

  private final AtomicInteger withdrawalsSinceSweep = new AtomicInteger();
  private final int limit;

  JobQueue(int limit) {
    this.limit = limit;
  }

  /** Returns false if the queue is full. */
  boolean offer(Job job) {
    long place = counts.getAndIncrement(IN);
    if (place >= counts.get(ROOM_UNTIL)) {
      long roomUntil = counts.get(OUT) + limit;
      counts.setRelease(ROOM_UNTIL, roomUntil);
      if (place >= roomUntil) {
        counts.decrementAndGet(IN);
        return false;
      }
    }
    job.queuedAtNanos = System.nanoTime();
    try {
      jobs.add(job);
    } catch (OutOfMemoryError full) {
      counts.decrementAndGet(IN);
      throw full;
    }
    return true;
  }

  /** Claims the oldest job. */
  @Nullable Job take() {
    for (Job job; (job = jobs.poll()) != null; ) {
      if (job.claim()) {
        counts.incrementAndGet(OUT);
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
    counts.incrementAndGet(OUT);
    if (withdrawalsSinceSweep.incrementAndGet()
        > Math.max(length(), FEWEST_WITHDRAWALS_PER_SWEEP)) {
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
    long out = counts.get(OUT);
    return (int) Math.min(counts.get(IN) - out, limit);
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
