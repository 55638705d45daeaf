package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Rejection;
import io.phaseloop.internal.util.Continuations;
import io.phaseloop.internal.util.Scope;
import io.phaseloop.internal.util.Throwables;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * JavaScript's promise, to the microtask. A callback never runs inside the call that adds it, and
 * what it throws, checked or not, rejects the promise that the call returned. A rejection that has
 * no handler by the end of the drain is reported to the loop, or fails the request or the
 * connection whose handler made the promise.
 *
 * <pre>{@code
 * return Fs.readText(file)
 *     .catchError("ENOENT", missing -> "stranger")
 *     .then(name -> "Hello, " + name.strip())
 *     .thenCompose(greeting -> Fs.writeFile(file, greeting));
 * }</pre>
 *
 * <p>A promise belongs to the loop that made it: every method throws {@link IllegalStateException}
 * on another thread. {@link #from} and {@link #toCompletableFuture()} cross between threads.
 */
public sealed class Promise<T extends @Nullable Object> permits Reaction {
  private static final byte PENDING = 0;
  private static final byte FULFILLED = 1;
  private static final byte REJECTED = 2;

  /**
   * The content of a pending promise whose reactions have all been detached. A rejection still
   * counts as handled.
   */
  private static final Object ONCE_HANDLED = new Object();

  final Engine engine;
  private byte state;

  /**
   * Pending: the latest reaction, which links to the earlier ones; or, until there is one, the
   * owner that would take a rejection, if a server's handler made this promise. Fulfilled: the
   * value. Rejected: the reason, wrapped in a {@link Rejection} until there is a handler.
   */
  private @Nullable Object content;

  Promise(Engine engine) {
    this.engine = engine;
    this.content = Scope.takerOf(engine.scope());
    engine.noteOrigin(this);
  }

  /** A fulfilled promise with no value. */
  public static Promise<Void> resolve() {
    return fulfilled(null);
  }

  /** A fulfilled promise. The value must not be a promise. */
  public static <T extends @Nullable Object> Promise<T> resolve(T value) {
    if (value instanceof Promise<?>) {
      throw new IllegalArgumentException("Promise.resolve was given a promise. Use that promise");
    }
    return fulfilled(value);
  }

  private static <T extends @Nullable Object> Promise<T> fulfilled(@Nullable Object value) {
    Promise<T> promise = new Promise<>(Engine.require("Promise.resolve"));
    promise.state = FULFILLED;
    promise.content = value;
    return promise;
  }

  /** A rejected promise. */
  public static <T extends @Nullable Object> Promise<T> reject(Throwable reason) {
    Promise<T> promise = new Promise<>(Engine.require("Promise.reject"));
    promise.fail(requireNonNull(reason, "reason must not be null"));
    return promise;
  }

  /** A pending promise, with the means to settle it. It does not keep the loop alive. */
  public static <T extends @Nullable Object> Resolvers<T> withResolvers() {
    return new Resolvers<>(new Promise<>(Engine.require("Promise.withResolvers")));
  }

  /** Calls a function now, and returns its promise, or one rejected with what it threw. */
  public static <T extends @Nullable Object> Promise<T> attempt(
      ThrowingSupplier<? extends Promise<T>> function) {
    Engine engine = Engine.require("Promise.attempt");
    requireNonNull(function, "function must not be null");
    try {
      return checkReturned(engine, function.get(), function);
    } catch (Throwable error) {
      return reject(error);
    }
  }

  /**
   * Calls an async function: the body starts at once, on the loop's thread, and may {@link
   * #await()}. The promise has what the body returns or throws.
   *
   * <p>It needs JDK 21 or later and {@code --add-exports java.base/jdk.internal.vm=ALL-UNNAMED}; on
   * the module path, {@code =io.phaseloop}. The JDK does not promise to keep that interface.
   *
   * @throws UnsupportedOperationException unless {@link #isAsyncSupported()}
   */
  public static <T extends @Nullable Object> Promise<T> async(ThrowingSupplier<? extends T> body) {
    return AsyncFunction.start(Scoped.checked(body), body);
  }

  /** {@link #async(ThrowingSupplier)} for a body with no value. */
  @SuppressWarnings("NullAway") // Null is the value of a Promise<Void>.
  public static Promise<Void> async(ThrowingRunnable body) {
    Scoped.checked(body);
    return AsyncFunction.start(
        () -> {
          body.run();
          return null;
        },
        body);
  }

  /** Whether this JVM can run {@link #async(ThrowingSupplier) async} functions. Any thread. */
  public static boolean isAsyncSupported() {
    return Continuations.areAvailable();
  }

  /**
   * Suspends the calling {@link #async(ThrowingSupplier) async} function until this promise has
   * settled, and returns its value. The loop goes on meanwhile, and resumes the function in the
   * microtask in which Node would. {@link AsyncLocal}s are kept. A lock or a {@link ThreadLocal}
   * belongs to the loop's thread, and so is shared with the callbacks that run in between.
   *
   * @throws Exception the very reason of a rejection, with the awaiting lines added to its trace
   * @throws IllegalStateException outside an async function, where the stack cannot be suspended,
   *     or if the loop is closed during the wait
   */
  @SuppressWarnings({"unchecked", "NullAway"}) // It is this promise's value.
  public T await() throws Exception {
    engine.checkThread("Promise.await");
    return (T) AsyncFunction.await(this);
  }

  /** A stage's outcome, delivered in the poll phase. The wait keeps {@link Loop#run} alive. */
  public static <T extends @Nullable Object> Promise<T> from(CompletionStage<? extends T> stage) {
    return StageWait.start(
        Engine.require("Promise.from"), requireNonNull(stage, "stage must not be null"), null);
  }

  /**
   * Like {@link #from(CompletionStage)}; the signal ends the wait, and rejects with its reason. The
   * stage is left as it is, since others may share it.
   */
  public static <T extends @Nullable Object> Promise<T> from(
      CompletionStage<? extends T> stage, AbortSignal signal) {
    return StageWait.start(
        Engine.require("Promise.from"),
        requireNonNull(stage, "stage must not be null"),
        requireNonNull(signal, "signal must not be null"));
  }

  /**
   * The values of all the promises, in their order, or the first rejection. Others that have been
   * rejected by then are its suppressed errors.
   */
  public static <T extends @Nullable Object> Promise<List<T>> all(
      Iterable<? extends Promise<? extends T>> promises) {
    return Combination.<T, List<T>>all(promises, values -> values);
  }

  /** {@link #all(Iterable)} for two promises of different types. */
  public static <A extends @Nullable Object, B extends @Nullable Object> Promise<Pair<A, B>> all(
      Promise<A> first, Promise<B> second) {
    return Combination.all(
        List.<Promise<?>>of(
            requireNonNull(first, "first must not be null"),
            requireNonNull(second, "second must not be null")),
        values -> new Pair<>(first.result(), second.result()));
  }

  /** {@link #all(Iterable)} for three promises of different types. */
  public static <A extends @Nullable Object, B extends @Nullable Object, C extends @Nullable Object>
      Promise<Triple<A, B, C>> all(Promise<A> first, Promise<B> second, Promise<C> third) {
    return Combination.all(
        List.<Promise<?>>of(
            requireNonNull(first, "first must not be null"),
            requireNonNull(second, "second must not be null"),
            requireNonNull(third, "third must not be null")),
        values -> new Triple<>(first.result(), second.result(), third.result()));
  }

  /**
   * Runs a step for each item, with at most so many pending at a time, and gives their values in
   * the items' order. Items are taken only as steps start. The first failure rejects the result,
   * and no further step starts; to stop those under way too, use {@link #mapAbortable}.
   */
  public static <T extends @Nullable Object, R extends @Nullable Object> Promise<List<R>> map(
      Iterable<? extends T> items,
      int concurrency,
      ThrowingFunction<? super T, ? extends Promise<? extends R>> step) {
    Scoped.checked(step);
    return LimitedMap.<T, R>start(items, concurrency, (item, signal) -> step.apply(item));
  }

  /** Like {@link #map}, and each step gets a signal that the first failure aborts. */
  public static <T extends @Nullable Object, R extends @Nullable Object>
      Promise<List<R>> mapAbortable(
          Iterable<? extends T> items,
          int concurrency,
          ThrowingBiFunction<? super T, AbortSignal, ? extends Promise<? extends R>> step) {
    return LimitedMap.<T, R>start(items, concurrency, Scoped.checked(step));
  }

  /** The outcomes of all the promises, in their order. It is never rejected. */
  public static <T extends @Nullable Object> Promise<List<Outcome<T>>> allSettled(
      Iterable<? extends Promise<? extends T>> promises) {
    return Combination.allSettled(promises);
  }

  /** The outcome of the first promise to settle. With none, it stays pending. */
  public static <T extends @Nullable Object> Promise<T> race(
      Iterable<? extends Promise<? extends T>> promises) {
    return Combination.race(promises);
  }

  /** {@link #race(Iterable)} for promises named one by one. */
  @SafeVarargs
  @SuppressWarnings("varargs") // The array is only read.
  public static <T extends @Nullable Object> Promise<T> race(Promise<? extends T>... promises) {
    return race(Arrays.asList(requireNonNull(promises, "promises must not be null")));
  }

  /** The first value, or an {@link AggregateException} if every promise is rejected. */
  public static <T extends @Nullable Object> Promise<T> any(
      Iterable<? extends Promise<? extends T>> promises) {
    return Combination.any(promises);
  }

  /** {@link #any(Iterable)} for promises named one by one. */
  @SafeVarargs
  @SuppressWarnings("varargs") // The array is only read.
  public static <T extends @Nullable Object> Promise<T> any(Promise<? extends T>... promises) {
    return any(Arrays.asList(requireNonNull(promises, "promises must not be null")));
  }

  /**
   * {@code while (condition()) await body();} in constant memory. The first round begins inside the
   * call, and the first failure ends the loop. A body that never waits for a timer, an immediate or
   * I/O holds up everything else, as in JavaScript.
   */
  public static Promise<Void> whileTrue(
      ThrowingSupplier<Boolean> condition, ThrowingSupplier<? extends Promise<?>> body) {
    return WhileLoop.start(
        Engine.require("Promise.whileTrue"), Scoped.supplier(condition), Scoped.supplier(body));
  }

  /**
   * Maps the value. Java's types cannot flatten, so a function that returns a promise, a {@link
   * CompletableFuture}, a {@code Mono} or a {@code Single} rejects the result with an error that
   * names {@link #thenCompose}.
   */
  public <R extends @Nullable Object> Promise<R> then(
      ThrowingFunction<? super T, ? extends R> function) {
    return chain("Promise.then", new Reaction.Then<>(engine, Scoped.function(function)));
  }

  /**
   * Uses the value. It does not wait for work that the action starts; {@link #thenCompose} does.
   */
  public Promise<Void> thenAccept(ThrowingConsumer<? super T> action) {
    return chain(
        "Promise.thenAccept", new Reaction.Accept<>(engine, Scoped.consumer(action), null));
  }

  /** Runs an action once there is a value. */
  public Promise<Void> thenRun(ThrowingRunnable action) {
    Scoped.checked(action);
    return thenAccept(value -> action.run());
  }

  /** Continues with the promise that the function returns. */
  public <R extends @Nullable Object> Promise<R> thenCompose(
      ThrowingFunction<? super T, ? extends Promise<? extends R>> function) {
    return chain("Promise.thenCompose", new Reaction.Compose<>(engine, Scoped.function(function)));
  }

  /** Uses the value or the reason: JavaScript's {@code then} with two callbacks. */
  public Promise<Void> whenSettled(
      ThrowingConsumer<? super T> onValue, ThrowingConsumer<? super Throwable> onError) {
    return chain(
        "Promise.whenSettled",
        new Reaction.Accept<>(engine, Scoped.consumer(onValue), Scoped.consumer(onError)));
  }

  /** Turns a rejection into a value: JavaScript's {@code catch}. */
  public Promise<T> catchError(ThrowingFunction<? super Throwable, ? extends T> function) {
    return catchError(Throwable.class, function);
  }

  /**
   * Turns a rejection of one type into a value, and passes others on. The type may be an interface,
   * such as {@link CodedError}.
   */
  public <E> Promise<T> catchError(
      Class<E> type, ThrowingFunction<? super E, ? extends T> function) {
    requireNonNull(type, "type must not be null");
    return chain(
        "Promise.catchError", new Reaction.Catch<>(engine, type, Scoped.function(function)));
  }

  /**
   * Turns a rejection with this {@linkplain CodedError code}, such as {@code ENOENT}, into a value,
   * whatever its class, and passes others on.
   */
  public Promise<T> catchError(
      String code, ThrowingFunction<? super Throwable, ? extends T> function) {
    return catchError(onlyFor(code, function));
  }

  /** Uses the reason of a rejection, and drops the value: a {@code catch} that ends a chain. */
  public Promise<Void> catchAccept(ThrowingConsumer<? super Throwable> action) {
    return whenSettled(value -> {}, action);
  }

  /** After a rejection, continues with the promise that the function returns. */
  public Promise<T> catchCompose(
      ThrowingFunction<? super Throwable, ? extends Promise<? extends T>> function) {
    return chain(
        "Promise.catchCompose", new Reaction.CatchCompose<>(engine, Scoped.function(function)));
  }

  /** Like {@link #catchCompose(ThrowingFunction)} for one type, and passes other rejections on. */
  public <E> Promise<T> catchCompose(
      Class<E> type, ThrowingFunction<? super E, ? extends Promise<? extends T>> function) {
    requireNonNull(type, "type must not be null");
    Scoped.checked(function);
    return catchCompose(
        error -> {
          if (!type.isInstance(error)) {
            Throwables.rethrow(error);
          }
          return function.apply(type.cast(error));
        });
  }

  /** Like {@link #catchCompose(ThrowingFunction)} for one code, and passes other rejections on. */
  public Promise<T> catchCompose(
      String code, ThrowingFunction<? super Throwable, ? extends Promise<? extends T>> function) {
    return catchCompose(Promise.<Promise<? extends T>>onlyFor(code, function));
  }

  private static <R extends @Nullable Object> ThrowingFunction<Throwable, R> onlyFor(
      String code, ThrowingFunction<? super Throwable, ? extends R> function) {
    requireNonNull(code, "code must not be null");
    Scoped.checked(function);
    return error -> {
      if (!CodedError.hasCode(error, code)) {
        Throwables.rethrow(error);
      }
      return function.apply(error);
    };
  }

  /**
   * Runs an action either way and keeps the outcome: {@code finally}. If the action throws, that is
   * the reason, and an earlier one is attached to it as suppressed.
   */
  public Promise<T> andFinally(ThrowingRunnable action) {
    Scoped.checked(action);
    return finallyCompose(
        () -> {
          action.run();
          return resolve();
        });
  }

  /** Like {@link #andFinally}, and waits for the promise that the action returns. */
  public Promise<T> finallyCompose(ThrowingSupplier<? extends Promise<?>> action) {
    return chain("Promise.finallyCompose", new Reaction.Finally<>(engine, Scoped.supplier(action)));
  }

  /**
   * The outcome for any thread. It counts as a handler of a rejection, and fails if the loop ends
   * with this promise pending. Its dependent stages run on the loop unless they are async.
   */
  public CompletableFuture<T> toCompletableFuture() {
    engine.checkThread("Promise.toCompletableFuture");
    return LoopFuture.of(this);
  }

  @Override
  public String toString() {
    return switch (state) {
      case FULFILLED -> "Promise[" + content + "]";
      case REJECTED -> "Promise[rejected: " + reason() + "]";
      default -> "Promise[pending]";
    };
  }

  private <R extends @Nullable Object> Promise<R> chain(
      String operation, Reaction<? super T, R> reaction) {
    engine.checkThread(operation);
    // A value that is itself a promise would be taken for the source.
    if (state == FULFILLED
        && reaction instanceof Reaction.ValueStep
        && !(content instanceof Promise)) {
      reaction.link = content;
      engine.drain().addMicrotask(reaction);
    } else {
      subscribe(reaction);
    }
    return reaction;
  }

  final void subscribe(Reaction<?, ?> reaction) {
    if (state == PENDING) {
      Reaction<?, ?> earlier = latestReaction();
      if (earlier instanceof DetachableReaction detachable) {
        detachable.later = reaction;
      }
      reaction.link = earlier;
      content = reaction;
      return;
    }
    if (state == REJECTED && content instanceof Rejection unhandled) {
      content = unhandled.reason();
      engine.drain().handled(unhandled);
    }
    queue(reaction);
  }

  /** Takes a reaction off a pending promise. */
  final void unsubscribe(DetachableReaction reaction) {
    Object earlier = reaction.link;
    Reaction<?, ?> later = reaction.later;
    if (earlier instanceof DetachableReaction detachable) {
      detachable.later = later;
    }
    if (later != null) {
      later.link = earlier;
    } else {
      content = earlier != null ? earlier : ONCE_HANDLED;
    }
    reaction.link = null;
    reaction.later = null;
  }

  /** The promise must be pending, here and in {@link #fail} and {@link #adopt}. */
  final void fulfil(@Nullable Object value) {
    settle(FULFILLED, value);
  }

  /**
   * Fulfils the promise at the end of a microtask. If its only reaction would be the very next
   * microtask, that is returned for the caller to run, in place of being queued.
   */
  final @Nullable Reaction<?, ?> fulfilAndTakeNext(@Nullable Object value) {
    Reaction<?, ?> latest = latestReaction();
    if (latest == null || latest.link != null || !engine.drain().mayRunSuccessor()) {
      fulfil(value);
      return null;
    }
    state = FULFILLED;
    content = value;
    return latest;
  }

  final void fail(Throwable reason) {
    engine.faults().handedOn(reason);
    if (reason instanceof CodedError) {
      engine.explain(reason, this);
    }
    boolean handled = content instanceof Reaction || content == ONCE_HANDLED;
    settle(
        REJECTED, handled ? reason : engine.drain().rejected(reason, (Scope.FailureTaker) content));
  }

  /** Follows another promise, which costs two microtasks more than a value, as in JavaScript. */
  final void adopt(Promise<?> other) {
    if (other == this) {
      fail(new IllegalStateException("A promise cannot wait for itself"));
    } else {
      engine.drain().addMicrotask(new Reaction.Adoption(other, this));
    }
  }

  final boolean isPending() {
    return state == PENDING;
  }

  final boolean isFulfilled() {
    return state == FULFILLED;
  }

  final @Nullable Object value() {
    return content;
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // The promise is fulfilled.
  private T result() {
    return (T) content;
  }

  final Throwable reason() {
    return content instanceof Rejection unhandled
        ? unhandled.reason()
        : (Throwable) requireNonNull(content);
  }

  private @Nullable Reaction<?, ?> latestReaction() {
    return content instanceof Reaction<?, ?> latest ? latest : null;
  }

  private void settle(byte outcome, @Nullable Object result) {
    Reaction<?, ?> latest = latestReaction();
    state = outcome;
    content = result;
    if (latest == null) {
      return;
    }
    if (latest.link == null) {
      queue(latest);
    } else {
      queueInOrder(latest);
    }
  }

  private void queueInOrder(Reaction<?, ?> latest) {
    Reaction<?, ?> first = null;
    for (Reaction<?, ?> next, reaction = latest; reaction != null; reaction = next) {
      next = (Reaction<?, ?>) reaction.link;
      reaction.link = first;
      first = reaction;
    }
    for (Reaction<?, ?> next, reaction = first; reaction != null; reaction = next) {
      next = (Reaction<?, ?>) reaction.link;
      queue(reaction);
    }
  }

  private void queue(Reaction<?, ?> reaction) {
    reaction.link = this;
    engine.drain().addMicrotask(reaction);
  }

  /** Checks a promise that a user's callback returned. */
  static <P extends Promise<?>> P checkReturned(
      Engine engine, @Nullable P promise, Object callback) {
    if (promise == null) {
      throw new NullPointerException(
          "The callback returned null in place of a promise" + Reaction.naming(callback));
    }
    return checkOwn(engine, promise);
  }

  static <P extends Promise<?>> P checkOwn(Engine engine, P promise) {
    if (promise.engine != engine) {
      throw new IllegalStateException(
          ("A promise of %s cannot be used on %s. Cross between loops with"
                  + " Promise.from(otherLoop.call(...))")
              .formatted(promise.engine, engine));
    }
    return promise;
  }
}
