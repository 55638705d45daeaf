package io.phaseloop.internal.watch;

import static java.util.Comparator.comparingLong;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.util.Nanos;
import io.phaseloop.internal.watch.StallLog.Cause;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Follows one loop from the start of a callback to the end of its ticks and microtasks. Past the
 * threshold it takes stacks, ever less often, and at the end shares the time among their culprits.
 *
 * <p>The watchdog's thread owns it, except for the volatile fields.
 */
final class StallSampler {
  /** Reading a thread's CPU time is a system call, so shorter callbacks are spared it. */
  private static final long CPU_AFTER_NANOS = MILLISECONDS.toNanos(2);

  /**
   * A thread that got under a twentieth of a core over at least this long was kept from running.
   */
  private static final long CPU_WINDOW_NANOS = MILLISECONDS.toNanos(5);

  private static final int CPU_SHARE = 20;

  /**
   * The most that one stack is charged to the budget. Any more is the watchdog's own wait for a
   * core, unless the callback kept the JVM from stopping until its end, which stops all other
   * threads.
   */
  private static final long STACK_NANOS = MILLISECONDS.toNanos(2);

  private final List<StackSample> samples = new ArrayList<>();
  private final Watchdog watchdog;
  private final String loopName;
  private final long thresholdNanos;
  private final BooleanSupplier movedOn;

  private boolean following;
  private boolean lookedAt;
  private long startNanos;
  private long steadyAtStartNanos;
  private long pausedAtStartNanos;
  private long sampleDueNanos;

  /** Whether the threshold was passed at a time when no stack could be afforded. */
  private boolean unsampled;

  private boolean unsampledWaiting;

  // The first and the last reading of the thread's CPU time, negative for none, and their times.
  private long firstCpuNanos;
  private long firstCpuAtNanos;
  private long lastCpuNanos;
  private long lastCpuAtNanos;

  /** How long the present callback has held the loop, without the JVM's pauses. */
  private volatile long heldNanos;

  private volatile @Nullable Culprit latest;

  StallSampler(Watchdog watchdog, String loopName, long thresholdNanos, BooleanSupplier movedOn) {
    this.watchdog = watchdog;
    this.loopName = loopName;
    this.thresholdNanos = thresholdNanos;
    this.movedOn = movedOn;
  }

  long heldNanos() {
    return heldNanos;
  }

  /** What the present callback was last found in. */
  @Nullable Culprit latest() {
    return latest;
  }

  /** The time until the present callback reaches the threshold, unless a look has seen it do so. */
  long nanosToThreshold() {
    return following && (!lookedAt || heldNanos < thresholdNanos)
        ? Math.max(thresholdNanos - heldNanos, 0)
        : Nanos.NEVER;
  }

  /** Starts to follow a callback that has already run for about {@code leadNanos}. */
  void begin(long nowNanos, long leadNanos) {
    following = true;
    lookedAt = false;
    // Anything above the time between two looks may have been a pause of the JVM.
    heldNanos = Math.min(leadNanos, watchdog.longestStepNanos());
    startNanos = nowNanos - heldNanos;
    steadyAtStartNanos = watchdog.steadyNanos() - heldNanos;
    pausedAtStartNanos = watchdog.pausedNanos();
    sampleDueNanos = thresholdNanos;
    firstCpuNanos = -1;
    lastCpuNanos = -1;
  }

  /** The callback is still running. A harmless one keeps nothing waiting, and is not sampled. */
  void look(Engine loop, Thread own, boolean harmless) {
    if (!following) {
      return;
    }
    lookedAt = true;
    heldNanos = watchdog.steadyNanos() - steadyAtStartNanos;
    if (heldNanos >= sampleDueNanos && !harmless) {
      sampleDueNanos = heldNanos + Math.max(thresholdNanos / 2, heldNanos / 8);
      sample(loop, own);
    }
    readCpuTime(own);
  }

  void readCpuTime(Thread own) {
    if (following && heldNanos >= CPU_AFTER_NANOS && watchdog.hasSampled()) {
      long cpuNanos = watchdog.cpuNanos(own);
      long atNanos = watchdog.nowNanos();
      if (movedOn.getAsBoolean()) {
        return;
      }
      if (firstCpuNanos < 0) {
        firstCpuNanos = cpuNanos;
        firstCpuAtNanos = atNanos;
      }
      lastCpuNanos = cpuNanos;
      lastCpuAtNanos = atNanos;
    }
  }

