package io.phaseloop;

import io.phaseloop.internal.watch.CallbackNames;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Shows where an async function awaited. */
final class AwaitFrames {
  private static final String FUNCTION = AsyncFunction.class.getName();

  /** Stands between an error's own frames and those of a function that awaited it. */
  private static final StackTraceElement SEPARATOR =
      new StackTraceElement(Promise.class.getName(), "await", "resumed", -1);

  /** One error may fail any number of awaits, as a signal's reason does. */
  private static final int MOST_AWAITS = 16;

  private AwaitFrames() {}

  /**
   * Appends the running function's frames to the stack trace of an error that its await is about to
   * throw, as Node does with its {@code at async} lines.
   */
  static Throwable addTo(Throwable error) {
    List<StackTraceElement> trace = new ArrayList<>(Arrays.asList(error.getStackTrace()));
    if (Collections.frequency(trace, SEPARATOR) < MOST_AWAITS) {
      List<StackTraceElement> frames = ofBody();
      if (Collections.indexOfSubList(trace, frames) < 0) {
        trace.add(SEPARATOR);
        trace.addAll(frames);
        error.setStackTrace(trace.toArray(new StackTraceElement[0]));
      }
    }
    return error;
  }

  /** The innermost frame of users' code in the stack of a suspended function. */
  static Optional<StackTraceElement> usersLine(StackTraceElement[] stack) {
    return Arrays.stream(stack)
        .filter(frame -> CallbackNames.isUsers(frame.getClassName()))
        .findFirst();
  }

  /** The frames between the running function's start and its await. */
  static List<StackTraceElement> ofBody() {
    return Arrays.stream(new Throwable().getStackTrace())
        .dropWhile(AwaitFrames::isPartOfAwait)
        .takeWhile(frame -> !frame.getClassName().equals(FUNCTION))
        .filter(frame -> !isPartOfAwait(frame))
        .toList();
  }

  private static boolean isPartOfAwait(StackTraceElement frame) {
    String type = frame.getClassName();
    return type.equals(FUNCTION)
        || type.equals(AwaitFrames.class.getName())
        || type.equals(AwaitCheck.class.getName())
        || type.equals(Promise.class.getName());
  }
}
