package io.phaseloop.internal.handoff;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.io.Poller;
import io.phaseloop.internal.util.Nanos;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Wakes a sleeping loop. The loop announces sleep and then looks for work once more; other threads
 * publish work and then ring. One of the two always sees the other. Ringing a loop that is awake
 * costs one read.
 */
public final class Doorbell {
  private static final int AWAKE = 0;
  private static final int PARKED = 1;
  private static final int POLLING = 2;
  private static final int UNSTARTED = 3;
  private static final long IDLE = Long.MIN_VALUE;
  private static final long BUSY_STEP_NANOS = 50_000;

  private static final AtomicLongFieldUpdater<Doorbell> BUSY_SINCE =
      AtomicLongFieldUpdater.newUpdater(Doorbell.class, "busySinceNanos");

  private static final AtomicIntegerFieldUpdater<Doorbell> STATE =
      AtomicIntegerFieldUpdater.newUpdater(Doorbell.class, "state");

  private final Poller poller;
  private final AtomicInteger ringing = new AtomicInteger();

  /** Set by the loop; put back to AWAKE by the loop or by the one ringer that will wake it. */
  private volatile int state;

  // Written by the loop before it sets the state, and read by others after they have read it.
  private volatile long sleepUntilNanos;
  private volatile boolean napping;
  private @Nullable Thread sleeper;

  // Written by the ringer that wakes the loop.
  private volatile long rungAtNanos;
  private volatile long wakeUps;

  /**
   * For a loop with siblings: about when its present task began, or {@link #IDLE}. It is here
   * because a submitter reads this object anyway. Written by the loop.
   */
  private volatile long busySinceNanos = IDLE;

  public Doorbell(Poller poller) {
    this.poller = poller;
  }

  public void announceSleep(boolean inPoller, long untilNanos, boolean isNap) {
    sleeper = Thread.currentThread();
    sleepUntilNanos = untilNanos;
    napping = isNap;
    state = inPoller ? POLLING : PARKED;
  }

  /** Has the first ring start the loop's thread. To be called before the loop is shared. */
  public void announceUnstarted(Thread thread) {
    sleeper = thread;
    sleepUntilNanos = Nanos.NEVER;
    state = UNSTARTED;
  }

  public void announceAwake() {
    state = AWAKE;
  }

  /**
   * Notes that a task begins now. A time close to the last one is not written, so that submitters
   * can mostly keep this object in their caches.
   */
  public void announceBusy(long nowNanos) {
    long sinceNanos = busySinceNanos;
    if (sinceNanos == IDLE || nowNanos - sinceNanos > BUSY_STEP_NANOS) {
      BUSY_SINCE.lazySet(this, nowNanos);
    }
  }

  public void announceIdle() {
    BUSY_SINCE.lazySet(this, IDLE);
  }

  public long busyNanos(long nowNanos) {
    long sinceNanos = busySinceNanos;
    return sinceNanos == IDLE ? 0 : nowNanos - sinceNanos;
  }

  public boolean isAsleep() {
    return state != AWAKE;
  }

  /** When the announced sleep ends by itself, on the loop's clock. */
  public long sleepUntilNanos() {
    return sleepUntilNanos;
  }

  /** Whether the announced sleep is a short one, taken because cancels keep coming. */
  public boolean isNapping() {
    return napping;
  }

  /** The {@link System#nanoTime()} of the last ring that woke the loop. */
  public long rungAtNanos() {
    return rungAtNanos;
  }

  public long wakeUps() {
    return wakeUps;
  }

  public void ring() {
    if (state != AWAKE) {
      wake();
    }
  }

  /** Rings only if the loop's thread has yet to start. */
  public void startIfUnstarted() {
    if (state == UNSTARTED) {
      wake();
    }
  }

  /** Waits for ringers that may still use the poller's descriptors, so that they can be closed. */
  public void awaitRingers() {
    while (ringing.get() > 0) {
      Thread.onSpinWait();
    }
  }

  private void wake() {
    ringing.incrementAndGet();
    try {
      int was = STATE.getAndSet(this, AWAKE);
      if (was == AWAKE) {
        return;
      }
      rungAtNanos = System.nanoTime();
      // Not atomic: it is only a statistic, and there is one waking ringer per sleep.
      long count = wakeUps;
      wakeUps = count + 1;
      if (was == PARKED) {
        LockSupport.unpark(sleeper);
      } else if (was == POLLING) {
        poller.wakeUp();
      } else {
        start();
      }
    } finally {
      ringing.decrementAndGet();
    }
  }

  private void start() {
    try {
      requireNonNull(sleeper).start();
    } catch (OutOfMemoryError noThread) {
      state = UNSTARTED; // The next ring tries again.
      throw noThread;
    }
  }
}
