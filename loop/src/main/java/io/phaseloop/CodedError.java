package io.phaseloop;

import static java.util.Objects.requireNonNull;

import java.io.UncheckedIOException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * An exception that carries the code that Node gives the same error. The code is the same in every
 * locale, and several classes may share one: catch by code, with {@link Promise#catchError(String,
 * ThrowingFunction)} or {@link #hasCode}.
 */
public interface CodedError {
  /** The code, such as {@code ENOENT} or {@code ABORT_ERR}. */
  String code();

  /**
   * Whether an error has this code. It looks inside the JDK's wrappers, in which {@link Loop#run},
   * {@code join} and {@code get} throw.
   */
  static boolean hasCode(@Nullable Throwable error, String code) {
    requireNonNull(code, "code must not be null");
    if (error instanceof CodedError coded) {
      return code.equals(coded.code());
    }
    return (error instanceof CompletionException
            || error instanceof ExecutionException
            || error instanceof UncheckedIOException)
        && hasCode(error.getCause(), code);
  }
}
