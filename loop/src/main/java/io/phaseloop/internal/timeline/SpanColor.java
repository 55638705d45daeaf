package io.phaseloop.internal.timeline;

import io.phaseloop.internal.probe.Stage;

/** The picture's colours and what each means, in the order of the legend. */
enum SpanColor {
  MAIN("#5f6b7a", "#dde2e8", "main", "your first function, before the loop starts to turn"),
  TIMERS("#c25e00", "#fde0c2", "timers", "timeouts and intervals that are due"),
  PENDING("#8a6d1a", "#efe4c0", "pending", "I/O results that were known at the call"),
  IDLE("#6b7a2a", "#e4eac6", "idle", "idle hooks"),
  PREPARE("#8c5a44", "#ecdcd4", "prepare", "hooks that run just before poll"),
  POLL(
      "#1f6fc0",
      "#cfe4f9",
      "poll",
      "socket events, results of pool jobs, tasks from other threads"),
  WAIT("#eef3f9", "#eef3f9", "waiting", "asleep in poll, until I/O, a result or a timer"),
  CHECK("#1d8348", "#cdeed9", "check", "setImmediate callbacks, right after poll"),
  CLOSE("#c0392b", "#f8d5d0", "close", "close callbacks"),
  BEFORE_EXIT("#7d6678", "#e8dfe6", "beforeExit", "no work is left"),
  EXIT("#343b45", "#d3d6da", "exit", "the loop is closing"),
  UNSEEN("#d9d9d9", "#d9d9d9", "busy", "in a callback that began before the recording"),
  TICK("#f5c518", "#f5c518", "tick", "nextTick: runs as soon as its callback returns"),
  MICROTASK("#7b42bc", "#7b42bc", "microtask", "a promise callback: runs after the ticks"),
  STEP(
      "#b5367f",
      "#b5367f",
      "I/O step",
      "after the microtasks: handles a request, or sends a reply"),
  JOB("#0b7f86", "#c6ebed", "pool job", "blocking or heavy work, off the loop");

  final String strong;
  final String pale;
  final String title;
  final String meaning;

  SpanColor(String strong, String pale, String title, String meaning) {
    this.strong = strong;
    this.pale = pale;
    this.title = title;
    this.meaning = meaning;
  }

  /** The colour for text on the strong one. */
  String text() {
    return this == WAIT ? Svg.FAINT : this == TICK || this == UNSEEN ? Svg.DARK : "#fff";
  }

  static SpanColor of(Span span) {
    return switch (span.type) {
      case WAIT -> WAIT;
      case UNSEEN -> UNSEEN;
      case TICK -> TICK;
      case MICROTASK -> MICROTASK;
      case STEP -> STEP;
      case JOB -> JOB;
      case PHASE, CALLBACK, TASK, SOCKET, OUTCOME -> ofStage(span.stage);
    };
  }

  private static SpanColor ofStage(int stage) {
    return switch (stage) {
      case Stage.MAIN -> MAIN;
      case Stage.TIMERS -> TIMERS;
      case Stage.PENDING -> PENDING;
      case Stage.IDLE -> IDLE;
      case Stage.PREPARE -> PREPARE;
      case Stage.POLL -> POLL;
      case Stage.CHECK -> CHECK;
      case Stage.CLOSE -> CLOSE;
      case Stage.BEFORE_EXIT -> BEFORE_EXIT;
      default -> EXIT;
    };
  }
}
