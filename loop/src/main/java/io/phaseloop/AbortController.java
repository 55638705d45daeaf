package io.phaseloop;

import static java.util.Objects.requireNonNull;

/** Aborts whatever was given its signal. Thread-safe; only the first abort counts. */
public final class AbortController {
  private final AbortSource source = new AbortSource();
  private final AbortSignal signal = new AbortSignal(source);

  public AbortController() {}

  public AbortSignal signal() {
    return signal;
  }

  /** Aborts. Listeners of the calling thread's loop run inside the call, others as tasks. */
  public void abort() {
    source.abort(null);
  }

  /** Like {@link #abort()}, with a cause for the {@link AbortException}. */
  public void abort(Throwable cause) {
    source.abort(requireNonNull(cause, "cause must not be null"));
  }
}
