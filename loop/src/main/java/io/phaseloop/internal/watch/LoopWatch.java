package io.phaseloop.internal.watch;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.LoopCounters;
import io.phaseloop.internal.probe.Probe;
import io.phaseloop.internal.probe.Stage;
import org.jspecify.annotations.Nullable;

/**
 * The watchdog's state for one loop. The loop does not time its callbacks. Instead the watchdog
 * <em>looks</em> at it every few milliseconds, and each look leaves a {@link ProgressCheck} for the
 * loop to answer. A check that stays unanswered means a stall, which goes into the table once it
 * has passed the threshold, and gets a warning at the limit. If ticks and microtasks are still
 * being run meanwhile, the cause is an endless queue of them and not one slow callback.
 *
 * <p>The watchdog's thread owns it, except for the probes and the volatile fields.
 */
final class LoopWatch {
  final long limitNanos;
  final long thresholdNanos;
  private final Steps steps = new Steps();
  private final ProgressCheck progressCheck;
  private final StallSampler sampler;
  private final DelaySampler delay;
  private final Watchdog watchdog;
  private final Warnings warnings;

  /** The stall that has been warned of and has not ended. The loop reads it, to report its end. */
  private volatile @Nullable Stall stall;

  private @Nullable Probe recorder;
  private boolean over;
  private boolean wasIdle = true;
  private boolean followingDrain;
  private int stepsSeen;

  /** Whether the previous look saw an I/O step. This one may fall on the ticks between two. */
  private boolean sawIoStepBefore;

  /** The first look that found the present callback, tick or microtask running. */
  private Moment callbackSince = new Moment(0, 0);

  /** The first look that found the present run of ticks and microtasks, if there is one. */
  private @Nullable Moment drainSince;

  /** The time of a look: real, and without the JVM's pauses. */
  private record Moment(long nanos, long runningNanos) {}

  LoopWatch(
      Engine engine, long limitNanos, long thresholdNanos, Watchdog watchdog, Warnings warnings) {
    this.limitNanos = limitNanos;
    this.thresholdNanos = thresholdNanos;
    this.watchdog = watchdog;
    this.warnings = warnings;
    progressCheck = new ProgressCheck(engine, watchdog::nowNanos, this::answered);
    sampler =
        new StallSampler(watchdog, engine.name(), thresholdNanos, () -> progressCheck.answered);
    delay = new DelaySampler(watchdog);
  }

  /** Called before the loop runs, and before the watchdog's thread knows of this watch. */
  void begin(boolean recording) {
    Engine loop = progressCheck.engine;
    if (loop != null) {
      record(recording);
      progressCheck.ask(loop, 0);
      var unused = loop.lifecycle().ended().thenRun(this::loopEnded);
    }
  }

  /** Whether the loop has ended, and a look has seen that. */
  boolean isOver() {
    return over;
  }

  /** Whether other loops could run the timers that are overdue on this one. */
  boolean hasSiblings() {
    Engine loop = progressCheck.engine;
    return loop != null && loop.scheduling().hasSiblings();
  }

  boolean isAsleep() {
    Engine loop = progressCheck.engine;
    return loop == null || LoopCounters.isAsleep(loop);
  }

  /** Whether the loop has run or ended since the last look. */
  boolean hasNews() {
    return progressCheck.answered || progressCheck.engine == null;
  }

  long nanosToThreshold() {
    return sampler.nanosToThreshold();
  }

  boolean watches(Engine loop) {
    return loop.equals(progressCheck.engine);
  }

  /** Any thread. */
  long blockedNanos() {
    Engine loop = progressCheck.engine;
    Thread own = progressCheck.thread;
    return loop == null || own == null || progressCheck.answered || computesForScheduler(loop, own)
        ? 0
        : sampler.heldNanos();
  }

  /** Null once the loop has ended. Any thread. */
  Watchdog.@Nullable Status status() {
    Engine loop = progressCheck.engine;
    if (loop == null) {
      return null;
    }
    DelaySampler.Recent recent = delay.recent(loop);
    long blockedNanos = blockedNanos();
    Culprit culprit = blockedNanos == 0 ? null : sampler.latest();
    return new Watchdog.Status(
        loop.name(),
        recent.utilization(),
        recent.meanDelayNanos(),
        recent.maxDelayNanos(),
        blockedNanos,
        culprit == null ? null : culprit.name(),
        loop.poller().servesSockets());
  }

  /** Switches the events for slow callbacks on or off. */
  void record(boolean recording) {
    Engine loop = progressCheck.engine;
    if (loop != null && recording && recorder == null) {
      recorder = FlightRecording.slowCallbacks(loop.name(), sampler);
      loop.probes().attach(recorder);
    } else if (loop != null && !recording && recorder != null) {
      loop.probes().detach(recorder);
      recorder = null;
    }
  }

