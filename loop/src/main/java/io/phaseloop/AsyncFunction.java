package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.AsyncFunctions;
import io.phaseloop.internal.engine.Drain;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.util.Continuations;
import io.phaseloop.internal.util.Roster;
import io.phaseloop.internal.util.Scope;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.internal.util.Trace;
import io.phaseloop.internal.watch.CallbackNames;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One call of an async function. Its body runs in a continuation on the loop's thread, and this is
 * the reaction that resumes it, subscribed anew to each promise that it awaits.
 */
final class AsyncFunction extends DetachableReaction implements AsyncFunctions.Call {
  private final ThrowingSupplier<?> body;
  private final Promise<?> result;
  private final Object continuation;

  /** From an await until the body goes on: the promise whose outcome it will get. */
  private @Nullable Promise<?> awaited;

  // The async locals and the trace that the body goes on in.
  private @Nullable Scope scope;
  private @Nullable Trace trace;

  private AsyncFunctions.@Nullable Entry entry;
  private @Nullable Roster<Runnable> endActions;

  /** How many of the library's callbacks were on the stack when the body last went on. */
  private int callbackDepth;

  /** Whether the body runs as a microtask of its own, and not inside its caller. */
  private boolean isMicrotask;

  private AsyncFunction(Promise<?> result, ThrowingSupplier<?> body) {
    super(result.engine);
    this.body = body;
    this.result = result;
    this.scope = engine.scope();
    this.continuation = Continuations.create(this::runBody);
  }

  static <T extends @Nullable Object> Promise<T> start(ThrowingSupplier<? extends T> body) {
    Promise<T> result = new Promise<>(Engine.require("Promise.async"));
    new AsyncFunction(result, body).proceed();
    return result;
  }

  /** Suspends the running function until the promise has settled and its turn has come. */
  static @Nullable Object await(Promise<?> promise) throws Exception {
    Drain drain = promise.engine.drain();
    AsyncFunction self = (AsyncFunction) drain.asyncFunctions().require("await");
    // If the function would be the very next microtask, nobody can tell that it never stopped.
    if (self.isMicrotask && promise.isFulfilled() && drain.mayRunSuccessor()) {
      return promise.value();
    }
    self.awaited = promise;
    self.trace = Trace.current();
    try {
      Continuations.suspend();
    } catch (IllegalStateException pinned) {
      self.awaited = null;
      throw cannotSuspend(pinned);
    } catch (Error noRoom) {
      self.awaited = null;
      throw noRoom;
    }
    Promise<?> settled = requireNonNull(self.awaited);
    self.awaited = null;
    if (!settled.isFulfilled()) {
      Throwables.<Exception>rethrow(AwaitFrames.addTo(settled.reason()));
    }
    return settled.value();
  }

  private static IllegalStateException cannotSuspend(IllegalStateException pinned) {
    return new IllegalStateException(
        "await cannot suspend the function here, because it is inside synchronized, a static"
            + " initializer or a call from native code. Await before or after that",
        pinned);
  }

  @Override
  void settled(Promise<?> source) {
    isMicrotask = true;
    if (trace == null) {
      proceed();
    } else {
      trace.run(this::proceed);
    }
  }

  /** Runs the body up to its next await, or its end. */
  private void proceed() {
    AsyncFunctions functions = engine.drain().asyncFunctions();
    AsyncFunctions.Call outer = functions.enter(this);
    Scope outerScope = engine.enterScope(scope);
    try {
      Continuations.run(continuation);
    } finally {
      scope = engine.enterScope(outerScope);
      functions.enter(outer);
    }
    // Only now is it certain that the body could be suspended.
    Promise<?> next = awaited;
    if (next != null) {
      if (entry == null && next.isPending()) {
        entry = functions.add(this);
      }
      waitFor(next);
    }
  }

  private void runBody() {
    Object value;
    try {
      value = plain(body.get(), body, "Promise.async", "await");
    } catch (Throwable error) {
      end();
      result.fail(error);
      return;
    }
    end();
    result.fulfil(value);
  }

  private void end() {
    if (entry != null) {
      entry.remove();
    }
    if (endActions != null) {
      endActions.snapshot().forEach(Runnable::run);
    }
  }

  @Override
  public Runnable atEnd(Runnable action) {
    if (endActions == null) {
      endActions = new Roster<>();
    }
    return endActions.add(action)::remove;
  }

  @Override
  public void checkMayAwait() {}

  @Override
  public void cancel() {
    if (awaited == null || !awaited.isPending()) {
      return;
    }
    detach();
    Throwable closed =
        new IllegalStateException(engine + " closed before the awaited promise was settled");
    engine.faults().excuse(closed);
    awaited = Promise.reject(closed);
    waitFor(awaited);
  }

  @Override
  public String describe() {
    return "async function (" + CallbackNames.of(body) + ")";
  }

  @Override
  public Optional<StackTraceElement> suspendedAt() {
    return awaited == null
        ? Optional.empty()
        : AwaitFrames.usersLine(Continuations.stackOf(continuation));
  }
}
