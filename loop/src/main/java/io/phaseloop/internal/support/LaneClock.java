package io.phaseloop.internal.support;

import io.phaseloop.internal.engine.StockThread;
import io.phaseloop.internal.stepping.VirtualTime;
import io.phaseloop.internal.util.Throwables;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Times the delayed tasks of lanes, on a loop that starts with the first. It runs none of those
 * tasks itself, so none can make another late. Thread-safe.
 */
final class LaneClock {
  /** How soon a step that found the heap full is tried again. */
  static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private static final FailureRule RETHROW = new FailureRule(Throwables::rethrow, false);

  /** For the lanes of worker pools. */
  static final LaneClock SHARED = new LaneClock();

  private final TaskPool real =
      new TaskPool(
          new OwnLoops("phaseloop-lane-timers", 1, StockThread.NONE, Thread.NORM_PRIORITY),
          RETHROW);

  static {
    SHARED.retire();
  }

  /** With a virtual time, the test's loop does the timing, and refuses once it has closed. */
  TimedTask after(long delayNanos, Runnable action, @Nullable VirtualTime time) {
    TaskPool clock =
        time == null ? real : new TaskPool(List.of(Engines.loopOf(time.engine())), RETHROW);
    TaskGroup home = clock.place(true);
    Attempt attempt = new Attempt(action);
    attempt.timer = new TimedTask(home, attempt, time == null ? RETRY_NANOS : TimedTask.ONCE) {};
    if (!home.submit(attempt.timer, delayNanos)) {
      throw clock.rejection(home.home());
    }
    return attempt.timer;
  }

  /**
   * For a clock that nobody will close: its loop runs only while there are timers. A task with a
   * long period then starts a thread each time, so a clock that has an owner keeps its loop.
   */
  void retire() {
    real.retire(() -> false);
  }

  void close() {
    real.shutDownNow();
  }

  /** Runs an action once. If it runs out of memory, the timer is left to fire again. */
  private static final class Attempt implements Runnable {
    private final Runnable action;
    @Nullable TimedTask timer;

    Attempt(Runnable action) {
      this.action = action;
    }

    @Override
    public void run() {
      try {
        action.run();
      } catch (OutOfMemoryError full) {
        return;
      }
      if (timer != null) {
        timer.dispose();
      }
    }
  }
}
