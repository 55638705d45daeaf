package io.phaseloop.internal.stepping;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.util.concurrent.EventExecutor;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.TestDriver;
import io.phaseloop.internal.io.InFlightTraffic;
import io.phaseloop.internal.io.PipelineEnds;
import io.phaseloop.internal.probe.Probe;
import io.phaseloop.internal.timer.Timers;
import io.phaseloop.internal.util.Nanos;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a test's loop. The iterations are the real ones, but where a real loop would sleep until a
 * timer, this one moves the clock there. The test's thread owns it.
 *
 * <p>A <em>stretch</em> is one call of {@link #run}. Its <em>patience</em> is the real time that it
 * may take before the test fails.
 */
public final class Stepper implements TestDriver {
  /** The jumps after which a stretch with no time limit is taken to have no end. */
  public static final int MOST_JUMPS = 1_000_000;

  /** While the loop waits in real time, it looks at its sockets this often. */
  private static final long NAP_NANOS = MILLISECONDS.toNanos(1);

  /** The most patience that one step uses up, so that a stop in a debugger fails no test. */
  private static final long LONGEST_STEP_NANOS = MILLISECONDS.toNanos(100);

  /**
   * Where a stretch ends.
   *
   * @param untilNanos the time to stop at, or {@link Nanos#NEVER}
   * @param waitsForWork whether the clock stands still for work that is under way elsewhere
   * @param reached ends the stretch early
   * @param openToOthers whether a thread that the loop knows nothing of may bring that about
   */
  public record Goal(
      long untilNanos, boolean waitsForWork, BooleanSupplier reached, boolean openToOthers) {}

  /** How a stretch ended. */
  public enum End {
    /** At its goal, at an error for the test, or because the loop was told to close. */
    STOPPED,
    NOTHING_LEFT,
    ENDLESS_TIMERS,
    /** Patience ran out while callbacks kept coming. */
    NEVER_IDLE,
    /** Patience ran out while the loop waited. */
    WAITED_IN_VAIN
  }

  private final InFlightTraffic traffic = new InFlightTraffic();
  private final Engine engine;
  private final VirtualTime time;
  private final PipelineEnds pipelineEnds;

  // The stretch that is running.
  private Goal goal = new Goal(0, false, () -> true, false);
  private @Nullable End end;
  private long patienceNanos;
  private long lookedAtNanos;
  private int jumps;

  /** Takes over an engine that does not run yet, and whose clock is to be {@link #time()}. */
  public Stepper(Engine engine) {
    this.engine = engine;
    this.time = new VirtualTime(engine);
    this.pipelineEnds = new PipelineEnds(time::fail);
  }

  public VirtualTime time() {
    return time;
  }

  public InFlightTraffic traffic() {
    return traffic;
  }

  /** Makes the calling thread the loop's, until {@link #finish}. */
  public void begin(EventExecutor nettyView) {
    engine.driveBy(this);
    engine.faults().divert(time::fail);
    engine.tasks().budgetByCount();
    engine
        .poller()
        .watch(
            channel -> {
              traffic.add(channel);
              pipelineEnds.add(channel);
            });
    engine.probes().attach(new DrainLimit());
    engine.lifecycle().beginHere(nettyView);
  }

  /** Closes the loop, and gives its thread back. Any thread may, between stretches. */
  public void finish(EventExecutor nettyView, long patience) {
    if (!engine.inLoop()) {
      engine.lifecycle().moveHere(nettyView);
    }
    setPatience(patience);
    engine.drain().run();
    // A detached job that gave the test its result may still be running. Wait for it, but only
    // briefly, since it may be stuck.
    setPatience(Math.min(patience, traffic.quietNanos()));
    while (time.detachedJobs() > 0 && !isOutOfPatience()) {
      nap();
    }
    setPatience(patience);
    engine.lifecycle().finishHere();
  }

  /** Runs a stretch. What the test did since the last one counts as a callback that has ended. */
  public End run(Goal next, long patience) {
    goal = next;
    end = null;
    jumps = 0;
    setPatience(patience);
    engine.drain().run();
    if (!mustStop()) {
      engine.timersPhase();
    }
    while (end == null && !mustStop()) {
      if (isOutOfPatience()) {
        end = End.NEVER_IDLE;
      } else {
        engine.iterate();
      }
    }
    engine.lifecycle().returnToMain();
    return end == null || mustStop() ? End.STOPPED : end;
  }

  /** Whether {@code Loop.run} would go on, or a detached job is under way. */
  public boolean isKeptAlive() {
    // Detached jobs first: whatever one hands to the loop is queued before it stops being counted.
    return time.detachedJobs() > 0
        || engine.hasWorkNow()
        || engine.timers().keepsAlive()
        || engine.handles().anyReferenced()
        || engine.jobs().inFlight() > 0
        || engine.poller().keepsAlive();
  }

  @Override
  public int detachedJobs() {
    return time.detachedJobs();
  }

  @Override
  public void poll() {
    pipelineEnds.stepBack();
    while (true) {
      boolean anyDetached = time.detachedJobs() > 0; // First, as in isKeptAlive.
      if (engine.poller().pollNow() > 0 || hasWorkNow() || mustStop()) {
        return;
      }
      if (!(goal.waitsForWork() && (anyDetached || hasWorkElsewhere())) && moveOn()) {
        return;
      }
      nap();
      if (isOutOfPatience()) {
        end = End.WAITED_IN_VAIN;
        return;
      }
    }
  }

  /** Nothing can happen at this instant. Returns false if only real time can bring more. */
  private boolean moveOn() {
    engine.timers().shared().refresh();
    long nextNanos = engine.timers().earliestDeadlineNanos();
    if (nextNanos > goal.untilNanos()) {
      time.moveTo(goal.untilNanos());
      end = End.STOPPED;
    } else if (nextNanos == Nanos.NEVER) {
      if (goal.openToOthers() || isKeptAlive() || engine.poller().channels() > 0) {
        return false;
      }
      end = End.NOTHING_LEFT;
    } else if (goal.untilNanos() == Nanos.NEVER && ++jumps > MOST_JUMPS) {
      end = End.ENDLESS_TIMERS;
    } else {
      time.moveTo(nextNanos);
    }
    return true;
  }

  private boolean mustStop() {
    return time.hasFailed() || engine.lifecycle().isClosing() || goal.reached().getAsBoolean();
  }

  private boolean hasWorkNow() {
    Timers timers = engine.timers();
    return engine.hasWorkNow()
        || !timers.admit()
        || timers.earliestDeadlineNanos() <= time.now(NANOSECONDS);
  }

  private boolean hasWorkElsewhere() {
    return engine.jobs().inFlight() > 0
        || time.detachedJobs() > 0
        || engine.handles().anyWorksElsewhere()
        || traffic.mayBeInFlight();
  }

  private void setPatience(long nanos) {
    patienceNanos = nanos;
    lookedAtNanos = System.nanoTime();
  }

  private boolean isOutOfPatience() {
    long nowNanos = System.nanoTime();
    patienceNanos -= Math.min(nowNanos - lookedAtNanos, LONGEST_STEP_NANOS);
    lookedAtNanos = nowNanos;
    return patienceNanos < 0;
  }

  /**
   * Sleeps for a moment. Work that the last check misses is only delayed by that moment, so the
   * check covers just the commonest kinds.
   */
  private void nap() {
    engine.drain().clearInterrupt();
    engine.doorbell().announceSleep(false, Nanos.NEVER, false);
    if (!engine.hasWorkNow()) {
      LockSupport.parkNanos(engine, NAP_NANOS);
    }
    engine.doorbell().announceAwake();
  }

  /** Cuts off ticks or microtasks that never end, which would not return to the stepper. */
  private final class DrainLimit extends Probe {
    /** Reading the clock costs more than a tick. */
    private static final int STEPS_PER_LOOK = 1024;

    private int steps;

    DrainLimit() {
      super(true);
    }

    @Override
    protected void end(Kind kind) {
      steps = kind == Kind.TICK || kind == Kind.MICROTASK ? steps + 1 : 0;
      if (steps > 0 && steps % STEPS_PER_LOOK == 0 && isOutOfPatience()) {
        engine.drain().discard();
        time.fail(
            new IllegalStateException(
                "Ticks or microtasks kept coming until the TestLoop's patience ran out, and the rest"
                    + " were dropped. Look for a nextTick or a promise that queues itself again"));
      }
    }
  }
}
