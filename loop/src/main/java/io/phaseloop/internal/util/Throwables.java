package io.phaseloop.internal.util;

import java.util.Arrays;
import java.util.concurrent.CompletionException;

/** Passes exceptions across signatures that do not declare them. */
public final class Throwables {
  /** One error may fail any number of operations, as a signal's reason does. */
  private static final int MOST_SUPPRESSED = 100;

  private Throwables() {}

  /** Throws the error as it is, checked or not. Only for callers that catch {@link Throwable}. */
  // The unchecked cast is what hides the exception's type from the compiler.
  @SuppressWarnings("unchecked")
  public static <E extends Throwable> void rethrow(Throwable error) throws E {
    throw (E) error;
  }

  /** Throws an {@link Error}; returns any other for the caller to throw, wrapped if checked. */
  public static RuntimeException unchecked(Throwable error) {
    if (error instanceof Error fatal) {
      throw fatal;
    }
    return error instanceof RuntimeException plain ? plain : new CompletionException(error);
  }

  /** The cause of a {@link CompletionException}, which is only a wrapper. Any other as it is. */
  public static Throwable unwrap(Throwable error) {
    Throwable cause = error.getCause();
    return error instanceof CompletionException && cause != null ? cause : error;
  }

  /**
   * Attaches a second error to the first, unless it tells nothing new: either leads to the other
   * already, as itself, its cause or a suppressed one.
   */
  public static void suppress(Throwable first, Throwable second) {
    if (first.getSuppressed().length < MOST_SUPPRESSED
        && !shows(first, second)
        && !shows(second, first)) {
      first.addSuppressed(second);
    }
  }

  @SuppressWarnings("ReferenceEquality") // The very same error is meant.
  private static boolean shows(Throwable outer, Throwable inner) {
    return outer == inner
        || outer.getCause() == inner
        || Arrays.asList(outer.getSuppressed()).contains(inner);
  }

  /** Gives an error to this thread's uncaught exception handler, and lets the thread live. */
  public static void reportUncaught(Throwable error) {
    try {
      Thread thread = Thread.currentThread();
      thread.getUncaughtExceptionHandler().uncaughtException(thread, error);
    } catch (Throwable ignored) {
      // The JVM, too, ignores what a handler throws.
    }
  }
}
