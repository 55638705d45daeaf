package io.phaseloop.internal.pool;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One lane's queue and threads. Thread-safe; the lock is taken only to wake, rest, start or end a
 * thread.
 *
 * <p>The rule: while a job is queued, some thread is <em>searching</em> (awake, with no job), or
 * every thread that the lane may have is busy. A submitter first queues its job, and then wakes a
 * thread if none is searching. The last searcher first stops searching, and then wakes another
 * thread if jobs are queued. In a race, at least one of the two sees what the other did. So a burst
 * costs its submitter one wake-up, and no job waits behind a blocked one while there is a thread to
 * spare.
 *
 * <p>That chain of wake-ups pays while jobs are brief, since a few threads then run the whole
 * burst. Jobs that block need a thread each, and every link of a chain wakes a sleeping core. So
 * while the lane's jobs block, the submitter wakes a thread for each.
 *
 * <p>A thread that an {@link Affinity} has reserved neither searches nor counts as spare. It is
 * woken for its own jobs, and for the queue's when the lane is saturated.
 */
public final class LaneThreads {
  /** A lane's figures at one moment. */
  public record Counts(
      int threads, int busy, int queued, long begun, long totalWaitNanos, long oldestWaitNanos) {}

  /** A job that takes this long outlasts several wake-ups. */
  private static final long BLOCKING_NANOS = 100_000;

  final JobQueue queue;
  final DeadlockWatch watch = new DeadlockWatch(this);
  volatile long idleNanos;
  volatile boolean closed;

  /**
   * Whether it replaces a library's own threads, as for {@code boundedElastic()}. Like those, it
   * then never exceeds its limit, and its threads inherit thread-locals.
   */
  boolean standsIn;

  /** Whether a busy thread is taken to occupy a core, as opposed to waiting for something. */
  final boolean usesCores;

  /** The public {@code Lane} of these threads. Written before any job is submitted. */
  @Nullable Object front;

  private final String name;
  private final String threadPrefix;
  private final int maxThreads;
  private final AtomicInteger searching = new AtomicInteger();

  /** Resting threads, and those that may yet be started. Written under the lock. */
  private volatile int spare;

  /**
   * Whether the last job that left its thread idle was a long one. Any thread of the lane writes
   * it.
   */
  private volatile boolean jobsBlock;

  /** The size of {@link #reserved}. Written under the lock. */
  private volatile int reservedAtRest;

  // Guarded by the lock. The latest to rest is the first to wake, so that the others time out.
  private final ArrayList<PoolThread> resting = new ArrayList<>();
  private final ArrayList<PoolThread> reserved = new ArrayList<>();
  private final Set<PoolThread> workers = new HashSet<>();
  private final Set<PoolThread> extras = new HashSet<>();
  private long threadsStarted;
  private long begunByFormerThreads;
  private long waitNanosOfFormerThreads;

  public LaneThreads(
      String poolName,
      String name,
      int maxThreads,
      int queueLimit,
      long idleNanos,
      boolean usesCores) {
    this.name = name;
    this.threadPrefix = poolName + "-" + name + "-";
    this.maxThreads = maxThreads;
    this.queue = new JobQueue(queueLimit);
    this.idleNanos = idleNanos;
    this.usesCores = usesCores;
    this.spare = maxThreads;
  }

  /** Threads that replace a library's own. Its owner limits the queue. */
  public static LaneThreads standingIn(String name, int maxThreads, long idleNanos) {
    LaneThreads laneThreads =
        new LaneThreads(name, "phaseloop", maxThreads, Integer.MAX_VALUE, idleNanos, false);
    laneThreads.standsIn = true;
    return laneThreads;
  }

  /** Like {@link #submit(Job)}, on the affinity's thread if it has one. */
  public void submit(Job job, @Nullable Affinity affinity) {
    PoolThread home = affinity == null ? null : affinity.thread;
    job.affinity = affinity;
    if (home == null) {
      submit(job);
      return;
    }
    job.queuedAtNanos = System.nanoTime();
    job.claim(); // It is in no queue that it could be withdrawn from.
    home.ownJobs.add(job);
    wakeReserved(home);
  }

  /** Frees the affinity's thread for other work. */
  public void release(Affinity affinity) {
    PoolThread home;
    synchronized (this) {
      home = affinity.released ? null : affinity.thread;
      affinity.released = true;
      if (home == null) {
        return;
      }
      int left = home.reservations - 1;
      home.reservations = left;
      if (left > 0) {
        return;
      }
    }
    wakeReserved(home);
  }

  /** Has each thread end once it has had no job for this long. */
  public synchronized void shortenIdleTime(long nanos) {
    idleNanos = Math.min(idleNanos, nanos);
    workers.forEach(LockSupport::unpark);
  }

