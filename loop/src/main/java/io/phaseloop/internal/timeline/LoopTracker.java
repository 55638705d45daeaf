package io.phaseloop.internal.timeline;

import io.phaseloop.internal.engine.Census;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Probe;
import io.phaseloop.internal.pool.Job;
import io.phaseloop.internal.timeline.Span.Activity;
import io.phaseloop.internal.watch.CallbackNames;
import org.jspecify.annotations.Nullable;

/** Writes one loop's events to its track. Any thread may make, stop and read it. */
final class LoopTracker extends Probe {
  private final Track track;
  private final long sinceNanos;
  private final long idleNanosAtFirst;

  // Guarded by this object.
  private @Nullable Engine engine;
  private @Nullable Activity opening;

  /** Belongs to the loop's thread. */
  private boolean heard;

  LoopTracker(Engine engine, Track track) {
    super(true);
    this.engine = engine;
    this.track = track;
    this.sinceNanos = System.nanoTime();
    this.idleNanosAtFirst = idleNanos(engine);
  }

  /** Leaves the loop and lets go of it. */
  synchronized void stop() {
    if (engine != null) {
      judgeOpening();
      engine.probes().detach(this);
      engine = null;
    }
  }

  synchronized Recording.Strand strand() {
    return new Recording.Strand(track, track.size(), opening, sinceNanos - track.originNanos);
  }

  /** A probe is told nothing of the sleep or the callback that it came in on. Idle time tells. */
  private synchronized void judgeOpening() {
    if (engine != null && opening == null && !engine.lifecycle().isTerminated()) {
      long idleNanos = idleNanos(engine) - idleNanosAtFirst;
      opening = 2 * idleNanos > System.nanoTime() - sinceNanos ? Activity.WAIT : Activity.UNSEEN;
    }
  }

  private static long idleNanos(Engine engine) {
    return Census.of(engine).times().idleNanos();
  }

  @Override
  protected void phase(int stage) {
    if (!heard) {
      heard = true;
      judgeOpening();
    }
    track.add(Track.PHASE + stage);
  }

  @Override
  protected void sleep() {
    track.add(Track.SLEEP);
  }

  @Override
  protected void wake() {
    track.add(Track.WAKE);
  }

  @Override
  protected void begin(Kind kind, Object callback) {
    if (callback instanceof Job job) {
      begin(track, Activity.OUTCOME, job);
    } else {
      track.add(System.nanoTime(), typeOf(kind).beginCode(), CallbackNames.of(callback));
    }
  }

  static void begin(Track track, Activity type, Job job) {
    track.add(System.nanoTime(), type.beginCode(), CallbackNames.of(job));
    // One that was aborted or refused at once may never have been queued.
    if (job.queuedAtNanos() != 0) {
      track.add(job.queuedAtNanos(), Track.SUBMITTED, null);
    }
  }

  @Override
  protected void end(Kind kind) {
    track.add(Track.END);
  }

  @Override
  protected void exit() {
    track.add(Track.EXIT);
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
