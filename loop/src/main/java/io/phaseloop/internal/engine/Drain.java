package io.phaseloop.internal.engine;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.probe.Probe;
import io.phaseloop.internal.probe.Probe.Kind;
import io.phaseloop.internal.probe.Probes;
import io.phaseloop.internal.util.Ring;
import io.phaseloop.internal.util.Scope;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What follows every callback: ticks, then microtasks, until neither is left; then the report of
 * rejections that are still unhandled. The loop's thread owns it.
 */
public final class Drain {
  /**
   * The limit of {@link #descend()}. It comes to about a thousand frames, which fit a small stack.
   */
  private static final int DEEPEST_NESTING = 64;

  /**
   * How many ticks run between two checks for probes. Checking before each would add a tenth to a
   * tick's cost.
   */
  private static final int TICKS_PER_LOOK = 1024;

  private final Ring<Runnable> ticks = new Ring<>();
  private final Ring<Runnable> microtasks = new Ring<>();
  private final Ring<Runnable> last = new Ring<>();
  private final Ring<Rejection> rejections = new Ring<>();
  private final Ring<Rejection> handledLate = new Ring<>();
  private final Listeners<Throwable> unhandledListeners = new Listeners<>();
  private final Listeners<Throwable> handledLateListeners = new Listeners<>();
  private final AsyncFunctions asyncFunctions = new AsyncFunctions();
  private final Faults faults;
  private final Probes prober;

  // The attached probes, and those of them that also follow ticks and microtasks; null for none.
  // Any thread may write them. They are kept here, not in Probes, to save a load before every
  // callback.
  volatile Probe @Nullable [] probes;
  volatile Probe @Nullable [] drainProbes;

  /** Whether a probe is following the microtask that runs now, and must see its successor too. */
  private boolean probingMicrotask;

  /** Whether any of the queues may hold something. */
  private boolean due;

  private boolean interrupted;
  private int nesting;

  Drain(Faults faults, IntSupplier stage) {
    this.prober = new Probes(stage, this::probesChanged);
    this.faults = faults;
  }

  public void addTick(Runnable tick) {
    ticks.add(tick);
    due = true;
  }

  public void addMicrotask(Runnable microtask) {
    microtasks.add(microtask);
    due = true;
  }

  /**
   * Limits recursion, as when each stage of a pipeline calls the next. If it returns true, make the
   * call and then {@link #ascend()}. If false, the stack is too deep, and the caller must continue
   * from a tick.
   */
  public boolean descend() {
    if (nesting == DEEPEST_NESTING) {
      return false;
    }
    nesting++;
    return true;
  }

  /** Ends a call that {@link #descend()} allowed. */
  public void ascend() {
    nesting--;
  }

  /** Queues a step for when no tick or microtask is left, such as a flush of what they wrote. */
  public void addLast(Runnable step) {
    last.add(step);
    due = true;
  }

  /**
   * With none queued, a promise may skip microtasks that would only pass a value on: no other
   * callback could run in between and notice.
   */
  public boolean hasMicrotasks() {
    return !microtasks.isEmpty();
  }

  /** Whether a tick, a microtask or a last step follows what is running. */
  public boolean hasMore() {
    return !ticks.isEmpty() || !microtasks.isEmpty() || !last.isEmpty();
  }

  /** Whether the microtask that is running may run the next step of its chain itself. */
  public boolean mayRunSuccessor() {
    return microtasks.isEmpty() && !probingMicrotask;
  }

  /** Changes with every step of a drain. Any thread. */
  public int progress() {
    return ticks.progress() + microtasks.progress() + last.progress();
  }

  int estimatedTicks() {
    return ticks.estimatedSize();
  }

  int estimatedMicrotasks() {
    return microtasks.estimatedSize();
  }

  /** Notes that a promise with no handler was rejected. */
  public Rejection rejected(Throwable reason, Scope.@Nullable FailureTaker owner) {
    Rejection rejection = new Rejection(reason, owner);
    rejections.add(rejection);
    due = true;
    return rejection;
  }

  /** Notes that the promise of this rejection has got its first handler. */
  public void handled(Rejection rejection) {
    rejection.handled = true;
    if (rejection.reported) {
      handledLate.add(rejection);
      due = true;
    }
  }

  public AsyncFunctions asyncFunctions() {
    return asyncFunctions;
  }

  public Listeners<Throwable> unhandledListeners() {
    return unhandledListeners;
  }

  public Listeners<Throwable> handledLateListeners() {
    return handledLateListeners;
  }

  /** Runs one callback of a phase, and its drain. */
  void call(Runnable callback) {
    call(Kind.CALLBACK, callback);
  }

  void call(Kind kind, Runnable callback) {
    try {
      Probe[] following = probes;
      if (following == null) {
        callback.run();
      } else {
        prober.run(following, kind, callback);
      }
    } catch (Throwable error) {
      faults.uncaught(error);
    }
    run();
  }

