package io.phaseloop;

import static java.util.Objects.requireNonNull;

import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/**
 * A pending promise and the means to settle it, from {@link Promise#withResolvers()}. The first
 * call decides, and later ones do nothing. It belongs to the promise's loop; for a result from
 * another thread, use {@link Promise#from}.
 */
public final class Resolvers<T extends @Nullable Object> {
  private final Promise<T> promise;
  private boolean decided;

  Resolvers(Promise<T> promise) {
    this.promise = promise;
  }

  public Promise<T> promise() {
    return promise;
  }

  /** Fulfils the promise. A {@code Promise<Void>} takes null. */
  public void resolve(@Nullable T value) {
    if (value instanceof Promise<?>) {
      throw new IllegalArgumentException("resolve was given a promise. Use resolveWith");
    }
    if (decide("Resolvers.resolve")) {
      promise.fulfil(value);
    }
  }

  /** Makes the promise follow another of the same loop. */
  public void resolveWith(Promise<? extends T> other) {
    requireNonNull(other, "other must not be null").engine.checkThread("Resolvers.resolveWith");
    if (decide("Resolvers.resolveWith")) {
      promise.adopt(other);
    }
  }

  public void reject(Throwable reason) {
    requireNonNull(reason, "reason must not be null");
    if (decide("Resolvers.reject")) {
      promise.fail(reason);
    }
  }

  private boolean decide(String operation) {
    try {
      promise.engine.checkThread(operation);
    } catch (IllegalStateException wrongThread) {
      // The usual caller is a future's callback, whose exception nobody sees.
      System.getLogger("io.phaseloop")
          .log(
              Level.WARNING,
              "A promise was left pending. For a result from another thread, use Promise.from",
              wrongThread);
      throw wrongThread;
    }
    boolean first = !decided;
    decided = true;
    return first;
  }
}
