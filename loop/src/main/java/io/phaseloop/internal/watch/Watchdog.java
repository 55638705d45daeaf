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
 * does not wake while all loops sleep, and ends with the last of them. It goes by real time, also
 * for a loop with a virtual clock.
 *
 * <p>If the watchdog wakes much too late, the whole JVM was stopped, and the loops with it. That
 * time is reported as a pause, and is not blamed on any callback.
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

  private static final long LATELY_NANOS = MILLISECONDS.toNanos(2000);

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

  /** The figures of {@code LoopStatus}, and whether the loop serves sockets. */
  public record Status(
      String name,
      double utilization,
      long meanDelayNanos,
      long maxDelayNanos,
      long blockedNanos,
      @Nullable String blockedBy,
      boolean servesSockets) {}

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

  /**
   * Whether the thread sleeps until a loop wakes it. It is set before a last look for loops that
   * have run, so a loop that starts just then is either seen by that look or sees this.
   */
  private volatile boolean dormant;

  /** A clock that leaves out the JVM's long pauses. The stall limit is judged by it. */
  private long runningNanos;

  /** A clock that leaves out short pauses too. The much smaller threshold is judged by it. */
  private long steadyNanos;

  private long pausedNanos;
  private boolean hasSampled;
  private long sampledAtNanos;

  // What the last look left.
  private long lookedAtNanos;
  private long dueNanos;
  private long periodNanos = Nanos.NEVER;
  private long usualPeriodNanos = RELIEF_PERIOD_NANOS;
  private long shortestLimitNanos;
  private long shortestThresholdNanos;

  /**
   * {@code collectionNanos} tells how much of a pause that has just ended was garbage collection.
   */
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
      anySiblings = anySiblings || watch.hasSiblings();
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

  /** CPU time is read only after the first stall, since it loads the JDK's management classes. */
  boolean hasSampled() {
    return hasSampled;
  }

  boolean hasSampledLately() {
    return hasSampled && lookedAtNanos - sampledAtNanos < LATELY_NANOS;
  }

  long cpuNanos(Thread loopThread) {
    return cpuNanos.applyAsLong(loopThread);
  }

  void sampled(Engine loop, Culprit culprit) {
    hasSampled = true;
    sampledAtNanos = culprit.atNanos();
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
    // After a late wake-up we cannot tell how much of the period the JVM ran. A quarter is counted,
    // because with none a machine that is always overloaded would never show a stall.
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
    // It outlives the calling thread, so it inherits neither thread-locals nor a class loader.
    Thread own = new Thread(null, this::run, THREAD_NAME, 0, false);
    own.setDaemon(true);
    own.setContextClassLoader(Watchdog.class.getClassLoader());
    thread = own;
    try {
      own.start();
    } catch (OutOfMemoryError noThread) {
      thread = null; // The loop starts unwatched. The next loop to start tries again.
    }
  }

  private void run() {
    while (true) {
      long waitNanos;
      try {
        waitNanos = look();
      } catch (RuntimeException | Error trouble) {
        // The likely causes are a full heap and a broken logger, so it cannot be logged.
        periodNanos = Nanos.NEVER;
        waitNanos = LONGEST_PERIOD_NANOS;
      }
      if (endIfUnneeded()) {
        return;
      }
      Thread.interrupted(); // A pending interrupt would make every park return at once.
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
