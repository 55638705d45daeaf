package io.phaseloop.internal.watch;

import org.jspecify.annotations.Nullable;

/**
 * A loop that was found blocked.
 *
 * @param queue "ticks", "microtasks" or {@link #IO_STEPS} if they keep coming; null for one slow
 *     callback
 * @param route null if it is not known
 * @param sinceNanos the first look that found it blocked, on the watchdog's clock
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and a throwable takes an array.
record Stall(
    String loop,
    String phase,
    @Nullable String queue,
    String callback,
    @Nullable String route,
    StackTraceElement[] stack,
    long sinceNanos) {
  static final String IO_STEPS = "I/O steps";

  /** The key by which warnings are limited. It has no line, which varies in a computation. */
  String cause() {
    int frame = CallbackNames.callbackFrame(stack);
    return queue
        + " "
        + (frame < 0
            ? callback.replaceFirst("\\(.*", "")
            : stack[frame].getClassName() + "." + stack[frame].getMethodName());
  }

  String culprit() {
    return Culprit.withRoute(callback, route);
  }
}
