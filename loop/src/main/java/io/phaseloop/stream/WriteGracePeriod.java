package io.phaseloop.stream;

import io.phaseloop.AbortException;
import io.phaseloop.Loop;
import io.phaseloop.Timer;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The time that a write under way gets once its stream is destroyed. Cleanup should follow the
 * write, but one that is stuck must not hide the outcome for ever.
 */
final class WriteGracePeriod {
  private static final Duration AFTER_FAILURE = Duration.ofMinutes(1);

  /** Short, since a stuck write may be the very reason for cancelling. */
  private static final Duration AFTER_CANCELLING = Duration.ofSeconds(1);

  private WriteGracePeriod() {}

  /** Starts the time that suits the reason, which is null for a plain {@code destroy()}. */
  static Timer start(@Nullable Throwable reason, Runnable whenOver) {
    return Loop.current()
        .setTimeout(whenOver, isCancellation(reason) ? AFTER_CANCELLING : AFTER_FAILURE);
  }

  /** Whether the reason means that someone gave up waiting, as opposed to a failure. */
  private static boolean isCancellation(@Nullable Throwable reason) {
    return reason == null
        || reason instanceof AbortException
        || reason instanceof TimeoutException
        || (reason instanceof StreamException own
            && (own.isPrematureClose() || own.code().equals("ERR_STREAM_DEMAND_EXCEEDED")));
  }

  static void cancel(@Nullable Timer grace) {
    if (grace != null) {
      grace.cancel();
    }
  }
}
