package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.util.Throwables;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The promise combinators, over values of {@code T} with a result of {@code R}. Each settles its
 * result inside the reaction to the deciding input, and then stops waiting for the others.
 */
final class Combination<T extends @Nullable Object, R extends @Nullable Object> {
  private final List<Promise<? extends T>> inputs = new ArrayList<>();
  private final List<DetachableReaction> waits = new ArrayList<>();
  private final Promise<R> result;

  /** Checks every input first, so that misuse leaves none of them half handled. */
  private Combination(String operation, Iterable<? extends Promise<? extends T>> promises) {
    Engine engine = Engine.require(operation);
    for (Promise<? extends T> input : requireNonNull(promises, "promises must not be null")) {
      requireNonNull(input, "promises must not contain null");
      inputs.add(Promise.checkOwn(engine, input));
    }
    result = new Promise<>(engine);
  }

  static <T extends @Nullable Object, R> Promise<R> all(
      Iterable<? extends Promise<? extends T>> promises, Function<List<T>, R> shape) {
    Combination<T, R> all = new Combination<>("Promise.all", promises);
    Tally<T> values = new Tally<>(all.inputs.size(), full -> all.fulfil(shape.apply(full)));
    return all.watch(values::set, (reason, index) -> all.fail(reason));
  }

  static <T extends @Nullable Object> Promise<List<Outcome<T>>> allSettled(
      Iterable<? extends Promise<? extends T>> promises) {
    Combination<T, List<Outcome<T>>> all = new Combination<>("Promise.allSettled", promises);
    Tally<Outcome<T>> outcomes = new Tally<>(all.inputs.size(), all::fulfil);
    return all.watch(
        (value, index) -> outcomes.set(new Outcome.Fulfilled<>(value), index),
        (reason, index) -> outcomes.set(new Outcome.Rejected<>(reason), index));
  }

  static <T extends @Nullable Object> Promise<T> race(
      Iterable<? extends Promise<? extends T>> promises) {
    Combination<T, T> race = new Combination<>("Promise.race", promises);
    return race.watch((value, index) -> race.fulfil(value), (reason, index) -> race.fail(reason));
  }

  static <T extends @Nullable Object> Promise<T> any(
      Iterable<? extends Promise<? extends T>> promises) {
    Combination<T, T> any = new Combination<>("Promise.any", promises);
    Tally<Throwable> reasons =
        new Tally<>(any.inputs.size(), all -> any.fail(new AggregateException(all)));
    return any.watch((value, index) -> any.fulfil(value), reasons::set);
  }

  private Promise<R> watch(ObjIntConsumer<T> onValue, ObjIntConsumer<Throwable> onError) {
    for (Promise<? extends T> input : inputs) {
      int index = waits.size();
      DetachableReaction wait =
          new DetachableReaction(input) {
            @Override
            @SuppressWarnings({"unchecked", "NullAway"}) // The source is one of the inputs.
            void settled(Promise<?> source) {
              if (source.isFulfilled()) {
                onValue.accept((T) source.value(), index);
              } else {
                onError.accept(source.reason(), index);
              }
            }
          };
      waits.add(wait);
      input.subscribe(wait);
    }
    inputs.clear();
    return result;
  }

  private void fulfil(R value) {
    if (result.isPending()) {
      result.fulfil(value);
      waits.forEach(DetachableReaction::detach);
    }
  }

  /** Inputs that had failed too by the time of the decision are attached to the first failure. */
  private void fail(Throwable reason) {
    if (result.isPending()) {
      result.fail(reason);
      waits.forEach(DetachableReaction::detach);
    } else if (!result.isFulfilled()) {
      Throwables.suppress(result.reason(), reason);
    }
  }

  /** Collects one entry for each input, and hands them over when the last has come. */
  private static final class Tally<E extends @Nullable Object> {
    private final List<E> entries;
    private final Consumer<List<E>> whenFull;
    private int missing;

    Tally(int size, Consumer<List<E>> whenFull) {
      this.entries = new ArrayList<>(Collections.nCopies(size, null));
      this.whenFull = whenFull;
      this.missing = size;
      if (size == 0) {
        whenFull.accept(List.of());
      }
    }

    void set(E entry, int index) {
      entries.set(index, entry);
      if (--missing == 0) {
        whenFull.accept(Collections.unmodifiableList(entries));
      }
    }
  }
}
