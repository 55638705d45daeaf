package io.phaseloop.adapter;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.StockThread;
import io.phaseloop.internal.engine.VirtualTime;
import io.phaseloop.internal.util.Throwables;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Times the delayed tasks of lanes, on a loop that runs only while there are some. It runs none of
 * those tasks itself, so none can make another late. Thread-safe.
 */
final class LaneClock {
  private static final FailureRule RETHROW = new FailureRule(Throwables::rethrow, false);
  private static final TaskPool REAL =
      new TaskPool(
          new OwnLoops("phaseloop-lane-timers", 1, StockThread.NONE, Thread.NORM_PRIORITY),
          RETHROW);

  static {
    REAL.retire(() -> false);
  }

  private LaneClock() {}

  /** With a virtual time, the test's loop does the timing, and refuses once it has closed. */
  static TimedTask after(long delayNanos, Runnable action, @Nullable VirtualTime time) {
    TaskPool clock =
        time == null ? REAL : new TaskPool(List.of((Loop) time.engine().front()), RETHROW);
    TaskGroup home = clock.place(true);
    TimedTask timer = new TimedTask(home, action, TimedTask.ONCE) {};
    if (!home.submit(timer, delayNanos)) {
      throw clock.rejection(home.home());
    }
    return timer;
  }
}
