package io.phaseloop.internal.timeline;

import io.phaseloop.internal.engine.Drain;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.LoopCounters;
import io.phaseloop.internal.pool.Job;
import io.phaseloop.internal.probe.Probe;
import io.phaseloop.internal.timeline.Span.Activity;
import io.phaseloop.internal.watch.CallbackNames;
import io.phaseloop.internal.watch.Culprit;
import io.phaseloop.internal.watch.Watchdog;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes one loop's events to its track. Any thread may make, stop and read it.
 *
 * <p>Reading the clock is most of the cost. So within a drain one reading ends a span and begins
 * the next, and a run of ticks or of microtasks with no user's code in reach is a single span.
 */
final class LoopTracker extends Probe implements Watchdog.Observer {
  private static final String LIBRARY = "library code";
  private static final int MOST_CULPRITS = 10_000;

  private final Track track;
  private final long sinceNanos;
  private final long idleNanosAtFirst;

  // Guarded by this object.
  private final List<Culprit> culprits = new ArrayList<>();
  private @Nullable Engine engine;
  private @Nullable Activity opening;

  /** Null once stopped, so that the loop is not held. The loop may see that late. */
  private @Nullable Drain drain;

  // The rest belongs to the loop's thread.
  private boolean heard;

  /** Whether the last span is over, and waits for the next event to give it a time. */
  private boolean endIsOwed;

  /** The kind of library code that may join the last span. */
  private @Nullable Kind libraryRun;

  // The last I/O step of this drain, which comes again for each pipelined request. Stopping drops
  // it.
  private @Nullable Object step;
  private String stepName = LIBRARY;

  LoopTracker(Engine engine, Track track) {
    super(true);
    this.engine = engine;
    this.drain = engine.drain();
    this.track = track;
    this.sinceNanos = System.nanoTime();
    this.idleNanosAtFirst = idleNanos(engine);
  }

  /** Leaves the loop and lets go of it. */
  synchronized void stop() {
    if (engine != null) {
      judgeOpening();
      engine.probes().detach(this);
      Watchdog.shared().ignore(this);
      engine = null;
      drain = null;
      step = null;
    }
  }

  synchronized Recording.Strand strand(long leadNanos) {
    return new Recording.Strand(
        track,
        track.size(),
        opening,
        sinceNanos - track.originNanos,
        leadNanos,
        List.copyOf(culprits));
  }

  @Override
  public synchronized void sampled(Engine loop, Culprit culprit) {
    if (loop.equals(engine) && culprits.size() < MOST_CULPRITS) {
      culprits.add(culprit);
    }
  }

  /**
   * Works out what the loop was doing when recording began. A probe is not told of a sleep or a
   * callback that is under way, so this goes by the loop's idle time.
   */
  private synchronized void judgeOpening() {
    if (engine != null && opening == null && !engine.lifecycle().isTerminated()) {
      long idleNanos = idleNanos(engine) - idleNanosAtFirst;
      opening = 2 * idleNanos > System.nanoTime() - sinceNanos ? Activity.WAIT : Activity.UNSEEN;
    }
  }

  private static long idleNanos(Engine engine) {
    return LoopCounters.of(engine).times().idleNanos();
  }

  @Override
  protected void phase(int stage) {
    if (!heard) {
      heard = true;
      judgeOpening();
    }
    mark(Track.PHASE + stage, null);
  }

  @Override
  protected void sleep() {
    mark(Track.SLEEP, null);
  }

  @Override
  protected void wake() {
    mark(Track.WAKE, null);
  }

  @Override
  protected void begin(Kind kind, Object callback) {
    int code = typeOf(kind).beginCode();
    if (kind == Kind.TICK || kind == Kind.MICROTASK) {
      String name = CallbackNames.ofUser(callback);
      if (name != null) {
        mark(code, name);
      } else if (endIsOwed && libraryRun == kind) {
        endIsOwed = false;
      } else {
        mark(code, LIBRARY);
        libraryRun = kind;
      }
    } else if (kind == Kind.FLUSH) {
      mark(code, nameOfStep(callback));
      // Ticks that follow a step finish its streams, and count as part of it.
      libraryRun = Kind.TICK;
    } else if (callback instanceof Job job) {
      mark(Activity.OUTCOME.beginCode(), CallbackNames.of(job));
      noteSubmission(track, job);
    } else {
      mark(code, CallbackNames.of(callback));
    }
  }

  @SuppressWarnings("ReferenceEquality") // The same object has the same name.
  private String nameOfStep(Object callback) {
    if (callback != step) {
      step = callback;
      stepName = CallbackNames.of(callback);
    }
    return stepName;
  }

  private void mark(int code, @Nullable String name) {
    long nowNanos = System.nanoTime();
    if (endIsOwed) {
      endIsOwed = false;
      track.add(nowNanos, Track.END, null);
    }
    libraryRun = null;
    track.add(nowNanos, code, name);
  }

  static void noteSubmission(Track track, Job job) {
    // One that was aborted or refused at once may never have been queued.
    if (job.queuedAtNanos() != 0) {
      track.add(job.queuedAtNanos(), Track.SUBMITTED, null);
    }
  }

  @Override
  protected void end(Kind kind) {
    Drain following = drain;
    if (!endIsOwed && following != null && following.hasMore()) {
      endIsOwed = true;
    } else {
      step = null;
      mark(Track.END, null);
    }
  }

  @Override
  protected void exit() {
    mark(Track.EXIT, null);
    stop();
  }

  private static Activity typeOf(Kind kind) {
    return switch (kind) {
      case CALLBACK -> Activity.CALLBACK;
      case TASK -> Activity.TASK;
      case SOCKET -> Activity.SOCKET;
      case TICK -> Activity.TICK;
      case MICROTASK -> Activity.MICROTASK;
      case FLUSH -> Activity.STEP;
    };
  }
}
