package io.phaseloop.internal.engine;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.util.Scope;
import io.phaseloop.internal.util.Trace;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One added listener. Every {@code on...} method of the library makes one, through {@link
 * Listeners} or {@link ExternalListener}, so the rules that {@code Registration} states are kept
 * here. The thread of its loop owns it.
 */
public abstract class Listener<T extends @Nullable Object> {
  final Consumer<? super T> callback;

  /** Null for a listener that belongs to no loop, and runs as part of whatever calls it. */
  final @Nullable Engine engine;

  private final @Nullable Scope scope;
  private final @Nullable Trace trace;
  private boolean removed;

  Listener(@Nullable Engine engine, String operation, Consumer<? super T> callback) {
    if (engine != null) {
      engine.checkThread(operation);
    }
    this.callback = checked(callback);
    this.engine = engine;
    this.scope = engine == null ? null : Scope.current();
    this.trace = engine == null ? null : Trace.current();
  }

  /** Refuses null. For a user's listener that is wrapped before it is added. */
  public static <L> L checked(L listener) {
    return requireNonNull(listener, "listener must not be null");
  }

  /** Fits a listener that takes no value to an event of any type. */
  public static <T extends @Nullable Object> Consumer<T> of(Runnable listener) {
    checked(listener);
    return value -> listener.run();
  }

  /** Does nothing the second time, or once the loop has ended. */
  public final void remove() {
    if (removed || (engine != null && engine.lifecycle().isTerminated())) {
      return;
    }
    if (engine != null) {
      engine.checkThread("Registration.remove");
    }
    removed = true;
    detach();
  }

  /** Takes the listener off its source. */
  abstract void detach();

  /**
   * Calls the listener with the async locals and the trace of the moment when it was added. If a
   * request's handler added it to a source that was created outside that request, an exception goes
   * to the request's {@link FailureOwner}, and harms neither the source nor its other listeners.
   *
   * @param sourceScope where the source was made, if its listeners' exceptions fail it
   */
  void call(T value, @Nullable Scope sourceScope) {
    if (engine == null) {
      callback.accept(value);
      return;
    }
    Scope outer = Scope.enter(scope);
    try {
      if (trace == null) {
        callback.accept(value);
      } else {
        trace.run(() -> callback.accept(value));
      }
    } catch (Throwable thrown) {
      if (Scope.takerOf(scope) == Scope.takerOf(sourceScope) || !Scope.offer(scope, thrown)) {
        throw thrown;
      }
    } finally {
      Scope.enter(outer);
    }
  }
}
