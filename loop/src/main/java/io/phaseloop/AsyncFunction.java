package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.AsyncFunctions;
import io.phaseloop.internal.engine.Drain;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.util.Continuations;
import io.phaseloop.internal.util.MemberList;
import io.phaseloop.internal.util.Scope;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.internal.util.Trace;
import io.phaseloop.internal.watch.CallbackNames;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One call of an async function. Its body runs in a continuation on the loop's thread, and this is
 * the reaction that resumes it, subscribed anew to each promise that it awaits.
 */
final class AsyncFunction extends DetachableReaction implements AsyncFunctions.Call {
  private final ThrowingSupplier<?> body;
  private final Promise<?> result;
  private final Object continuation;
  private final long serial;

  /** The promise being awaited, from the await until the body resumes. */
  private @Nullable Promise<?> awaited;

  // The async locals and the trace to restore when the body resumes.
  private @Nullable Scope scope;
  private @Nullable Trace trace;

  private AsyncFunctions.@Nullable Entry entry;
  private @Nullable MemberList<Runnable> endActions;

  /** Null once {@link AwaitCheck} has seen enough of this function. */
  private @Nullable AtomicInteger checksLeft;

  /** Whether the body runs as a microtask of its own, and not inside its caller. */
  private boolean isMicrotask;

  private AsyncFunction(Promise<?> result, ThrowingSupplier<?> body, Object usersBody) {
    super(result.engine);
    this.body = body;
    this.result = result;
    this.serial = engine.drain().asyncFunctions().nextSerial();
    this.scope = engine.scope();
    this.checksLeft = AwaitCheck.checksLeftFor(usersBody);
    this.continuation = Continuations.create(this::runBody);
  }

  /**
   * Calls an async function. {@code usersBody} is the user's own lambda, which {@code body} may
   * wrap.
   */
  static <T extends @Nullable Object> Promise<T> start(
      ThrowingSupplier<? extends T> body, Object usersBody) {
    Promise<T> result = new Promise<>(Engine.require("Promise.async"));
    new AsyncFunction(result, body, usersBody).proceed();
    return result;
  }

  /** Suspends the running function until the promise has settled and its turn has come. */
  static @Nullable Object await(Promise<?> promise) throws Exception {
    Drain drain = promise.engine.drain();
    AsyncFunction self = (AsyncFunction) drain.asyncFunctions().require("await");
    if (self.checksLeft != null) {
      AwaitCheck.run();
      if (self.checksLeft.decrementAndGet() <= 0) {
        self.checksLeft = null;
      }
    } else if (self.isMicrotask && promise.isFulfilled() && drain.mayRunSuccessor()) {
      // The function would resume in the very next microtask, so skipping the suspension changes no
      // order.
      return promise.value();
    }
    drain.asyncFunctions().prepareToSuspend();
    self.awaited = promise;
    self.trace = Trace.current();
    try {
      Continuations.suspend();
    } catch (IllegalStateException pinned) {
      self.awaited = null;
      throw AwaitCheck.cannotSuspend(pinned);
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
    // Subscribe only now: inside await, the suspension could still have failed.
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
      endActions = new MemberList<>();
    }
    return endActions.add(action)::remove;
  }

  @Override
  public long serial() {
    return serial;
  }

  @Override
  public Runnable canceller() {
    Promise<?> stuck = awaited;
    return () -> {
      if (stuck != null && stuck.isPending()) {
        cancel();
      }
    };
  }

  private void cancel() {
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
  public boolean isSuspended() {
    return awaited != null;
  }

  @Override
  public Optional<StackTraceElement> suspendedAt() {
    return AwaitFrames.usersLine(Continuations.stackOf(continuation));
  }
}
