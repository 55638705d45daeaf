package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.util.Scope;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A value that follows a piece of work from callback to callback: Node's {@code AsyncLocalStorage}.
 * Thread-safe, and free until a value is first set.
 *
 * <pre>{@code
 * AsyncLocal<String> requestId = new AsyncLocal<>();
 * Loop.run(
 *     loop ->
 *         requestId.run(
 *             "r-17", () -> loop.setImmediate(() -> System.out.println(requestId.get()))));
 * }</pre>
 *
 * <p>A callback sees the values of the moment when it was handed over. That holds for timers,
 * immediates, ticks, microtasks, hooks, {@link Loop#execute}, {@link Loop#call}, promises,
 * {@linkplain Registration listeners}, pool jobs, and write callbacks. A stream's own methods see
 * the values of the moment when it was made. {@link EventEmitter} listeners see those of the
 * emitter. Tasks of Netty's view and of the schedulers see none, since one such task may serve many
 * requests; Reactor has its {@code Context} for that.
 */
public final class AsyncLocal<T> {
  public AsyncLocal() {}

  /** The value here, or null if there is none. */
  @SuppressWarnings("unchecked") // Only this object stores under its key.
  public @Nullable T get() {
    return (T) Scope.valueOf(this);
  }

  /** Runs an action now with this value, or with none if it is null. So does all that it starts. */
  public void run(@Nullable T value, Runnable action) {
    Scope.run(Scope.with(this, value), requireNonNull(action, "action must not be null"));
  }

  /** Like {@link #run}, and returns the result: typically the promise of the work. */
  public <R extends @Nullable Object> R call(@Nullable T value, Supplier<? extends R> function) {
    requireNonNull(function, "function must not be null");
    Scope outer = Scope.enter(Scope.with(this, value));
    try {
      return function.get();
    } finally {
      Scope.enter(outer);
    }
  }
}