  /** Has each thread end as soon as it has no job, reserved or not. */
  public void close() {
    closed = true;
    shortenIdleTime(0);
    while (reservedAtRest > 0) {
      wakeReserved(null);
    }
  }

  /**
   * Queues a job.
   *
   * @throws RejectedExecutionException if the queue is full, or the lane has no thread and the
   *     system will not give it one
   */
  public void submit(Job job) {
    job.parent = ParentJob.current();
    if (!queue.offer(job)) {
      throw new RejectedExecutionException(
          ("The pool's \"%s\" lane is full: %d jobs are waiting for its %d threads. Submit fewer"
                  + " at a time, or raise WorkerPool.Builder.queueLimit")
              .formatted(name, queue.limit(), maxThreads));
    }
    OutOfMemoryError noThread = ensureSearcher();
    if (noThread != null && queue.withdraw(job)) {
      throw new RejectedExecutionException(
          "The pool's \"%s\" lane could not start a thread".formatted(name), noThread);
    }
    if (spare == 0) {
      relieveSaturation();
    }
  }

  /** Takes a job back, and returns false if it has begun. */
  public boolean withdraw(Job job) {
    return queue.withdraw(job);
  }

  public void setFront(Object front) {
    this.front = front;
  }

  public String name() {
    return name;
  }

  public int maxThreads() {
    return maxThreads;
  }

  public int queueLimit() {
    return queue.limit();
  }

  public synchronized Counts counts() {
    int busy = 0;
    long begun = begunByFormerThreads;
    long waitNanos = waitNanosOfFormerThreads;
    List<PoolThread> all = allThreads();
    for (PoolThread poolThread : all) {
      busy += poolThread.isBusy() ? 1 : 0;
      begun += poolThread.begun();
      waitNanos += poolThread.waitNanos();
    }
    return new Counts(all.size(), busy, queue.length(), begun, waitNanos, queue.oldestWaitNanos());
  }

  /**
   * Tells whether the jobs that the lane has now are done, however many follow them. A job that is
   * parked is not waited for: it may never go on. One thread at a time may ask.
   */
  public BooleanSupplier presentJobsDone() {
    long sinceNanos = System.nanoTime();
    Map<PoolThread, Long> lastSteps = new HashMap<>();
    return () -> {
      Job oldest = queue.find(job -> true);
      if (oldest != null && oldest.queuedAtNanos - sinceNanos <= 0 && !areAllWaiting()) {
        return false;
      }
      synchronized (this) {
        // A thread between jobs may just have taken one of those, so wait for its next job too.
        workers.forEach(
            poolThread -> lastSteps.computeIfAbsent(poolThread, each -> each.step() | 1));
        return workers.stream()
            .filter(poolThread -> !resting.contains(poolThread) && !poolThread.isWaitingInJob())
            .allMatch(poolThread -> poolThread.step() > lastSteps.getOrDefault(poolThread, 0L));
      }
    };
  }

  void startSearching() {
    searching.incrementAndGet();
  }

  void stopSearching() {
    if (searching.decrementAndGet() == 0 && (spare > 0 || standsIn) && !queue.isEmpty()) {
      ensureSearcher();
      if (spare == 0) {
        relieveSaturation();
      }
    }
  }

  /** Reserves the calling thread, which is about to run the first job of this affinity. */
  synchronized void reserve(PoolThread poolThread, Affinity affinity) {
    if (!affinity.released) {
      affinity.thread = poolThread;
      int before = poolThread.reservations;
      poolThread.reservations = before + 1;
    }
  }

  /** Whether jobs are queued that only a reserved thread can take. */
  boolean needsReserved() {
    return searching.get() == 0 && isSaturated();
  }

  /**
   * Whether this reserved thread is the one to take the queue's next job. The first job of an
   * affinity goes to the free thread that has the fewest reservations, which this wakes if need be.
   */
  boolean isTurnOf(PoolThread poolThread) {
    Job next = needsReserved() ? queue.find(job -> true) : null;
    if (next == null || next.affinity == null) {
      return next != null;
    }
    PoolThread best = poolThread;
    synchronized (this) {
      for (PoolThread other : workers) {
        best = other.isFreeButReserved && other.reservations < best.reservations ? other : best;
      }
    }
    if (best != poolThread) {
      wakeReserved(best);
    }
    return best == poolThread;
  }

  private int leastReserved() {
    int least = reserved.size() - 1;
    for (int i = least - 1; i >= 0; i--) {
      least = reserved.get(i).reservations < reserved.get(least).reservations ? i : least;
    }
    return least;
  }

  /** Lists a reserved thread as resting. It must then look for work once more. */
  synchronized void restReserved(PoolThread poolThread) {
    reserved.add(poolThread);
    poolThread.restsReserved = true;
    reservedAtRest = reserved.size();
  }

