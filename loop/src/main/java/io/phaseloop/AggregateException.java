package io.phaseloop;

import java.util.List;

/** Every promise given to {@link Promise#any} was rejected. The reasons are its suppressed ones. */
public final class AggregateException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final Throwable[] errors;

  AggregateException(List<Throwable> errors) {
    super("All " + errors.size() + " promises were rejected");
    this.errors = errors.toArray(Throwable[]::new);
    errors.forEach(this::addSuppressed);
  }

  /** The reasons, in the order of the promises. */
  public List<Throwable> errors() {
    return List.of(errors);
  }
}