  /** Returns false if the loop will rouse the watchdog before it runs another callback. */
  boolean look(long nowNanos, long runningNanos) {
    Moment now = new Moment(nowNanos, runningNanos);
    Engine loop = progressCheck.engine;
    Thread own = progressCheck.thread;
    if (loop == null) {
      long endNanos = progressCheck.answered ? progressCheck.answeredAtNanos : nowNanos;
      sampler.end(endNanos);
      endStall(endNanos);
      over = true;
      return false;
    }
    delay.look(loop, nowNanos, watchdog.usualPeriodNanos());
    if (progressCheck.answered) {
      long movedAtNanos = progressCheck.answeredAtNanos;
      wasIdle = false;
      startOver(loop, now, movedAtNanos);
      // A fresh reading, since reporting the last stall may have taken long.
      long askedAtNanos = watchdog.nowNanos();
      long leadNanos = progressCheck.ask(loop, askedAtNanos);
      if (leadNanos >= 0 && !LoopCounters.isAsleep(loop)) {
        sampler.begin(askedAtNanos, leadNanos);
        // At this first look a busy loop is nearly always just busy, and the reading is a fifth of
        // the watchdog's work. It only helps to tell a lack of CPU, which comes in series.
        if (own != null && watchdog.hasSampledLately()) {
          sampler.readCpuTime(own);
        }
      }
      return true;
    }
    boolean idle = own == null || LoopCounters.isAsleep(loop);
    if (idle || wasIdle) {
      startOver(loop, now, nowNanos);
    } else if (own != null) {
      sampler.look(loop, own, isHarmless(loop, own));
      loop.scheduling().relieve();
      examine(loop, own, now);
    }
    wasIdle = idle;
    return !idle;
  }

  private void startOver(Engine loop, Moment now, long movedAtNanos) {
    if (followingDrain) {
      followingDrain = false;
      loop.probes().detach(steps);
    }
    callbackSince = now;
    drainSince = null;
    sampler.end(movedAtNanos);
    endStall(movedAtNanos);
  }

  private void examine(Engine loop, Thread own, Moment now) {
    if (!followingDrain) {
      followingDrain = true;
      stepsSeen = loop.drain().progress();
      steps.kind = Probe.Kind.TICK;
      steps.culprit = null;
      steps.sawIoStep = false;
      sawIoStepBefore = false;
      loop.probes().attach(steps);
    }
    loop.drain().attention();
    int count = loop.drain().progress();
    boolean draining = count != stepsSeen;
    stepsSeen = count;
    if (draining) {
      callbackSince = now;
      drainSince = drainSince == null ? now : drainSince;
      Stall reported = stall;
      if (reported != null && reported.queue() == null) {
        drainSince = now;
        endStall(now.nanos);
      }
    }
    Moment since = draining ? drainSince : callbackSince;
    if (stall == null
        && since != null
        && now.runningNanos - since.runningNanos >= limitNanos
        && now.nanos - since.nanos >= limitNanos
        && !isHarmless(loop, own)) {
      report(loop, own, draining, since, now);
    }
    if (draining) {
      steps.culprit = null;
      sawIoStepBefore = steps.sawIoStep;
      steps.sawIoStep = false;
    }
  }

  /** Long computations are what the shared schedulers are for, unless something waits for them. */
  private static boolean isHarmless(Engine loop, Thread own) {
    return computesForScheduler(loop, own) && !LoopCounters.isAwaited(loop);
  }

  private static boolean computesForScheduler(Engine loop, Thread own) {
    return loop.lifecycle().isPinned()
        && loop.poller().channels() == 0
        && own.getState() == Thread.State.RUNNABLE;
  }

  private void report(Engine loop, Thread own, boolean draining, Moment since, Moment now) {
    String phase = Stage.name(loop.lifecycle().stage());
    StackSample sample =
        StackSample.take(
            loop,
            own,
            StackSample.TRIES_FOR_A_NAME,
            watchdog::nowNanos,
            () -> progressCheck.answered || (!draining && loop.drain().progress() != stepsSeen));
    if (sample == null) {
      return;
    }
    String callback = sample.culprit().method();
    NamedStep culprit = steps.culprit;
    String queue = null;
    if (draining) {
      Probe.Kind kind = culprit != null ? culprit.kind : steps.kind;
      // An I/O step runs only once no tick or microtask is left, so those are not endless.
      queue =
          steps.sawIoStep || sawIoStepBefore
              ? Stall.IO_STEPS
              : kind == Probe.Kind.MICROTASK ? "microtasks" : "ticks";
      if (culprit != null && CallbackNames.callbackFrame(sample.stack()) < 0) {
        callback = culprit.name;
      }
    }
    Stall found =
        new Stall(
            loop.name(),
            phase,
            queue,
            callback,
            sample.culprit().route(),
            sample.stack(),
            since.nanos);
    stall = found;
    FlightRecording.stalled(found, now.nanos - since.nanos);
    warnings.began(found, now.nanos);
  }

  private void endStall(long atNanos) {
    Stall ended = stall;
    if (ended != null) {
      stall = null;
      warnings.ended(ended, atNanos);
    }
  }

  private void loopEnded() {
    progressCheck.engine = null;
    progressCheck.thread = null;
    watchdog.rouseIfDormant();
  }

  private void answered() {
    if (stall != null) {
      watchdog.rouse();
    } else {
      watchdog.rouseIfDormant();
    }
  }

  private record NamedStep(Probe.Kind kind, String name) {}

  /** Between two looks, finds the name of one tick or microtask that is a user's. */
  private static final class Steps extends Probe {
    volatile Kind kind = Kind.TICK;
    volatile @Nullable NamedStep culprit;
    volatile boolean sawIoStep;

    Steps() {
      super(true);
    }

    @Override
    protected void begin(Kind begun, Object callback) {
      if (begun == Kind.FLUSH) {
        sawIoStep = true;
      } else if (culprit == null && (begun == Kind.TICK || begun == Kind.MICROTASK)) {
        kind = begun;
        String name = CallbackNames.ofUser(callback);
        if (name != null) {
          culprit = new NamedStep(begun, name);
        }
      }
    }
  }
}
