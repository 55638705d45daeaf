package io.phaseloop.stream;

import io.phaseloop.AbortException;
import io.phaseloop.Loop;
import io.phaseloop.Timer;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The time that a write under way gets when its stream is cancelled. Cleanup should follow the
 * write, but a write that is stuck may be the very reason for cancelling.
 */
final class Grace {
  private static final Duration TIME = Duration.ofSeconds(1);

  private Grace() {}

  /** Whether somebody has lost interest or patience, as opposed to something having failed. */
  static boolean isCancellation(@Nullable Throwable reason) {
    return reason == null
        || reason instanceof AbortException
        || reason instanceof TimeoutException
        || (reason instanceof StreamException own && own.isPrematureClose());
  }

  static Timer start(Runnable whenOver) {
    return Loop.current().setTimeout(whenOver, TIME);
  }

  static void cancel(@Nullable Timer grace) {
    if (grace != null) {
      grace.cancel();
    }
  }
}