  private void sample(Engine loop, Thread own) {
    long beforeNanos = watchdog.nowNanos();
    if (!watchdog.budget().allows(samples.isEmpty(), beforeNanos)) {
      unsampled = true;
      unsampledWaiting = own.getState() != Thread.State.RUNNABLE;
      return;
    }
    StackSample sample = StackSample.take(loop, own, 1, watchdog::nowNanos, movedOn);
    long tookNanos = watchdog.nowNanos() - beforeNanos;
    watchdog.budget().spend(movedOn.getAsBoolean() ? tookNanos : Math.min(tookNanos, STACK_NANOS));
    if (sample != null) {
      samples.add(sample);
      latest = sample.culprit();
      watchdog.sampled(loop, sample.culprit());
    }
  }

  /** The loop moved on at this time. */
  void end(long endNanos) {
    long seenNanos = heldNanos;
    following = false;
    heldNanos = 0;
    if (samples.isEmpty() && !unsampled) {
      return;
    }
    List<StackSample> taken = List.copyOf(samples);
    samples.clear();
    unsampled = false;
    latest = null;
    taken.forEach(sample -> sample.culprit().releaseRequest());
    long pausedNanos = watchdog.pausedNanos() - pausedAtStartNanos;
    long nanos = Math.max(endNanos - startNanos - pausedNanos, seenNanos);
    boolean waited =
        taken.isEmpty() ? unsampledWaiting : taken.stream().anyMatch(StackSample::waiting);
    if (!waited && gotNoCpu()) {
      watchdog.stalled(Cause.NO_CPU, loopName, null, nanos);
    } else if (taken.isEmpty()) {
      watchdog.stalled(waited ? Cause.WAITING : Cause.COMPUTING, loopName, null, nanos);
    } else {
      share(taken, endNanos, nanos);
    }
  }

  private boolean gotNoCpu() {
    long windowNanos = lastCpuAtNanos - firstCpuAtNanos;
    return firstCpuNanos >= 0
        && lastCpuNanos >= 0
        && windowNanos >= CPU_WINDOW_NANOS
        && lastCpuNanos - firstCpuNanos < windowNanos / CPU_SHARE;
  }

  /**
   * One callback may serve several requests, as a read of several Redis replies does. Each culprit
   * that was seen for longer than the threshold is a stall, and the longest also gets the rest of
   * the time.
   */
  private void share(List<StackSample> taken, long endNanos, long nanos) {
    Map<List<@Nullable String>, Share> shares = new LinkedHashMap<>();
    long fromNanos = startNanos;
    for (int i = 0; i < taken.size(); i++) {
      StackSample sample = taken.get(i);
      long toNanos =
          i + 1 == taken.size()
              ? Math.max(endNanos, fromNanos)
              : sample.culprit().atNanos()
                  + (taken.get(i + 1).culprit().atNanos() - sample.culprit().atNanos()) / 2;
      shares
          .computeIfAbsent(
              Arrays.asList(sample.method(), sample.culprit().route()), unused -> new Share())
          .add(sample, toNanos - fromNanos);
      fromNanos = toNanos;
    }
    double scale = (double) nanos / (double) Math.max(fromNanos - startNanos, 1);
    List<Share> others = new ArrayList<>(shares.values());
    Share chief = Collections.max(others, comparingLong(share -> share.nanos));
    others.remove(chief);
    long restNanos = nanos;
    for (Share other : others) {
      long itsNanos = Math.round((double) other.nanos * scale);
      if (itsNanos > thresholdNanos && other.samples.size() > 1) {
        restNanos -= itsNanos;
        report(other, itsNanos);
      }
    }
    report(chief, restNanos);
  }

  private void report(Share share, long nanos) {
    StackSample typical = share.typical();
    watchdog.stalled(typical.waiting() ? Cause.WAITING : Cause.COMPUTING, loopName, typical, nanos);
  }

  /** One culprit's part of a stall. */
  private static final class Share {
    final List<StackSample> samples = new ArrayList<>();
    long nanos;

    void add(StackSample sample, long itsNanos) {
      samples.add(sample);
      nanos += itsNanos;
    }

    /** A sample of the site that was seen most often. */
    StackSample typical() {
      List<String> sites =
          samples.stream().map(sample -> sample.waiting() + sample.site()).toList();
      String most =
          Collections.max(sites, comparingLong(site -> Collections.frequency(sites, site)));
      return samples.get(sites.indexOf(most));
    }
  }
}
