package io.phaseloop;

import org.jspecify.annotations.Nullable;

/**
 * An operation was stopped by an {@link AbortSignal}. The cause is what was given to {@link
 * AbortController#abort(Throwable)}, or a {@link java.util.concurrent.TimeoutException} after
 * {@link AbortSignal#timeout}.
 */
public final class AbortException extends RuntimeException implements CodedError {
  private static final long serialVersionUID = 1L;

  AbortException(@Nullable Throwable cause) {
    super("The operation was aborted" + (cause == null ? "" : ": " + cause), cause);
  }

  @Override
  public String code() {
    return "ABORT_ERR";
  }
}
