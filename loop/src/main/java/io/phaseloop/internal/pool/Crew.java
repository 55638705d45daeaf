package io.phaseloop.internal.pool;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One lane's queue and threads. Thread-safe; the lock is taken only to wake, rest, start or end a
 * thread.
 *
 * <p>The rule: while a job is queued, a thread is <em>searching</em> (awake, with no job), or every
 * thread that the lane may have is busy. A submitter queues its job and then wakes a thread only if
 * none is searching. A thread stops searching and then looks at the queue, and wakes another if it
 * was the last. One of the two always sees the other, so a burst costs its submitter one wake-up,
 * and no job waits behind a blocked one while there is a thread to spare.
 */
public final class Crew {
  /** A lane's figures at one moment. */
  public record Census(
      int threads, int busy, int queued, long begun, long totalWaitNanos, long oldestWaitNanos) {}

  final JobQueue queue;
  final StallWatch watch = new StallWatch(this);
  final long idleNanos;

  /** Whether a busy thread is taken to occupy a core, as opposed to waiting for something. */
  final boolean usesCores;

  /** The public object that stands for this crew. Written before any job is submitted. */
  @Nullable Object front;

  private final String name;
  private final String threadPrefix;
  private final int maxThreads;
  private final AtomicInteger searching = new AtomicInteger();

  /** Resting threads, and those that may yet be started. Written under the lock. */
  private volatile int spare;

  // Guarded by the lock. The latest to rest is the first to wake, so that the others time out.
  private final ArrayDeque<Worker> resting = new ArrayDeque<>();
  private final Set<Worker> workers = new HashSet<>();
  private final Set<Worker> extras = new HashSet<>();
  private long threadsStarted;
  private long begunByFormerThreads;
  private long waitNanosOfFormerThreads;

  public Crew(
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

  /**
   * Queues a job.
   *
   * @throws RejectedExecutionException if the queue is full, or the lane has no thread and the
   *     system will not give it one
   */
  public void submit(Job job) {
    job.parent = Parent.current();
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
      watch.arm();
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

  public synchronized Census census() {
    int busy = 0;
    long begun = begunByFormerThreads;
    long waitNanos = waitNanosOfFormerThreads;
    List<Worker> all = allThreads();
    for (Worker worker : all) {
      busy += worker.isBusy() ? 1 : 0;
      begun += worker.begun();
      waitNanos += worker.waitNanos();
    }
    return new Census(all.size(), busy, queue.length(), begun, waitNanos, queue.oldestWaitNanos());
  }

  /**
   * Tells whether the jobs that the lane has now are done, however many follow them. A job that is
   * parked is not waited for: it may never go on. One thread at a time may ask.
   */
  public BooleanSupplier presentJobsDone() {
    long sinceNanos = System.nanoTime();
    Map<Worker, Long> lastSteps = new HashMap<>();
    return () -> {
      Job oldest = queue.find(job -> true);
      if (oldest != null && oldest.queuedAtNanos - sinceNanos <= 0 && !areAllWaiting()) {
        return false;
      }
      synchronized (this) {
        // One that is between jobs may have taken the last of them.
        workers.forEach(worker -> lastSteps.computeIfAbsent(worker, each -> each.step() | 1));
        return workers.stream()
            .filter(worker -> !resting.contains(worker) && !worker.isWaitingInJob())
            .allMatch(worker -> worker.step() > lastSteps.getOrDefault(worker, 0L));
      }
    };
  }

  void startSearching() {
    searching.incrementAndGet();
  }

  void stopSearching() {
    if (searching.decrementAndGet() == 0 && spare > 0 && !queue.isEmpty()) {
      ensureSearcher();
      if (spare == 0) {
        watch.arm();
      }
    }
  }

  boolean hasOneSearcher() {
    return searching.get() == 1;
  }

  /** Lists a searching thread as resting. This may wake it again at once. */
  void rest(Worker worker) {
    synchronized (this) {
      resting.push(worker);
      spare = spareNow();
    }
    stopSearching();
  }

  /** Ends a resting thread's service, unless it has just been woken. */
  synchronized boolean retire(Worker worker) {
    if (!resting.removeLastOccurrence(worker)) {
      return false;
    }
    forget(worker);
    return true;
  }

  synchronized void forget(Worker worker) {
    workers.remove(worker);
    extras.remove(worker);
    begunByFormerThreads += worker.begun();
    waitNanosOfFormerThreads += worker.waitNanos();
  }

  boolean isSaturated() {
    return spare == 0 && !queue.isEmpty();
  }

  /** Whether jobs are queued, and each thread is inside a job and parked. */
  synchronized boolean areAllWaiting() {
    return isSaturated() && allThreads().stream().allMatch(Worker::isWaitingInJob);
  }

  /** Starts a thread beyond the limit, if there is a child for it, to run children only. */
  boolean lendThreadToChildren() {
    if (findChild() == null) {
      return false;
    }
    synchronized (this) {
      Worker extra = new Worker(this, threadPrefix + ++threadsStarted, true);
      extra.start();
      extras.add(extra);
    }
    return true;
  }

  /** A queued job that one of this lane's running jobs submitted. */
  @Nullable Job findChild() {
    return queue.find(job -> job.parent != null && job.parent.isRunningIn(this));
  }

  private List<Worker> allThreads() {
    List<Worker> all = new ArrayList<>(workers);
    all.addAll(extras);
    return all;
  }

  /** Returns the system's refusal of a thread, if that leaves the lane with none. */
  private @Nullable OutOfMemoryError ensureSearcher() {
    // A spinning thread may have taken the job, and stopped searching, since it was queued.
    if (spare == 0 || searching.get() > 0 || queue.isEmpty()) {
      return null;
    }
    Worker woken;
    synchronized (this) {
      if (spare == 0 || searching.get() > 0) {
        return null;
      }
      woken = resting.poll();
      if (woken == null) {
        return startThread();
      }
      searching.incrementAndGet();
      spare = spareNow();
    }
    woken.wake();
    return null;
  }

  /** The new thread waits for the lock, and so counts as searching only once it surely exists. */
  private @Nullable OutOfMemoryError startThread() {
    Worker worker = new Worker(this, threadPrefix + ++threadsStarted, false);
    try {
      worker.start();
    } catch (OutOfMemoryError refused) {
      return workers.isEmpty() ? refused : null;
    }
    workers.add(worker);
    searching.incrementAndGet();
    spare = spareNow();
    return null;
  }

  synchronized void awaitEnrolment() {
    // Taking the lock is the wait.
  }

  private int spareNow() {
    return maxThreads - workers.size() + resting.size();
  }
}
