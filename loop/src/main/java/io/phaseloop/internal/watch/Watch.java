package io.phaseloop.internal.watch;

import io.phaseloop.internal.engine.Census;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Probe;
import io.phaseloop.internal.engine.Stage;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The watch over one loop. The loop records nothing for it. Instead each look leaves a question, a
 * probe that the loop answers and removes as it next starts a callback, polls or sleeps. A question
 * that stays open means a stall, and the drain's progress then tells one slow callback from endless
 * ticks.
 *
 * <p>The watchdog's thread owns it, except for the probes and the volatile fields.
 */
final class Watch {
  /** A stack taken between two short ticks, or two functions of a pipeline, shows neither. */
  private static final int TRIES_FOR_A_NAME = 5;

  final long limitNanos;
  private final Question question = new Question();
  private final Steps steps = new Steps();
  private final Watchdog watchdog;
  private final Warnings warnings;

  // The loop's thread clears both as it ends, so that it is not held until the next look.
  private volatile @Nullable Engine engine;
  private volatile @Nullable Thread thread;

  /** The stall that has been reported and has not ended. The loop looks whether there is one. */
  private volatile @Nullable Stall stall;

  private @Nullable Probe recorder;
  private boolean over;
  private boolean wasIdle = true;
  private boolean followingDrain;
  private int stepsSeen;

  /** Kept for one more look, which may fall amid the ticks between two such steps. */
  private boolean sawIoStepBefore;

  /** Since when one callback, tick or microtask has been running, at the least. */
  private Moment callbackSince = new Moment(0, 0);

  /** Since when one drain has, if any has been seen. */
  private @Nullable Moment drainSince;

  /** A look, on the watchdog's two clocks. */
  private record Moment(long nanos, long runningNanos) {}

  Watch(Engine engine, long limitNanos, Watchdog watchdog, Warnings warnings) {
    this.engine = engine;
    this.limitNanos = limitNanos;
    this.watchdog = watchdog;
    this.warnings = warnings;
  }

  /** Called before the loop runs, and before the watchdog's thread knows of this watch. */
  void begin(boolean recording) {
    Engine loop = engine;
    if (loop != null) {
      record(recording);
      loop.probes().attach(question);
      var unused = loop.lifecycle().ended().thenRun(this::loopEnded);
    }
  }

  /** Whether the loop has ended, and a look has seen that. */
  boolean isOver() {
    return over;
  }

  /** Whether other loops could run the timers that are overdue on this one. */
  boolean hasSiblings() {
    Engine loop = engine;
    return loop != null && loop.hasSiblings();
  }

  /** Whether the loop has run or ended since the last look. */
  boolean hasNews() {
    return question.answered || engine == null;
  }

  /** Switches the events for slow callbacks on or off. */
  void record(boolean recording) {
    Engine loop = engine;
    if (loop != null && recording && recorder == null) {
      recorder = Flight.slowCallbacks(loop.name());
      loop.probes().attach(recorder);
    } else if (loop != null && !recording && recorder != null) {
      loop.probes().detach(recorder);
      recorder = null;
    }
  }

  /** Returns false if the loop will rouse the watchdog before it runs another callback. */
  boolean look(long nowNanos, long runningNanos) {
    Moment now = new Moment(nowNanos, runningNanos);
    Engine loop = engine;
    Thread own = thread;
    if (loop == null) {
      endStall(question.answered ? question.answeredAtNanos : nowNanos);
      over = true;
      return false;
    }
    if (question.answered) {
      startOver(loop, now, question.answeredAtNanos);
      wasIdle = false;
      question.answered = false;
      try {
        loop.probes().attach(question);
      } catch (OutOfMemoryError full) {
        question.answered = true; // A question that was never put must not pass for a stall.
      }
      return true;
    }
    boolean idle = own == null || Census.isAsleep(loop);
    if (idle || wasIdle) {
      startOver(loop, now, nowNanos);
    } else if (own != null) {
      loop.relieve();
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
    return loop.lifecycle().isPinned()
        && loop.poller().channels() == 0
        && own.getState() == Thread.State.RUNNABLE
        && !Census.isAwaited(loop);
  }

  private void report(Engine loop, Thread own, boolean draining, Moment since, Moment now) {
    String phase = Stage.name(loop.lifecycle().stage());
    long beforeNanos = watchdog.nowNanos();
    StackTraceElement[] stack = own.getStackTrace();
    // Some compiled loops hold off the taking of a stack until they end, and are then in it.
    boolean heldOff = watchdog.nowNanos() - beforeNanos > Watchdog.JITTER_NANOS;
    for (int i = 1; !heldOff && i < TRIES_FOR_A_NAME && CallbackNames.of(stack) == null; i++) {
      stack = own.getStackTrace();
    }
    if (!heldOff && (question.answered || (!draining && loop.drain().progress() != stepsSeen))) {
      return; // It has just ended, and the stack may be of an innocent callback.
    }
    String callback = CallbackNames.of(stack);
    Culprit culprit = steps.culprit;
    String queue = null;
    if (draining) {
      Probe.Kind kind = culprit != null ? culprit.kind : steps.kind;
      // An I/O step runs only once no tick or microtask is left, so those are not endless.
      queue =
          steps.sawIoStep || sawIoStepBefore
              ? Stall.IO_STEPS
              : kind == Probe.Kind.MICROTASK ? "microtasks" : "ticks";
      callback = callback == null && culprit != null ? culprit.name : callback;
    }
    Stall found = new Stall(loop.name(), phase, queue, callback, trim(stack), since.nanos);
    stall = found;
    Flight.stalled(found, now.nanos - since.nanos);
    warnings.began(found, now.nanos);
  }

  /** Leaves out the engine's frames below the callback, which are always the same. */
  private static StackTraceElement[] trim(StackTraceElement[] stack) {
    int end = CallbackNames.callbackFrame(stack);
    if (end < 0) {
      return stack;
    }
    while (!CallbackNames.isEngine(stack[end])) {
      end++;
    }
    return Arrays.copyOf(stack, end + 1);
  }

  private void endStall(long atNanos) {
    Stall ended = stall;
    if (ended != null) {
      stall = null;
      warnings.ended(ended, atNanos);
    }
  }

  private void loopEnded() {
    engine = null;
    thread = null;
    watchdog.rouseIfDormant();
  }

  private final class Question extends Probe {
    volatile boolean answered;
    volatile long answeredAtNanos;

    Question() {
      super(false);
    }

    @Override
    protected void begin(Kind kind, Object callback) {
      answer();
    }

    @Override
    protected void iteration() {
      answer();
    }

    @Override
    protected void sleep() {
      answer();
    }

    private void answer() {
      Engine loop = engine;
      if (loop != null) {
        loop.probes().detach(this);
      }
      thread = Thread.currentThread();
      answeredAtNanos = watchdog.nowNanos();
      answered = true;
      if (stall != null) {
        watchdog.rouse();
      } else {
        watchdog.rouseIfDormant();
      }
    }
  }

  private record Culprit(Probe.Kind kind, String name) {}

  /** Names one step of a drain between two looks. */
  private static final class Steps extends Probe {
    volatile Kind kind = Kind.TICK;
    volatile @Nullable Culprit culprit;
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
          culprit = new Culprit(begun, name);
        }
      }
    }
  }
}