  /** Wakes this reserved thread, or with null any, if it is resting. */
  void wakeReserved(@Nullable PoolThread wanted) {
    if (wanted == null ? reservedAtRest == 0 : !wanted.restsReserved) {
      return;
    }
    PoolThread woken;
    synchronized (this) {
      int index = wanted == null ? leastReserved() : reserved.lastIndexOf(wanted);
      if (index < 0) {
        return;
      }
      woken = reserved.remove(index);
      woken.restsReserved = false;
      reservedAtRest = reserved.size();
    }
    LockSupport.unpark(woken);
  }

  /** Called when no thread is spare: watches for a deadlock, or calls on a reserved thread. */
  void relieveSaturation() {
    if (!standsIn) {
      watch.arm();
    } else if (reservedAtRest > 0 && needsReserved()) {
      wakeReserved(null);
    }
  }

  /** Notes how long a job took, after which its thread found no other. */
  void noteJobTime(long nanos) {
    boolean blocked = !usesCores && nanos >= BLOCKING_NANOS;
    if (jobsBlock != blocked) {
      jobsBlock = blocked;
    }
  }

  /**
   * Only the last searcher spins, and not if jobs block: a wake-up then costs little beside them.
   */
  boolean maySpin() {
    return searching.get() == 1 && !jobsBlock;
  }

  /** Lists a searching thread as resting. This may wake it again at once. */
  void rest(PoolThread poolThread) {
    synchronized (this) {
      resting.add(poolThread);
      spare = spareNow();
    }
    stopSearching();
  }

  /** Ends a resting thread's service, unless it has just been woken. */
  synchronized boolean retire(PoolThread poolThread) {
    if (!resting.remove(poolThread)) {
      return false;
    }
    forget(poolThread);
    return true;
  }

  synchronized void forget(PoolThread poolThread) {
    workers.remove(poolThread);
    extras.remove(poolThread);
    begunByFormerThreads += poolThread.begun();
    waitNanosOfFormerThreads += poolThread.waitNanos();
  }

  boolean isSaturated() {
    return spare == 0 && !queue.isEmpty();
  }

  /** Whether jobs are queued, and each thread is inside a job and parked. */
  synchronized boolean areAllWaiting() {
    return isSaturated() && allThreads().stream().allMatch(PoolThread::isWaitingInJob);
  }

  /** If a job that a running job submitted is queued, starts an extra thread for such jobs. */
  boolean lendThreadToChildren() {
    if (findChild() == null) {
      return false;
    }
    synchronized (this) {
      PoolThread extra = new PoolThread(this, threadPrefix + ++threadsStarted, true);
      extra.start();
      extras.add(extra);
    }
    return true;
  }

  /** A queued job that one of this lane's running jobs submitted. */
  @Nullable Job findChild() {
    return queue.find(job -> job.parent != null && job.parent.isRunningIn(this));
  }

  private List<PoolThread> allThreads() {
    List<PoolThread> all = new ArrayList<>(workers);
    all.addAll(extras);
    return all;
  }

  /** Returns the system's refusal of a thread, if that leaves the lane with none. */
  private @Nullable OutOfMemoryError ensureSearcher() {
    // A spinning thread may have taken the job, and stopped searching, since it was queued.
    if (spare == 0 || hasEnoughSearchers() || queue.isEmpty()) {
      return null;
    }
    PoolThread woken;
    synchronized (this) {
      if (spare == 0 || hasEnoughSearchers()) {
        return null;
      }
      if (resting.isEmpty()) {
        return startThread();
      }
      woken = resting.remove(resting.size() - 1);
      searching.incrementAndGet();
      spare = spareNow();
    }
    woken.wake();
    return null;
  }

  private boolean hasEnoughSearchers() {
    int searchers = searching.get();
    return searchers > 0 && (!jobsBlock || searchers >= queue.length());
  }

  /** The new thread waits for the lock, and so counts as searching only once it surely exists. */
  private @Nullable OutOfMemoryError startThread() {
    PoolThread poolThread = null;
    try {
      poolThread = new PoolThread(this, threadPrefix + ++threadsStarted, false);
      resting.ensureCapacity(workers.size() + 1); // So that resting needs no memory.
      reserved.ensureCapacity(workers.size() + 1);
      workers.add(poolThread);
      poolThread.start();
    } catch (OutOfMemoryError refused) {
      workers.remove(poolThread);
      return workers.isEmpty() ? refused : null;
    }
    searching.incrementAndGet();
    spare = spareNow();
    return null;
  }

  synchronized void awaitEnrolment() {
    // startThread holds the lock until this thread is counted, so taking it is all there is to do.
  }

  private int spareNow() {
    return maxThreads - workers.size() + resting.size();
  }
}
