package io.phaseloop.internal.engine;

import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Decides whether an idle loop spins before it sleeps, by keeping an account in CPU time: a spin
 * costs what it lasts, and earns the price of the wake-up that it avoided. With no credit there is
 * no spinning, so a loop whose work comes slowly burns nothing. Pool threads keep such an account
 * too. The thread that spins owns it.
 */
public final class SpinCredit {
  /** The CPU time of one sleep and wake-up, both threads together. */
  private static final long WAKE_UP_NANOS = 8_000;

  /** Long enough for a sleeping partner to wake and answer. */
  private static final long LONGEST_SPIN_NANOS = 60_000;

  private static final long MOST_CREDIT_NANOS = 8 * LONGEST_SPIN_NANOS;

  /**
   * When two loops keep waking each other, each wait lasts about one wake-up, so neither earns
   * credit, though both would gain if both spun. A run of sleeps shorter than this therefore gets
   * trial credit, ever more rarely while trials fail.
   */
  private static final long SHORT_SLEEP_NANOS = 200_000;

  private static final long TRIAL_CREDIT_NANOS = 3 * LONGEST_SPIN_NANOS;
  private static final int FEWEST_SLEEPS_PER_TRIAL = 32;
  private static final int MOST_SLEEPS_PER_TRIAL = 2048;

  private static final int CORES = Runtime.getRuntime().availableProcessors();

  /** The property lets the benchmarks measure what happens under a quota without having one. */
  private static final boolean HOST_ALLOWS =
      CORES > 1
          && !Boolean.getBoolean("io.phaseloop.internal.noSpin")
          && !CpuQuota.applies(Path.of("/"));

  private static final AtomicInteger LOOPS_AWAKE = new AtomicInteger();

  private long creditNanos;
  private int shortSleeps;
  private int sleepsPerTrial = FEWEST_SLEEPS_PER_TRIAL;

  public static void loopWoke() {
    LOOPS_AWAKE.incrementAndGet();
  }

  public static void loopSleeps() {
    LOOPS_AWAKE.decrementAndGet();
  }

  public static boolean hasSpareCore() {
    return HOST_ALLOWS && LOOPS_AWAKE.get() <= CORES;
  }

  /** Whether spinning can ever pay here. */
  public static boolean hostAllows() {
    return HOST_ALLOWS;
  }

  /** Spins for this long, touching nothing that other threads use. */
  public static void pause(long nanos) {
    for (long start = System.nanoTime(); System.nanoTime() - start < nanos; ) {
      Thread.onSpinWait();
    }
  }

  /** How long the loop may spin now; zero for not at all. */
  public long allowanceNanos() {
    return Math.min(creditNanos, LONGEST_SPIN_NANOS);
  }

  public void spun(long nanos, boolean avoidedWakeUp) {
    add((avoidedWakeUp ? WAKE_UP_NANOS : 0) - nanos);
    if (creditNanos == MOST_CREDIT_NANOS) {
      sleepsPerTrial = FEWEST_SLEEPS_PER_TRIAL;
    }
  }

  /** Notes that another thread woke the loop this long after it ran out of work. */
  public void wasWoken(long gapNanos) {
    if (gapNanos < WAKE_UP_NANOS) {
      add(WAKE_UP_NANOS - gapNanos);
    }
    if (gapNanos < SHORT_SLEEP_NANOS && ++shortSleeps >= sleepsPerTrial) {
      shortSleeps = 0;
      sleepsPerTrial = Math.min(2 * sleepsPerTrial, MOST_SLEEPS_PER_TRIAL);
      creditNanos = Math.max(creditNanos, TRIAL_CREDIT_NANOS);
    }
  }

  private void add(long nanos) {
    creditNanos = Math.max(0, Math.min(creditNanos + nanos, MOST_CREDIT_NANOS));
  }
}
