package io.phaseloop.internal.timeline;

import io.phaseloop.internal.probe.Stage;
import org.jspecify.annotations.Nullable;

/** A stretch of one thread's time, in nanoseconds from the recording's start. */
final class Span {
  static final long NO_JOB = Long.MIN_VALUE;

  /** How deep a span lies. */
  enum Level {
    PHASE,
    CALLBACK,
    DRAIN
  }

  enum Activity {
    PHASE("phase", Level.PHASE),
    WAIT("wait", Level.PHASE),
    /** The rest of what a loop was doing as the recording began. */
    UNSEEN("unrecorded", Level.PHASE),
    CALLBACK("callback", Level.CALLBACK),
    TASK("task", Level.CALLBACK),
    SOCKET("socket event", Level.CALLBACK),
    OUTCOME("job result", Level.CALLBACK),
    JOB("job", Level.CALLBACK),
    TICK("tick", Level.DRAIN),
    MICROTASK("microtask", Level.DRAIN),
    STEP("I/O step", Level.DRAIN);

    private static final Activity[] ALL = values();

    final String title;
    final Level level;

    Activity(String title, Level level) {
      this.title = title;
      this.level = level;
    }

    @SuppressWarnings("EnumOrdinal") // A code never leaves the process.
    int beginCode() {
      return Track.BEGIN + ordinal();
    }

    static Activity begunBy(int code) {
      return ALL[code - Track.BEGIN];
    }
  }

  final Activity type;
  String name;

  /** Set if the span is named after a stack that the watchdog took in it. */
  @Nullable String shortName;

  /** The {@link Stage} in which a loop's span lies. */
  final int stage;

  long startNanos;

  /** A callback's end is that of its last tick or microtask. */
  long endNanos;

  /** For a job and its outcome, when it was submitted, which also pairs the two. */
  long submittedNanos = NO_JOB;

  /** Whether it reaches beyond the time that is shown. */
  boolean isCut;

  Span(Activity type, String name, int stage, long startNanos) {
    this.type = type;
    this.name = name;
    this.stage = stage;
    this.startNanos = startNanos;
    this.endNanos = Long.MAX_VALUE;
  }

  long nanos() {
    return endNanos - startNanos;
  }
}
