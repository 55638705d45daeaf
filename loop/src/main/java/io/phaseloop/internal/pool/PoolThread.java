package io.phaseloop.internal.pool;

import io.phaseloop.internal.engine.SpinCredit;
import io.phaseloop.internal.util.FailureBackoff;
import io.phaseloop.internal.util.Throwables;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A pool thread. It is a plain daemon thread, because BlockHound forbids blocking on Netty's and
 * Reactor's kinds. Any thread may wake it and read its figures.
 */
final class PoolThread extends Thread {
  /**
   * Spinning pays only if this thread and the loop both do it, but each tries it at different
   * times. So after a brief sleep the thread spins this long even without credit: long enough for a
   * spinning loop to send its next job.
   */
  private static final long COURTESY_NANOS = 2_000;

  /** Those short spins become this rare while they find nothing. A loop's trial lasts longer. */
  private static final int MOST_COURTESIES_SKIPPED = 8;

  private static final long BRIEF_SLEEP_NANOS = 100_000;

  private static final long FULL_HEAP_NAP_NANOS = 10_000_000;

  private static final int FEWEST_OUTCOMES_TO_WAIT = 128;
  private static final long NANOS_PER_OUTCOME = 30;
  private static final long LONGEST_WAIT_NANOS = 25_000;

  final LaneThreads laneThreads;

  /** The jobs of the affinities that have reserved this thread. */
  final Queue<Job> ownJobs = new ConcurrentLinkedQueue<>();

  // Written under the lock of laneThreads.
  volatile int reservations;
  volatile boolean restsReserved;

  /** Whether it is between jobs while reserved. Only this thread writes it. */
  volatile boolean isFreeButReserved;

  private final boolean isExtra;
  private final IntSupplier backlog;
  private final SpinCredit credit = new SpinCredit();
  private final FailureBackoff courtesies = new FailureBackoff(MOST_COURTESIES_SKIPPED);

  /**
   * Goes up as a job begins and as it ends, so it is odd while busy. Only this thread writes it.
   */
  private final AtomicLong steps = new AtomicLong();

  private final AtomicLong waitNanos = new AtomicLong();

  /** Set by {@link #wake}, which also publishes {@link #wokenAtNanos} with it. */
  private volatile boolean woken;

  private long wokenAtNanos;
  private long jobBeganAtNanos;
  private boolean sleptBriefly;

  PoolThread(LaneThreads laneThreads, String name, boolean isExtra) {
    // It runs everybody's jobs, so it inherits thread-locals only where it replaces a library's
    // thread that would have.
    super(null, null, name, 0, laneThreads.standsIn);
    this.laneThreads = laneThreads;
    this.isExtra = isExtra;
    this.backlog = laneThreads.queue::length;
    setDaemon(true);
  }

  @Override
  public void run() {
    laneThreads.awaitEnrolment();
    ThreadStarts.tell(laneThreads);
    if (isExtra) {
      serveChildren();
    } else {
      serve();
    }
  }

  private void serveChildren() {
    for (Job child; (child = laneThreads.findChild()) != null; ) {
      if (laneThreads.withdraw(child)) {
        perform(child);
        handBack(child);
      }
    }
    laneThreads.forget(this);
  }

  private void serve() {
    countAwake(true);
    for (Job job = search(false); job != null; ) {
      Affinity affinity = job.affinity;
      boolean wasOwn = affinity != null && affinity.thread == this;
      if (affinity != null && !wasOwn) {
        laneThreads.reserve(this, affinity);
      }
      perform(job);
      Job next = laneThreads.standsIn ? nextWhileReserved(wasOwn) : null;
      next = next == null ? laneThreads.queue.take() : next;
      if (next == null) {
        laneThreads.startSearching();
      }
      handBack(job);
      if (next == null) {
        letQueueFill(job.outcomesWaiting());
        next = search(true);
      }
      job = next;
    }
  }

  /**
   * Waits for a job as long as the thread is reserved, and returns null once it is not. In a
   * saturated lane, its own jobs and the queue's take turns.
   */
  private @Nullable Job nextWhileReserved(boolean lastWasOwn) {
    isFreeButReserved = true;
    while (true) {
      boolean free = reservations == 0 || laneThreads.closed;
      Job job = lastWasOwn && !free && hasTurn() ? laneThreads.queue.take() : null;
      job = job == null ? ownJobs.poll() : job;
      job = job == null && !free && hasTurn() ? laneThreads.queue.take() : job;
      if (job != null || free) {
        isFreeButReserved = false;
        laneThreads.relieveSaturation(); // The queue may have been left to this thread.
        return job;
      }
      laneThreads.restReserved(this);
      if (reservations == 0 || laneThreads.closed || !ownJobs.isEmpty() || hasTurn()) {
        laneThreads.wakeReserved(this);
      }
      while (restsReserved) {
        Thread.interrupted(); // Or park would return at once.
        LockSupport.park(laneThreads);
      }
    }
  }

  private boolean hasTurn() {
    try {
      return laneThreads.needsReserved() && laneThreads.isTurnOf(this);
    } catch (OutOfMemoryError full) {
      return true;
    }
  }

