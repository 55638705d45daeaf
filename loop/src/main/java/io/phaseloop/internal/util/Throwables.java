package io.phaseloop.internal.util;

import java.util.concurrent.CompletionException;

/** Passes exceptions across signatures that do not declare them. */
public final class Throwables {
  private Throwables() {}

  /** Throws the error as it is, checked or not. Only for callers that catch {@link Throwable}. */
  @SuppressWarnings("unchecked") // That is the point.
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
}
