package io.phaseloop.internal.watch;

import org.jspecify.annotations.Nullable;

/**
 * A loop that was found blocked.
 *
 * @param queue "ticks", "microtasks" or {@link #IO_STEPS} if they keep coming; null for one slow
 *     callback
 * @param callback null if no user's code was in sight
 * @param sinceNanos when it was blocked already, on the watchdog's clock
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and a throwable takes an array.
record Stall(
    String loop,
    String phase,
    @Nullable String queue,
    @Nullable String callback,
    StackTraceElement[] stack,
    long sinceNanos) {
  static final String IO_STEPS = "I/O steps";

  /** Tells two lambdas of one method apart, but not the lines on which a computation is caught. */
  String cause() {
    int frame = CallbackNames.callbackFrame(stack);
    return queue
        + " "
        + (frame < 0
            ? culprit()
            : stack[frame].getClassName() + "." + stack[frame].getMethodName());
  }

  String culprit() {
    return callback != null ? callback : "library code";
  }
}
