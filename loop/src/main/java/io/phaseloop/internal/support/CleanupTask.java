package io.phaseloop.internal.support;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.handoff.LoopTask;

/** Bookkeeping that runs as a task, and runs all the same if the loop is gone. */
final class CleanupTask extends LoopTask {
  private final Runnable action;

  private CleanupTask(Runnable action) {
    this.action = action;
  }

  static void run(Engine engine, Runnable action) {
    if (!engine.trySchedule(new CleanupTask(action))) {
      action.run();
    }
  }

  @Override
  public void run() {
    action.run();
  }

  @Override
  protected void abandon() {
    action.run();
  }
}
