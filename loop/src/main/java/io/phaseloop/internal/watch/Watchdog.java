package io.phaseloop.internal.watch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.util.Nanos;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Looks at every watched loop about ten times per stall limit, on one daemon thread. That thread
 * sleeps for good while all of them do, and ends with the last. It goes by real time, since moving
 * a loop's own clock blocks nobody.
 *
 * <p>A watchdog that oversleeps was stopped, and so were the loops. That time is reported as a
 * pause, and left out of the time by which callbacks are judged.
 *
 * <p>Any thread may add a loop and rouse the watchdog; the rest belongs to its thread.
 */
public final class Watchdog {
  static final String THREAD_NAME = "phaseloop-watchdog";

  private static final int LOOKS_PER_LIMIT = 10;
  private static final long SHORTEST_PERIOD_NANOS = MILLISECONDS.toNanos(1);
  private static final long LONGEST_PERIOD_NANOS = MILLISECONDS.toNanos(250);

  /** A timer that is overdue behind a long task waits about this long for a sibling loop. */
  private static final long RELIEF_PERIOD_NANOS = MILLISECONDS.toNanos(10);

  /** Oversleeping by this much is ordinary: Windows's timer ticks every 16 ms. */
  static final long JITTER_NANOS = MILLISECONDS.toNanos(20);

  private static final Watchdog SHARED = new Watchdog(System::nanoTime, GarbageTime::nanosWithin);

  private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
  private final Warnings warnings = new Warnings();
  private final LongSupplier clock;
  private final LongUnaryOperator collectionNanos;

  /** Written under this object's lock. */
  private volatile @Nullable Thread thread;

  /** Set before a last check for news, so that a loop either is seen by it or sees this. */
  private volatile boolean dormant;

  /** The time for which the JVM has been seen running. */
  private long runningNanos;

  // What the last look left.
  private long lookedAtNanos;
  private long dueNanos;
  private long periodNanos = Nanos.NEVER;
  private long shortestLimitNanos;

  /** The operator tells how much of a time that has just passed went to collecting garbage. */
  Watchdog(LongSupplier clock, LongUnaryOperator collectionNanos) {
    this.clock = clock;
    this.collectionNanos = collectionNanos;
  }

  /** Watches a loop that is about to run, until it ends. */
  public static void watch(Engine engine, long limitNanos) {
    SHARED.add(engine, limitNanos);
    SHARED.startOrRouse();
  }

  void add(Engine engine, long limitNanos) {
    Watch watch = new Watch(engine, limitNanos, this, warnings);
    watch.begin(Flight.wantsSlowCallbacks());
    watches.add(watch);
  }

  /** Looks at the loops once, and returns the time to the next look, which may be never. */
  long look() {
    long nowNanos = clock.getAsLong();
    if (periodNanos != Nanos.NEVER) {
      passTime(nowNanos);
    }
    boolean recording = Flight.wantsSlowCallbacks();
    boolean anyAwake = false;
    long longestPeriodNanos = LONGEST_PERIOD_NANOS;
    shortestLimitNanos = Nanos.NEVER;
    dormant = false;
    for (Watch watch : watches) {
      watch.record(recording);
      // A fresh reading, since logging the last loop's stall may have taken long.
      anyAwake |= watch.look(clock.getAsLong(), runningNanos);
      shortestLimitNanos = Math.min(shortestLimitNanos, watch.limitNanos);
      longestPeriodNanos = watch.hasSiblings() ? RELIEF_PERIOD_NANOS : longestPeriodNanos;
    }
    watches.removeIf(Watch::isOver);
    if (!anyAwake) {
      dormant = true;
      anyAwake = watches.stream().anyMatch(Watch::hasNews);
      dormant = !anyAwake;
    }
    long wantedNanos = Math.max(shortestLimitNanos / LOOKS_PER_LIMIT, SHORTEST_PERIOD_NANOS);
    periodNanos = anyAwake ? Math.min(wantedNanos, longestPeriodNanos) : Nanos.NEVER;
    lookedAtNanos = nowNanos;
    dueNanos = clock.getAsLong() + periodNanos;
    return periodNanos;
  }

  long nowNanos() {
    return clock.getAsLong();
  }

  void rouseIfDormant() {
    if (dormant) {
      rouse();
    }
  }

  void rouse() {
    LockSupport.unpark(thread);
  }

  static void rouseShared() {
    SHARED.rouse();
  }

  private void passTime(long nowNanos) {
    long lateNanos = nowNanos - dueNanos;
    long slackNanos = Math.max(periodNanos / 2, JITTER_NANOS);
    // A pause may have taken nearly all of the period too. A little must count, or a machine that
    // is always overloaded would never show a stall.
    runningNanos +=
        lateNanos > slackNanos
            ? periodNanos / 4
            : Math.min(nowNanos - lookedAtNanos, periodNanos + slackNanos);
    if (lateNanos > slackNanos && lateNanos >= shortestLimitNanos) {
      warnings.paused(lateNanos, collectionNanos.applyAsLong(lateNanos), nowNanos);
    }
  }

  private synchronized void startOrRouse() {
    if (thread != null) {
      rouse();
      return;
    }
    // It outlives its starter, and must hold on to nothing of that thread's.
    Thread own = new Thread(null, this::run, THREAD_NAME, 0, false);
    own.setDaemon(true);
    own.setContextClassLoader(Watchdog.class.getClassLoader());
    thread = own;
    try {
      own.start();
    } catch (OutOfMemoryError noThread) {
      thread = null; // The loop is worth more than its watch. The next one tries again.
    }
  }

  private void run() {
    while (true) {
      long waitNanos;
      try {
        waitNanos = look();
      } catch (RuntimeException | Error trouble) {
        // A full heap or a broken logger, and so nowhere to report it.
        periodNanos = Nanos.NEVER;
        waitNanos = LONGEST_PERIOD_NANOS;
      }
      if (endIfUnneeded()) {
        return;
      }
      Thread.interrupted(); // It would turn each wait into none.
      if (waitNanos == Nanos.NEVER) {
        LockSupport.park(this);
      } else {
        LockSupport.parkNanos(this, waitNanos);
      }
    }
  }

  private synchronized boolean endIfUnneeded() {
    if (watches.isEmpty()) {
      periodNanos = Nanos.NEVER;
      thread = null;
    }
    return thread == null;
  }
}
