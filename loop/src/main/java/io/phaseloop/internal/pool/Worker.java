package io.phaseloop.internal.pool;

import io.phaseloop.internal.engine.SpinCredit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A pool thread. It is a plain daemon thread, because BlockHound forbids blocking on Netty's and
 * Reactor's kinds. Any thread may wake it and read its figures.
 */
final class Worker extends Thread {
  /**
   * Spinning pays only if the loop spins too, and each tries it out at times of its own. A thread
   * whose last sleep was brief always stays this long, which is enough to notice a loop that does.
   */
  private static final long COURTESY_NANOS = 2_000;

  private static final long BRIEF_SLEEP_NANOS = 100_000;

  private static final int FEWEST_OUTCOMES_TO_WAIT = 128;
  private static final long NANOS_PER_OUTCOME = 30;
  private static final long LONGEST_WAIT_NANOS = 25_000;

  final Crew crew;
  private final boolean isExtra;
  private final SpinCredit credit = new SpinCredit();

  /** Twice the jobs begun, less one while busy. Only this thread writes the two. */
  private final AtomicLong steps = new AtomicLong();

  private final AtomicLong waitNanos = new AtomicLong();

  /** Set by the one thread that took this one off the resting list, after the time. */
  private volatile boolean woken;

  private long wokenAtNanos;
  private boolean sleptBriefly;

  Worker(Crew crew, String name, boolean isExtra) {
    // It serves everybody, so it inherits no thread-locals from whoever happened to start it.
    super(null, null, name, 0, false);
    this.crew = crew;
    this.isExtra = isExtra;
    setDaemon(true);
  }

  @Override
  public void run() {
    crew.awaitEnrolment();
    if (isExtra) {
      serveChildren();
    } else {
      serve();
    }
  }

  private void serveChildren() {
    for (Job child; (child = crew.findChild()) != null; ) {
      if (crew.withdraw(child)) {
        perform(child);
        child.handBack(() -> 0);
      }
    }
    crew.forget(this);
  }

  private void serve() {
    countAwake(true);
    IntSupplier backlog = crew.queue::length;
    for (Job job = search(); job != null; ) {
      perform(job);
      Job next = crew.queue.take();
      if (next == null) {
        crew.startSearching();
      }
      job.handBack(backlog);
      if (next == null) {
        letQueueFill(job.outcomesWaiting());
        next = search();
      }
      job = next;
    }
  }

  /**
   * A loop that is far behind with outcomes gains nothing from a prompt job, and each job taken
   * from under its hands costs it several cache misses. So wait, for less than its backlog will
   * take.
   */
  private void letQueueFill(int outcomesWaiting) {
    if (outcomesWaiting >= FEWEST_OUTCOMES_TO_WAIT && SpinCredit.hostAllows()) {
      SpinCredit.pause(Math.min(outcomesWaiting * NANOS_PER_OUTCOME, LONGEST_WAIT_NANOS));
    }
  }

  private void perform(Job job) {
    waitNanos.setRelease(waitNanos.getPlain() + System.nanoTime() - job.queuedAtNanos);
    steps.setRelease(steps.getPlain() + 1);
    Thread.interrupted(); // An interrupt was meant for the job before.
    JobProbe.run(crew, job);
    steps.setRelease(steps.getPlain() + 1);
  }

  /** The next job, or null if none came for so long that the thread is to end. */
  private @Nullable Job search() {
    while (true) {
      Job job = crew.queue.take();
      long idleSinceNanos = 0;
      if (job == null) {
        idleSinceNanos = System.nanoTime();
        job = spin(idleSinceNanos);
      }
      if (job != null) {
        crew.stopSearching();
        return job;
      }
      if (!rest(idleSinceNanos)) {
        return null;
      }
    }
  }

  /** Like a loop, a lane's last searcher spins for as long as that has been paying off. */
  private @Nullable Job spin(long startNanos) {
    long allowanceNanos = Math.max(credit.allowanceNanos(), sleptBriefly ? COURTESY_NANOS : 0);
    if (allowanceNanos == 0 || !crew.hasOneSearcher() || !SpinCredit.hasSpareCore()) {
      return null;
    }
    long spentNanos = 0;
    for (; spentNanos < allowanceNanos; spentNanos = System.nanoTime() - startNanos) {
      for (int look = 0; look < 8; look++) {
        Job job = crew.queue.take();
        if (job != null) {
          credit.spun(spentNanos, true);
          return job;
        }
        Thread.onSpinWait();
      }
    }
    credit.spun(spentNanos, false);
    return null;
  }

  /** Sleeps, and returns whether it was woken to search again. */
  private boolean rest(long idleSinceNanos) {
    woken = false;
    countAwake(false);
    crew.rest(this);
    while (!woken) {
      Thread.interrupted(); // Or park would return at once.
      long leftNanos = crew.idleNanos - (System.nanoTime() - idleSinceNanos);
      if (leftNanos > 0) {
        LockSupport.parkNanos(crew, leftNanos);
      } else if (crew.retire(this)) {
        return false;
      } else if (!woken) {
        LockSupport.park(crew);
      }
    }
    countAwake(true);
    sleptBriefly = wokenAtNanos - idleSinceNanos < BRIEF_SLEEP_NANOS;
    credit.wasWoken(wokenAtNanos - idleSinceNanos);
    return true;
  }

  private void countAwake(boolean awake) {
    if (!crew.usesCores) {
      return;
    }
    if (awake) {
      SpinCredit.loopWoke();
    } else {
      SpinCredit.loopSleeps();
    }
  }

  void wake() {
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
