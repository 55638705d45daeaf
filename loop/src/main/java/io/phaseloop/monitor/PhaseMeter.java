package io.phaseloop.monitor;

import io.phaseloop.Loop;
import io.phaseloop.Phase;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.probe.Probe;
import io.phaseloop.internal.support.Engines;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Counts a loop's callbacks and time by phase, until it is closed. It reads the clock for each
 * phase that runs something, not for each callback, and neither wakes the loop nor keeps it alive.
 * Thread-safe; a loop may have several.
 */
public final class PhaseMeter implements AutoCloseable {
  private static final int PHASES = Phase.values().length;

  private final Counter counter = new Counter();
  private final Engine engine;

  private PhaseMeter(Engine engine) {
    this.engine = engine;
  }

  /** Counts from the loop's next callback on. */
  public static PhaseMeter start(Loop loop) {
    PhaseMeter meter = new PhaseMeter(Engines.of(loop));
    meter.engine.probes().attach(meter.counter);
    return meter;
  }

  /** How many callbacks have begun in a phase. Ticks and microtasks are not counted. */
  public long callbacks(Phase phase) {
    return counter.callbacks.get(stage(phase));
  }

  /**
   * The real time spent in a phase, with its ticks and microtasks, and without waiting for work. It
   * grows each time that the phase is over.
   */
  public Duration time(Phase phase) {
    return Duration.ofNanos(counter.nanos.get(stage(phase)));
  }

  /** How many iterations have reached their poll phase. */
  public long iterations() {
    return counter.callbacks.get(PHASES);
  }

  /** Stops counting. The figures stay. */
  @Override
  public void close() {
    engine.probes().detach(counter);
  }

  @SuppressWarnings("EnumOrdinal") // The phases are declared in the order of their stages.
  private static int stage(Phase phase) {
    return phase.ordinal();
  }

  /** The loop's thread is the only writer. */
  private static final class Counter extends Probe {
    /** The last counts iterations. */
    final AtomicLongArray callbacks = new AtomicLongArray(PHASES + 1);

    final AtomicLongArray nanos = new AtomicLongArray(PHASES);
    private int stage = -1;
    private long sinceNanos;
    private boolean justEntered;

    Counter() {
      super(false);
    }

    @Override
    protected void phase(int next) {
      settle();
      stage = next;
      justEntered = true;
    }

    @Override
    protected void iteration() {
      add(callbacks, PHASES, 1);
      // Under a flood of tasks, one poll phase follows another.
      if (!justEntered) {
        settle();
      }
      justEntered = false;
    }

    @Override
    protected void sleep() {
      settle();
    }

    @Override
    protected void wake() {
      sinceNanos = System.nanoTime();
    }

    @Override
    protected void begin(Kind kind, Object callback) {
      add(callbacks, stage, 1);
    }

    @Override
    protected void exit() {
      settle();
    }

    private void settle() {
      long nowNanos = System.nanoTime();
      if (stage >= 0) {
        add(nanos, stage, nowNanos - sinceNanos);
      }
      sinceNanos = nowNanos;
    }

    private static void add(AtomicLongArray sums, int index, long amount) {
      sums.setRelease(index, sums.getPlain(index) + amount);
    }
  }
}
