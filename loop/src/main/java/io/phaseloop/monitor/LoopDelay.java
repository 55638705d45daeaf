package io.phaseloop.monitor;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.internal.timer.TimerNode;
import io.phaseloop.internal.timer.Timers;
import io.phaseloop.internal.util.Nanos;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/**
 * How late a loop runs a timer, as a histogram: Node's {@code monitorEventLoopDelay}. Thread-safe.
 *
 * <p>It samples on the loop's clock until it is closed, which wakes the loop but does not keep it
 * alive. Unlike Node's, the values leave out the sampling interval, so an idle loop reads about
 * zero; and a stall counts for every sample that it prevented, also while it still lasts.
 */
public final class LoopDelay implements AutoCloseable {
  private static final Duration USUAL_INTERVAL = Duration.ofMillis(10);
  private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(1);

  /** A longer delay counts as this. It bounds the work of filling in the prevented samples. */
  private static final long LONGEST_NANOS = TimeUnit.HOURS.toNanos(1);

  static {
    // HdrHistogram has no module name, so some builds leave it on the class path.
    LoopDelay.class.getModule().addReads(LoopDelay.class.getClassLoader().getUnnamedModule());
  }

  private final Sampler sampler = new Sampler();
  private final Timers timers;
  private final long intervalNanos;

  // This field and the next are guarded by the histogram's lock. Readers hold it only to copy, so
  // the loop never waits long.
  private final Histogram recorded = new Histogram(LONGEST_NANOS, 2);
  private long dueNanos = Nanos.NEVER;

  private LoopDelay(Engine engine, long intervalNanos) {
    this.timers = engine.timers();
    this.intervalNanos = intervalNanos;
  }

  /** Samples every 10 ms. */
  public static LoopDelay start(Loop loop) {
    return start(loop, USUAL_INTERVAL);
  }

  /**
   * Samples at this interval, of at least a millisecond. A loop that has closed gives no samples.
   */
  public static LoopDelay start(Loop loop, Duration interval) {
    if (requireNonNull(interval, "interval must not be null").compareTo(SHORTEST_INTERVAL) < 0) {
      throw new IllegalArgumentException("interval must be at least 1 ms, not " + interval);
    }
    LoopDelay delay = new LoopDelay(Engines.of(loop), Nanos.of(interval));
    delay.begin();
    return delay;
  }

  /** The delay that this percentage of the samples, from 0 to 100, did not exceed. Within 1%. */
  public Duration percentile(double percent) {
    if (!(percent >= 0 && percent <= 100)) {
      throw new IllegalArgumentException("percent must be from 0 to 100, not " + percent);
    }
    return Duration.ofNanos(histogram().getValueAtPercentile(percent));
  }

  public Duration max() {
    return Duration.ofNanos(histogram().getMaxValue());
  }

  public Duration mean() {
    return Duration.ofNanos(Math.round(histogram().getMean()));
  }

  /** A copy of the samples so far, in nanoseconds. */
  @SuppressWarnings("exports") // The module descriptor says why it is not required transitively.
  public Histogram histogram() {
    Histogram copy;
    long overdueNanos;
    synchronized (recorded) {
      copy = recorded.copy();
      overdueNanos = timers.nowNanos() - dueNanos;
    }
    if (overdueNanos > intervalNanos) {
      record(copy, overdueNanos);
    }
    return copy;
  }

  /** Forgets the samples so far. A stall that still lasts will be counted whole. */
  public void reset() {
    synchronized (recorded) {
      recorded.reset();
    }
  }

  /** Stops sampling. The samples stay. */
  @Override
  public void close() {
    stop();
    timers.cancel(sampler);
  }

  private void begin() {
    synchronized (recorded) {
      dueNanos = Nanos.after(timers.nowNanos(), intervalNanos);
    }
    timers.setReferenced(sampler, false); // Touches only the timer, which is not yet shared.
    if (!timers.schedule(sampler, intervalNanos)) {
      stop();
    }
  }

  private void stop() {
    synchronized (recorded) {
      long overdueNanos = timers.nowNanos() - dueNanos;
      if (overdueNanos > intervalNanos) {
        record(recorded, overdueNanos);
      }
      dueNanos = Nanos.NEVER;
    }
  }

  private void record(Histogram histogram, long lateNanos) {
    histogram.recordValueWithExpectedInterval(Math.min(lateNanos, LONGEST_NANOS), intervalNanos);
  }

  private final class Sampler extends TimerNode {
    @Override
    public void run() {
      long nowNanos = timers.nowNanos();
      long nextNanos = Nanos.after(nowNanos, intervalNanos);
      synchronized (recorded) {
        if (dueNanos == Nanos.NEVER) {
          return;
        }
        record(recorded, nowNanos - deadlineNanos());
        dueNanos = nextNanos;
      }
      timers.setAt(this, nextNanos);
    }

    @Override
    protected boolean waitsForTasks() {
      return false;
    }

    @Override
    protected void abandon() {
      stop();
    }
  }
}
