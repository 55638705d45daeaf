package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.internal.watch.CallbackNames;
import org.jspecify.annotations.Nullable;

/**
 * One step of a chain: a callback on a source promise of {@code S}, the microtask that runs it, and
 * the promise of its result, in one object. Each step lets go of its callback and its source as it
 * runs, so that holding the end of a chain holds nothing else.
 */
abstract non-sealed class Reaction<S extends @Nullable Object, T extends @Nullable Object>
    extends Promise<T> implements Runnable {
  static final Object HANDLED = new Object();

  /**
   * While waiting, the source's previous reaction. Once queued, the settled source or, for a {@link
   * ValueStep}, perhaps just its value.
   */
  @Nullable Object link;

  Reaction(Engine engine) {
    super(engine);
  }

  /**
   * Returns the value that fulfils this promise, or throws to reject it, or returns {@link
   * #HANDLED} having arranged its outcome in another way.
   */
  abstract @Nullable Object react(Promise<?> source) throws Exception;

  @Override
  public final void run() {
    Object source = link;
    link = null;
    for (Reaction<?, ?> step = this; step != null; ) {
      Object value;
      try {
        value =
            source instanceof Promise<?> settled
                ? step.react(settled)
                : ((ValueStep<?, ?, ?>) step).reactToValue(source);
      } catch (Throwable error) {
        step.fail(error);
        return;
      }
      source = step;
      step = value == HANDLED ? null : step.fulfilAndTakeNext(value);
      if (step != null) {
        engine.drain().clearInterrupt(); // After the last step, the drain does it.
      }
    }
  }

  final @Nullable Object plain(
      @Nullable Object result, Object callback, String method, String composing) {
    if (Deferred.is(result)) {
      throw misuse(
          new IllegalStateException(
              Deferred.explain(result, method, composing) + naming(callback)));
    }
    return result;
  }

  /** Checks a promise that this step's callback returned. */
  final Promise<?> returned(@Nullable Promise<?> promise, Object callback) {
    try {
      return checkReturned(engine, promise, callback);
    } catch (RuntimeException wrong) {
      throw misuse(wrong);
    }
  }

  /**
   * Names a callback, for the end of an error message. The callback has returned, so the stack
   * trace does not show it.
   */
  static String naming(Object callback) {
    String name = CallbackNames.ofUser(callback);
    return name == null
        ? ""
        : ". The callback is " + (name.startsWith("lambda ") ? "a " : "") + name;
  }

  private RuntimeException misuse(RuntimeException error) {
    engine.explain(error, this);
    return error;
  }

  /** The same outcome as a settled promise. */
  final @Nullable Object passOn(Promise<?> settled) {
    if (settled.isFulfilled()) {
      return settled.value();
    }
    fail(settled.reason());
    return HANDLED;
  }

  /** The outcome of a promise that a callback returned. */
  final @Nullable Object follow(Promise<?> other) {
    // Adopting a promise takes two microtasks. With none queued, skipping them changes no order.
    if (other.isFulfilled() && !engine.drain().hasMicrotasks()) {
      return other.value();
    }
    adopt(other);
    return HANDLED;
  }

  /** A failed clean-up replaces the outcome, as in JavaScript, but must not hide an error. */
  private static void keepReason(Promise<?> original, Throwable fromCleanUp) {
    if (!original.isFulfilled()) {
      Throwables.suppress(fromCleanUp, original.reason());
    }
  }

  /** A reaction with one callback. */
  private abstract static class Step<C, S extends @Nullable Object, T extends @Nullable Object>
      extends Reaction<S, T> {
    private @Nullable C callback;

    Step(Engine engine, C callback) {
      super(engine);
      this.callback = callback;
    }

    final C takeCallback() {
      C taken = requireNonNull(callback);
      callback = null;
      return taken;
    }
  }

  /**
   * A step whose callback takes the source's value. If that is known already, the step is queued
   * with the value alone, so the JIT can leave out the promise of {@code
   * Promise.resolve(x).then(f)}.
   */
  abstract static class ValueStep<C, S extends @Nullable Object, T extends @Nullable Object>
      extends Step<C, S, T> {
    ValueStep(Engine engine, C callback) {
      super(engine, callback);
    }

    /** Returns as {@link #react} does. */
    abstract @Nullable Object onValue(C callback, S value) throws Exception;

    @Nullable Object onRejected(Promise<?> source) throws Exception {
      return passOn(source);
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // Promise.chain ties S to the source's type.
    final @Nullable Object reactToValue(@Nullable Object value) throws Exception {
      return onValue(takeCallback(), (S) value);
    }

    @Override
    final @Nullable Object react(Promise<?> source) throws Exception {
      if (source.isFulfilled()) {
        return reactToValue(source.value());
      }
      takeCallback();
      return onRejected(source);
    }
  }

  static final class Then<S extends @Nullable Object, T extends @Nullable Object>
      extends ValueStep<ThrowingFunction<? super S, ? extends T>, S, T> {
    Then(Engine engine, ThrowingFunction<? super S, ? extends T> function) {
      super(engine, function);
    }

    @Override
    @Nullable Object onValue(ThrowingFunction<? super S, ? extends T> function, S value)
        throws Exception {
      return plain(function.apply(value), function, "then", "thenCompose");
    }
  }

  static final class Compose<S extends @Nullable Object, T extends @Nullable Object>
      extends ValueStep<ThrowingFunction<? super S, ? extends Promise<? extends T>>, S, T> {
    Compose(Engine engine, ThrowingFunction<? super S, ? extends Promise<? extends T>> function) {
      super(engine, function);
    }

    @Override
    @Nullable Object onValue(
        ThrowingFunction<? super S, ? extends Promise<? extends T>> function, S value)
        throws Exception {
      return follow(returned(function.apply(value), function));
    }
  }

  static final class Accept<S extends @Nullable Object>
      extends ValueStep<ThrowingConsumer<? super S>, S, Void> {
    private @Nullable ThrowingConsumer<? super Throwable> onError;

    Accept(
        Engine engine,
        ThrowingConsumer<? super S> onValue,
        @Nullable ThrowingConsumer<? super Throwable> onError) {
      super(engine, onValue);
      this.onError = onError;
    }

    @Override
    @Nullable Object onValue(ThrowingConsumer<? super S> action, S value) throws Exception {
      onError = null;
      action.accept(value);
      return null;
    }

    @Override
    @Nullable Object onRejected(Promise<?> source) throws Exception {
      ThrowingConsumer<? super Throwable> handler = onError;
      onError = null;
      if (handler == null) {
        return passOn(source);
      }
      handler.accept(source.reason());
      return null;
    }
  }

  static final class Catch<E, T extends @Nullable Object>
      extends Step<ThrowingFunction<? super E, ? extends T>, T, T> {
    private final Class<E> type;

    Catch(Engine engine, Class<E> type, ThrowingFunction<? super E, ? extends T> function) {
      super(engine, function);
      this.type = type;
    }

    @Override
    @Nullable Object react(Promise<?> source) throws Exception {
      ThrowingFunction<? super E, ? extends T> function = takeCallback();
      if (source.isFulfilled() || !type.isInstance(source.reason())) {
        return passOn(source);
      }
      return plain(
          function.apply(type.cast(source.reason())), function, "catchError", "catchCompose");
    }
  }

  static final class CatchCompose<T extends @Nullable Object>
      extends Step<ThrowingFunction<? super Throwable, ? extends Promise<? extends T>>, T, T> {
    CatchCompose(
        Engine engine,
        ThrowingFunction<? super Throwable, ? extends Promise<? extends T>> function) {
      super(engine, function);
    }

    @Override
    @Nullable Object react(Promise<?> source) throws Exception {
      ThrowingFunction<? super Throwable, ? extends Promise<? extends T>> function = takeCallback();
      return source.isFulfilled()
          ? source.value()
          : follow(returned(function.apply(source.reason()), function));
    }
  }

  static final class Finally<T extends @Nullable Object>
      extends Step<ThrowingSupplier<? extends Promise<?>>, T, T> {
    Finally(Engine engine, ThrowingSupplier<? extends Promise<?>> action) {
      super(engine, action);
    }

    @Override
    @Nullable Object react(Promise<?> source) throws Exception {
      ThrowingSupplier<? extends Promise<?>> action = takeCallback();
      Promise<?> cleanUp;
      try {
        cleanUp = returned(action.get(), action);
      } catch (Throwable thrown) {
        keepReason(source, thrown);
        throw thrown;
      }
      // The same steps as JavaScript's finally, so that it takes as many microtasks.
      Restore restore = new Restore(source);
      cleanUp.subscribe(restore);
      return follow(restore);
    }
  }

  /** Once a {@code finally} action has succeeded, gives the outcome from before it. */
  private static final class Restore extends Step<Promise<?>, @Nullable Object, @Nullable Object> {
    Restore(Promise<?> original) {
      super(original.engine, original);
    }

    @Override
    @Nullable Object react(Promise<?> cleanUp) {
      Promise<?> original = takeCallback();
      if (cleanUp.isFulfilled()) {
        return passOn(original);
      }
      keepReason(original, cleanUp.reason());
      return passOn(cleanUp);
    }
  }

  /**
   * Runs twice: first to subscribe to the promise that is followed, then to pass its outcome on.
   */
  static final class Adoption extends Reaction<@Nullable Object, @Nullable Object> {
    private final Promise<?> follower;
    private boolean subscribed;

    Adoption(Promise<?> followed, Promise<?> follower) {
      super(follower.engine);
      this.follower = follower;
      link = followed;
    }

    @Override
    @Nullable Object react(Promise<?> followed) {
      if (!subscribed) {
        subscribed = true;
        followed.subscribe(this);
      } else if (followed.isFulfilled()) {
        follower.fulfil(followed.value());
      } else {
        follower.fail(followed.reason());
      }
      return HANDLED;
    }
  }
}
