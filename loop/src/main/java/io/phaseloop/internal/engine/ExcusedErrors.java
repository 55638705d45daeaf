package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.Scope;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Errors that never count as uncaught, because someone has dealt with them already. When a
 * connection fails, its server reports that. But pipes carry the same error on to promises and
 * streams that may have no handler, and a peer must not be able to end the loop that way. The
 * loop's thread owns it.
 */
final class ExcusedErrors {
  /** Each error, with what to call wherever it turns up unhandled. */
  private final Map<Throwable, Consumer<Throwable>> takers = new WeakHashMap<>();

  void add(Throwable error, Consumer<Throwable> taker) {
    takers.putIfAbsent(error, taker);
  }

  boolean contains(Throwable error) {
    return takers.containsKey(error);
  }

  /**
   * Offers an error that nothing has handled to its taker and to its owner. Returns false if it has
   * neither, and so is uncaught.
   *
   * @param owner the request or connection whose work has failed, if any
   */
  boolean offer(Throwable error, Scope.@Nullable FailureTaker owner) {
    Consumer<Throwable> taker = takers.get(error);
    if (taker != null) {
      taker.accept(error);
    }
    return (owner != null && owner.take(error)) || taker != null;
  }
}
