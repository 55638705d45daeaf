package io.phaseloop.internal.support;

import io.phaseloop.internal.stepping.VirtualTime;
import java.util.function.Consumer;

/**
 * What an adapter's library does about a task that throws, on a loop and on a lane alike.
 *
 * @param handler the library's own way to report the error
 * @param keepsRepeating whether a periodic task goes on afterwards
 */
public record FailureRule(Consumer<Throwable> handler, boolean keepsRepeating) {
  /** Reports on the thread that ran the task. On virtual time, the test hears of it too. */
  void report(Throwable error) {
    VirtualTime time = VirtualTime.current();
    if (time != null) {
      time.fail(error);
    }
    handler.accept(error);
  }
}
