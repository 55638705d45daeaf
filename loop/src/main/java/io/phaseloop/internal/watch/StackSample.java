package io.phaseloop.internal.watch;

import io.phaseloop.internal.engine.Engine;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** One stack of a loop that is held, and what it shows. */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and a throwable takes an array.
record StackSample(Culprit culprit, StackTraceElement[] stack, boolean waiting) {
  /** A stack taken between two short ticks, or two functions of a pipeline, shows neither. */
  static final int TRIES_FOR_A_NAME = 5;

  /** A thread in one of their native methods counts as running, yet waits for the system. */
  private static final List<String> BLOCKING_NATIVES =
      List.of("sun.nio.", "java.io.", "java.net.", "java.lang.Process");

  /**
   * Takes the stack, again if it shows no user's code. Returns null if the loop has moved on, and
   * the stack may be an innocent callback's.
   */
  static @Nullable StackSample take(
      Engine loop, Thread own, int tries, LongSupplier clock, BooleanSupplier movedOn) {
    for (int left = tries - 1; ; left--) {
      Routes routes = new Routes(loop);
      Thread.State state = own.getState();
      long beforeNanos = clock.getAsLong();
      if (movedOn.getAsBoolean()) {
        return null;
      }
      StackTraceElement[] stack = own.getStackTrace();
      boolean moved = movedOn.getAsBoolean();
      boolean sameRequest = !moved && routes.stillHolds();
      // A compiled loop with no safepoint delays the stack until it ends. The callback may then
      // be over by now, but the stack still shows it.
      boolean heldOff =
          clock.getAsLong() - beforeNanos > Watchdog.JITTER_NANOS
              && CallbackNames.callbackFrame(stack) >= 0
              && state == Thread.State.RUNNABLE;
      if (moved && !heldOff) {
        return null;
      }
      if (heldOff || left == 0 || CallbackNames.callbackFrame(stack) >= 0) {
        Culprit culprit = new Culprit(beforeNanos, stack, sameRequest ? routes.of(stack) : null);
        return new StackSample(culprit, trim(stack), waits(state, stack));
      }
    }
  }

  /**
   * The table's key for this stack. It has the line only if the callback waits or calls other code
   * of the user's there: a computation is caught on another line each time, and must stay one row.
   */
  String site() {
    int index = CallbackNames.callbackFrame(stack);
    boolean isCall = index > 0 && CodeOwner.of(stack[index - 1].getClassName()) == CodeOwner.USER;
    return index >= 0 && (waiting || isCall) ? stack[index].toString() : method();
  }

  /** The callback with no line. */
  String method() {
    int index = CallbackNames.callbackFrame(stack);
    return index < 0
        ? culprit.method().replaceFirst("\\(.*", "")
        : stack[index].getClassName() + "." + stack[index].getMethodName();
  }

  private static boolean waits(Thread.State state, StackTraceElement[] stack) {
    return state != Thread.State.RUNNABLE
        || (stack.length > 0
            && stack[0].isNativeMethod()
            && BLOCKING_NATIVES.stream().anyMatch(stack[0].getClassName()::startsWith));
  }

  /** Leaves out the engine's frames below the callback, which are always the same. */
  private static StackTraceElement[] trim(StackTraceElement[] stack) {
    int end = CallbackNames.callbackFrame(stack);
    if (end < 0) {
      return stack;
    }
    while (!CallbackNames.isEngine(stack[end])) {
      end++;
    }
    return Arrays.copyOf(stack, end + 1);
  }
}
