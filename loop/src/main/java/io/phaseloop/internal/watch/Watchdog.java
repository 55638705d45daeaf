package io.phaseloop.internal.watch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.util.Nanos;
import io.phaseloop.internal.watch.StallLog.Cause;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Looks at every watched loop once or twice per stall threshold, on one daemon thread. That thread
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

  /** A look this late still counts in full towards the threshold. */
  private static final long STEADY_SLACK_NANOS = MILLISECONDS.toNanos(2);

  private static final Watchdog SHARED =
      new Watchdog(System::nanoTime, GarbageTime::nanosWithin, CpuTime::nanos);

  /** Hears what the watchdog finds, on its thread. It must be quick. */
  public interface Observer {
    /** A loop that is held was found in this code. */
    default void sampled(Engine loop, Culprit culprit) {}

    /** One stall has ended. */
    default void stalled(StallLog.Row stall) {}

    /** A sample of a loop's delay. */
    default void delayed(Engine loop, long nanos) {}
  }

  /** The figures of {@code LoopStatus}, and whether the loop has sockets. */
  public record Status(
      String name,
      double utilization,
      long meanDelayNanos,
      long maxDelayNanos,
      long blockedNanos,
      @Nullable String blockedBy,
      boolean hasSockets) {}

  private final Set<LoopWatch> watches = ConcurrentHashMap.newKeySet();
  private final Warnings warnings = new Warnings();
  private final List<Observer> observers = new CopyOnWriteArrayList<>();
  private final StallLog log = new StallLog();
  private final SamplingBudget budget;
  private final ToLongFunction<Thread> cpuNanos;
  private final LongSupplier clock;
  private final LongUnaryOperator collectionNanos;

  /** Written under this object's lock. */
  private volatile @Nullable Thread thread;

  /** Set before a last check for news, so that a loop either is seen by it or sees this. */
  private volatile boolean dormant;

  /** The time for which the JVM has been seen running. */
  private long runningNanos;

  /** The same, without even short pauses, which matter beside the threshold. */
  private long steadyNanos;

  private long pausedNanos;
  private boolean hasSampled;

  // What the last look left.
  private long lookedAtNanos;
  private long dueNanos;
  private long periodNanos = Nanos.NEVER;
  private long usualPeriodNanos = RELIEF_PERIOD_NANOS;
  private long shortestLimitNanos;
  private long shortestThresholdNanos;

  /** The operator tells how much of a time that has just passed went to collecting garbage. */
  Watchdog(LongSupplier clock, LongUnaryOperator collectionNanos, ToLongFunction<Thread> cpuNanos) {
    this.budget = new SamplingBudget(clock.getAsLong());
    this.cpuNanos = cpuNanos;
    this.clock = clock;
    this.collectionNanos = collectionNanos;
  }

  public static Watchdog shared() {
    return SHARED;
  }

  /** Watches a loop that is about to run, until it ends. Either time may be {@link Nanos#NEVER}. */
  public static void watch(Engine engine, long limitNanos, long thresholdNanos) {
    SHARED.add(engine, limitNanos, thresholdNanos);
    SHARED.startOrRouse();
  }

  public StallLog log() {
    return log;
  }

  public List<Status> statuses() {
    return watches.stream().map(LoopWatch::status).filter(Objects::nonNull).toList();
  }

  /** How long the present callback has held this loop. Zero for a loop that is not watched. */
  public long blockedNanos(Engine loop) {
    return watches.stream()
        .filter(watch -> watch.watches(loop))
        .mapToLong(LoopWatch::blockedNanos)
        .sum();
  }

  public void observe(Observer observer) {
    observers.add(observer);
  }

  /** A call to the observer that is under way may still arrive. */
  public void ignore(Observer observer) {
    observers.remove(observer);
  }

  void add(Engine engine, long limitNanos, long thresholdNanos) {
    LoopWatch watch = new LoopWatch(engine, limitNanos, thresholdNanos, this, warnings);
    watch.begin(FlightRecording.wantsSlowCallbacks());
    watches.add(watch);
  }

  /** Looks at the loops once, and returns the time to the next look, which may be never. */
  long look() {
    long nowNanos = clock.getAsLong();
    if (periodNanos != Nanos.NEVER) {
      passTime(nowNanos);
    }
    boolean recording = FlightRecording.wantsSlowCallbacks();
    boolean anyAwake = false;
    boolean allAsleep = true;
    boolean anySiblings = false;
    long toThresholdNanos = Nanos.NEVER;
    shortestLimitNanos = Nanos.NEVER;
    shortestThresholdNanos = Nanos.NEVER;
    dormant = false;
    for (LoopWatch watch : watches) {
      watch.record(recording);
      // A fresh reading, since logging the last loop's stall may have taken long.
      anyAwake |= watch.look(clock.getAsLong(), runningNanos);
      allAsleep &= watch.isAsleep();
      shortestLimitNanos = Math.min(shortestLimitNanos, watch.limitNanos);
      shortestThresholdNanos = Math.min(shortestThresholdNanos, watch.thresholdNanos);
      toThresholdNanos = Math.min(toThresholdNanos, watch.nanosToThreshold());
      anySiblings |= watch.hasSiblings();
    }
    watches.removeIf(LoopWatch::isOver);
    if (!anyAwake) {
      dormant = true;
      anyAwake = watches.stream().anyMatch(LoopWatch::hasNews);
      dormant = !anyAwake;
    }
    // Under a light load these looks are a good part of all wake-ups. No callback is under way if
    // every loop is asleep, so none can pass the threshold before a whole one has gone by.
    long wantedNanos =
        Math.min(
            shortestLimitNanos / LOOKS_PER_LIMIT, shortestThresholdNanos / (allAsleep ? 1 : 2));
    long longestPeriodNanos =
        anySiblings ? RELIEF_PERIOD_NANOS * (allAsleep ? 2 : 1) : LONGEST_PERIOD_NANOS;
    usualPeriodNanos = Math.min(Math.max(wantedNanos, SHORTEST_PERIOD_NANOS), longestPeriodNanos);
    periodNanos =
        anyAwake
            ? Math.min(usualPeriodNanos, Math.max(toThresholdNanos, SHORTEST_PERIOD_NANOS))
            : Nanos.NEVER;
    lookedAtNanos = nowNanos;
    dueNanos = clock.getAsLong() + periodNanos;
    return periodNanos;
  }

  long nowNanos() {
    return clock.getAsLong();
  }

  long steadyNanos() {
    return steadyNanos;
  }

  long pausedNanos() {
    return pausedNanos;
  }

  long usualPeriodNanos() {
    return usualPeriodNanos;
  }

  /** The most that lies between two looks if nothing holds the watchdog up. */
  long longestStepNanos() {
    return usualPeriodNanos + STEADY_SLACK_NANOS;
  }

  SamplingBudget budget() {
    return budget;
  }

  /** A program with no stall is spared the classes behind {@link #cpuNanos}. */
  boolean hasSampled() {
    return hasSampled;
  }

  long cpuNanos(Thread loopThread) {
    return cpuNanos.applyAsLong(loopThread);
  }

  void sampled(Engine loop, Culprit culprit) {
    hasSampled = true;
    tell(observer -> observer.sampled(loop, culprit));
  }

  void stalled(Cause cause, @Nullable String loop, @Nullable StackSample sample, long nanos) {
    StallLog.Row stall = log.add(cause, loop, sample, nanos);
    tell(observer -> observer.stalled(stall));
  }

  void delayed(Engine loop, long nanos) {
    tell(observer -> observer.delayed(loop, nanos));
  }

  private void tell(Consumer<Observer> news) {
    for (Observer observer : observers) {
      try {
        news.accept(observer);
      } catch (RuntimeException refusal) {
        // A registry that refuses a meter must not end the watch, nor flood the log.
      }
    }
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
    steadyNanos += Math.min(nowNanos - lookedAtNanos, longestStepNanos());
    if (lateNanos > slackNanos) {
      pausedNanos += lateNanos;
      if (lateNanos >= Math.min(shortestLimitNanos, shortestThresholdNanos)) {
        reportPause(lateNanos, nowNanos);
      }
    }
  }

  private void reportPause(long pauseNanos, long nowNanos) {
    long collectedNanos = collectionNanos.applyAsLong(pauseNanos);
    if (pauseNanos >= shortestLimitNanos) {
      warnings.paused(pauseNanos, collectedNanos, nowNanos);
    }
    if (pauseNanos >= shortestThresholdNanos) {
      boolean collected = GarbageTime.explains(collectedNanos, pauseNanos);
      stalled(collected ? Cause.GARBAGE_COLLECTION : Cause.NO_CPU, null, null, pauseNanos);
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