  /** A loop waits for this outcome, so on a full heap it is offered again until there is room. */
  private void handBack(Job job) {
    while (true) {
      try {
        job.handBack(backlog);
        return;
      } catch (OutOfMemoryError full) {
        LockSupport.parkNanos(laneThreads, FULL_HEAP_NAP_NANOS);
      } catch (Throwable error) {
        Throwables.reportUncaught(error);
        return;
      }
    }
  }

  /**
   * Pauses while the loop has many finished jobs to deliver. It could not use a faster result, and
   * taking each job the moment it is queued costs the loop several cache misses. The pause is
   * shorter than those deliveries take.
   */
  private void letQueueFill(int outcomesWaiting) {
    if (outcomesWaiting >= FEWEST_OUTCOMES_TO_WAIT && SpinCredit.hostAllows()) {
      SpinCredit.pause(Math.min(outcomesWaiting * NANOS_PER_OUTCOME, LONGEST_WAIT_NANOS));
    }
  }

  private void perform(Job job) {
    jobBeganAtNanos = System.nanoTime();
    waitNanos.setRelease(waitNanos.getPlain() + jobBeganAtNanos - job.queuedAtNanos);
    steps.setRelease(steps.getPlain() + 1);
    Thread.interrupted(); // An interrupt was meant for the job before.
    try {
      JobProbe.run(laneThreads, job);
    } catch (Throwable error) {
      Throwables.reportUncaught(error);
    }
    steps.setRelease(steps.getPlain() + 1);
  }

  /** The next job, or null if none came for so long that the thread is to end. */
  private @Nullable Job search(boolean afterJob) {
    for (; ; afterJob = false) {
      Job job = laneThreads.queue.take();
      long idleSinceNanos = 0;
      if (job == null) {
        idleSinceNanos = System.nanoTime();
        if (afterJob) {
          laneThreads.noteJobTime(idleSinceNanos - jobBeganAtNanos);
        }
        job = spin(idleSinceNanos);
      }
      if (job != null) {
        laneThreads.stopSearching();
        return job;
      }
      if (!rest(idleSinceNanos)) {
        return null;
      }
    }
  }

  /** Like a loop, a lane's last searcher spins for as long as that has been paying off. */
  private @Nullable Job spin(long startNanos) {
    if (!laneThreads.maySpin() || !SpinCredit.hasSpareCore()) {
      return null;
    }
    long allowanceNanos = credit.allowanceNanos();
    boolean isCourtesy = allowanceNanos < COURTESY_NANOS && sleptBriefly && !courtesies.skips();
    if (isCourtesy) {
      allowanceNanos = COURTESY_NANOS;
    } else if (allowanceNanos == 0) {
      return null;
    }
    long spentNanos = 0;
    for (; spentNanos < allowanceNanos; spentNanos = System.nanoTime() - startNanos) {
      for (int look = 0; look < 8; look++) {
        Job job = laneThreads.queue.take();
        if (job != null) {
          credit.spun(spentNanos, true);
          courtesies.note(true);
          return job;
        }
        Thread.onSpinWait();
      }
    }
    credit.spun(spentNanos, false);
    if (isCourtesy) {
      courtesies.note(false);
    }
    return null;
  }

  /** Sleeps, and returns whether it was woken to search again. */
  private boolean rest(long idleSinceNanos) {
    woken = false;
    countAwake(false);
    laneThreads.rest(this);
    while (!woken) {
      Thread.interrupted(); // Or park would return at once.
      long leftNanos = laneThreads.idleNanos - (System.nanoTime() - idleSinceNanos);
      if (leftNanos > 0) {
        LockSupport.parkNanos(laneThreads, leftNanos);
      } else if (laneThreads.retire(this)) {
        return false;
      } else if (!woken) {
        LockSupport.park(laneThreads);
      }
    }
    sleptBriefly = wokenAtNanos - idleSinceNanos < BRIEF_SLEEP_NANOS;
    credit.wasWoken(wokenAtNanos - idleSinceNanos);
    return true;
  }

  private void countAwake(boolean awake) {
    if (!laneThreads.usesCores) {
      return;
    }
    if (awake) {
      SpinCredit.loopWoke();
    } else {
      SpinCredit.loopSleeps();
    }
  }

  /**
   * Called by whoever took this thread off the resting list. The thread counts as awake from now
   * on, not from when it runs: otherwise a spinning loop could keep the core that it waits for.
   */
  void wake() {
    countAwake(true);
    wokenAtNanos = System.nanoTime();
    woken = true;
    if (this != Thread.currentThread()) {
      LockSupport.unpark(this);
    }
  }

  boolean isBusy() {
    return (steps.get() & 1) != 0;
  }

  boolean isWaitingInJob() {
    State state = getState();
    return (state == State.WAITING || state == State.TIMED_WAITING) && isBusy();
  }

  /** Changes whenever a job begins or ends. */
  long step() {
    return steps.get();
  }

  long begun() {
    return (steps.get() + 1) / 2;
  }

  long waitNanos() {
    return waitNanos.get();
  }
}
