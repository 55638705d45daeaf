package io.phaseloop.internal.timeline;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.probe.Stage;
import io.phaseloop.internal.timeline.Span.Activity;
import io.phaseloop.internal.timeline.Span.Level;
import io.phaseloop.internal.watch.Culprit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns one thread's events into spans, in order of their start, an outer before an inner one. */
final class Replay {
  private final List<Span> spans = new ArrayList<>();
  private final Deque<Span> running = new ArrayDeque<>();
  private int stage = Stage.POLL;
  private @Nullable Span phase;

  /** The callback that has returned, and to which the next ticks and microtasks belong. */
  private @Nullable Span draining;

  private Replay() {}

  /** The spans between two times, cut to fit. */
  static List<Span> of(Recording.Strand strand, long fromNanos, long toNanos) {
    Replay replay = new Replay();
    long sinceNanos = strand.sinceNanos() - strand.leadNanos();
    if (strand.opening() == Activity.WAIT) {
      replay.event(sinceNanos, Track.SLEEP, null);
    } else if (strand.opening() != null) {
      replay.enter(Activity.UNSEEN, "busy since before the recording", sinceNanos);
    }
    strand
        .track()
        .read(
            strand.events(),
            (nanos, code, name) -> replay.event(nanos - strand.leadNanos(), code, name));
    if (replay.draining != null && !replay.running.isEmpty()) {
      replay.draining.endNanos = Long.MAX_VALUE;
    }
    replay.nameStalls(strand);
    replay.spans.removeIf(span -> span.startNanos > toNanos || span.endNanos < fromNanos);
    for (Span span : replay.spans) {
      span.isCut = span.startNanos < fromNanos || span.endNanos > toNanos;
      span.startNanos = Math.max(span.startNanos, fromNanos);
      span.endNanos = Math.min(span.endNanos, toNanos);
    }
    return replay.spans;
  }

  /** Names each span in which the watchdog took stacks after what it found there most often. */
  private void nameStalls(Recording.Strand strand) {
    List<Culprit> culprits = strand.culprits();
    long originNanos = strand.track().originNanos + strand.leadNanos();
    int first = 0;
    for (Span span : spans) {
      while (first < culprits.size()
          && culprits.get(first).atNanos() - originNanos < span.startNanos) {
        first++;
      }
      if (span.type.level == Level.PHASE && span.type != Activity.UNSEEN) {
        continue;
      }
      Map<String, Integer> counts = new HashMap<>();
      int most = 0;
      for (int i = first;
          i < culprits.size() && culprits.get(i).atNanos() - originNanos < span.endNanos;
          i++) {
        Culprit culprit = culprits.get(i);
        int count = counts.merge(culprit.shortName(), 1, Integer::sum);
        if (count > most) {
          most = count;
          span.name = culprit.name();
          span.shortName = culprit.shortName();
        }
      }
    }
  }

  private void event(long nanos, int code, @Nullable String name) {
    switch (code) {
      case Track.END -> end(nanos);
      case Track.SLEEP -> enter(Activity.WAIT, "poll: waiting", nanos);
      case Track.WAKE -> enter(Activity.PHASE, Stage.name(stage), nanos);
      case Track.EXIT -> leavePhase(nanos);
      case Track.SUBMITTED -> running.element().submittedNanos = nanos;
      default -> {
        if (code >= Track.BEGIN) {
          begin(Activity.begunBy(code), requireNonNull(name), nanos);
        } else {
          stage = code - Track.PHASE;
          enter(Activity.PHASE, Stage.name(stage), nanos);
        }
      }
    }
  }

  private void enter(Activity type, String name, long nanos) {
    leavePhase(nanos);
    phase = new Span(type, name, stage, nanos);
    spans.add(phase);
  }

  private void leavePhase(long nanos) {
    if (phase != null) {
      phase.endNanos = nanos;
    }
    phase = null;
    draining = null;
  }

  private void begin(Activity type, String name, long nanos) {
    Span span = new Span(type, name, stage, nanos);
    spans.add(span);
    running.push(span);
    if (type.level == Level.CALLBACK) {
      draining = null;
    }
  }

  private void end(long nanos) {
    Span span = running.pop();
    span.endNanos = nanos;
    if (span.type.level == Level.CALLBACK) {
      draining = span;
    } else if (draining != null && draining.startNanos <= span.startNanos) {
      draining.endNanos = nanos;
    }
  }
}
