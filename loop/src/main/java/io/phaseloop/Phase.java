package io.phaseloop;

import io.phaseloop.internal.probe.Stage;

/** Where a loop is. Ticks and microtasks belong to the phase of the callback that they follow. */
public enum Phase {
  /** The function given to {@link Loop#run}, before the first iteration. */
  MAIN(Stage.MAIN),
  /** Timers that are due: once on entry, and at the end of each iteration. */
  TIMERS(Stage.TIMERS),
  /** I/O results that were known at the call, such as a finished write. */
  PENDING(Stage.PENDING),
  /** Hooks from {@link Loop#onIdle}. */
  IDLE(Stage.IDLE),
  /** Hooks from {@link Loop#onPrepare}. */
  PREPARE(Stage.PREPARE),
  /** Socket events, finished pool jobs, and tasks from {@link Loop#execute}. */
  POLL(Stage.POLL),
  /** Callbacks from {@link Loop#setImmediate}. */
  CHECK(Stage.CHECK),
  /** Close callbacks. */
  CLOSE(Stage.CLOSE),
  /** Listeners from {@link Loop#onBeforeExit}. */
  BEFORE_EXIT(Stage.BEFORE_EXIT),
  /** The loop is closing. */
  EXIT(Stage.EXIT);

  private final int stage;

  Phase(int stage) {
    this.stage = stage;
  }

  static Phase of(int stage) {
    for (Phase phase : values()) {
      if (phase.stage == stage) {
        return phase;
      }
    }
    throw new AssertionError(stage);
  }
}