  private void probesChanged(Probe @Nullable [] all, Probe @Nullable [] inDrain) {
    drainProbes = inDrain;
    probes = all;
    attention();
  }

  Probes prober() {
    return prober;
  }

  /** Returns whether something was queued, or another thread asked for {@link #attention()}. */
  public boolean run() {
    clearInterrupt();
    if (!due) {
      return false;
    }
    runQueued();
    return true;
  }

  /**
   * Makes the next {@link #run()} return true, so that a run of tasks checks for probes. Any
   * thread. A drain that is just ending may overwrite the request, which only delays the check by
   * one batch of tasks.
   */
  public void attention() {
    due = true;
  }

  /** An interrupt means nothing to a loop, and must not break the next callback or the sleep. */
  public void clearInterrupt() {
    if (Thread.interrupted()) {
      interrupted = true;
    }
  }

  boolean sawInterrupt() {
    return interrupted;
  }

  /** The drain that follows the exit listeners, as in Node. */
  void runWithoutTicks() {
    do {
      runMicrotasks();
    } while (reportRejections());
  }

  private void runMicrotasks() {
    for (Runnable microtask; (microtask = microtasks.poll()) != null; ) {
      try {
        Probe[] following = drainProbes;
        if (following == null) {
          microtask.run();
        } else {
          runProbed(following, microtask);
        }
      } catch (Throwable error) {
        uncaught(error);
      }
      clearInterrupt();
    }
  }

  private void runProbed(Probe[] following, Runnable microtask) {
    probingMicrotask = true;
    try {
      prober.run(following, Kind.MICROTASK, microtask);
    } finally {
      probingMicrotask = false;
    }
  }

  public void discard() {
    ticks.clear();
    microtasks.clear();
    last.clear();
    rejections.clear();
    handledLate.clear();
  }

  private void runQueued() {
    if (faults.failure() != null) {
      discard();
    }
    do {
      do {
        runTicks();
        runMicrotasks();
      } while (!ticks.isEmpty() || runLast());
    } while (reportRejections());
    due = false;
  }

  private void runTicks() {
    while (!ticks.isEmpty()) {
      Probe[] following = drainProbes;
      if (following == null) {
        runStrideOfTicks();
      } else {
        runProbedTick(following);
      }
    }
  }

  private void runStrideOfTicks() {
    Runnable tick;
    for (int left = TICKS_PER_LOOK; left > 0 && (tick = ticks.poll()) != null; left--) {
      try {
        tick.run();
      } catch (Throwable error) {
        uncaught(error);
      }
      clearInterrupt();
    }
  }

  private void runProbedTick(Probe[] following) {
    try {
      prober.run(following, Kind.TICK, requireNonNull(ticks.poll()));
    } catch (Throwable error) {
      uncaught(error);
    }
    clearInterrupt();
  }

  /** Runs one step, if there is one. What it queues is drained before the next. */
  private boolean runLast() {
    Runnable step = last.poll();
    if (step == null) {
      return false;
    }
    try {
      Probe[] following = drainProbes;
      if (following == null) {
        step.run();
      } else {
        prober.run(following, Kind.FLUSH, step);
      }
    } catch (Throwable error) {
      uncaught(error);
    }
    clearInterrupt();
    return true;
  }

  /** Returns whether listeners may have queued more. */
  private boolean reportRejections() {
    if (rejections.isEmpty() && handledLate.isEmpty()) {
      return false;
    }
    for (Rejection late; (late = handledLate.poll()) != null; ) {
      tell(handledLateListeners, late.reason);
      clearInterrupt();
    }
    // As in Node, first decide which rejections are unhandled, then report them all. A handler that
    // a listener attaches meanwhile does not prevent a report.
    Rejection rejection;
    for (int left = rejections.size();
        left > 0 && (rejection = rejections.poll()) != null;
        left--) {
      Scope.FailureTaker owner = rejection.owner;
      rejection.owner = null;
      if (!rejection.handled && !faults.excused().offer(rejection.reason, owner)) {
        rejection.reported = true;
        rejections.add(rejection);
      }
    }
    // Promises that a listener rejects are left for the next pass, so that ticks and microtasks can
    // still handle them.
    for (int left = rejections.size();
        left > 0 && (rejection = rejections.poll()) != null;
        left--) {
      if (!tell(unhandledListeners, rejection.reason)) {
        uncaught(rejection.reason);
      }
      clearInterrupt();
    }
    return true;
  }

  private boolean tell(Listeners<Throwable> listeners, Throwable reason) {
    try {
      return listeners.emit(reason);
    } catch (Throwable error) {
      uncaught(error);
      return true;
    }
  }

  /**
   * Once the loop is winding down, a fatal error no longer throws {@link Halt}, so the queues are
   * dropped here.
   */
  private void uncaught(Throwable error) {
    faults.uncaught(error);
    if (faults.failure() != null) {
      discard();
    }
  }
}
