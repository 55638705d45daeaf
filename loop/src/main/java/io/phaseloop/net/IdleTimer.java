package io.phaseloop.net;

import io.phaseloop.Loop;
import io.phaseloop.Timer;
import java.time.Duration;

/**
 * Fires once after each spell of silence, and keeps no loop alive. A loop that was held up runs the
 * timer before it reads the bytes that came meanwhile, so the action waits for one more poll. The
 * loop's thread owns it.
 */
final class IdleTimer {
  private final Loop loop;
  private final Runnable action;
  private final Timer timer;
  private boolean due;

  IdleTimer(Loop loop, Duration limit, Runnable action) {
    this.loop = loop;
    this.action = action;
    this.timer = loop.setTimeout(this::elapsed, limit).unref();
  }

  void touch() {
    due = false;
    timer.refresh();
  }

  void cancel() {
    due = false;
    timer.cancel();
  }

  private void elapsed() {
    due = true;
    loop.setImmediate(
        () -> {
          if (due) {
            due = false;
            action.run();
          }
        });
  }
}
