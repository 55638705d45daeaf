package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.Engine;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The promise combinators. Each settles its result inside the reaction to the deciding input. */
final class Combination<T extends @Nullable Object> {
  private final Engine engine;
  private final List<Promise<? extends T>> inputs = new ArrayList<>();

  /** Checks every input first, so that misuse leaves none of them half handled. */
  Combination(String operation, Iterable<? extends Promise<? extends T>> promises) {
    engine = Engine.require(operation);
    for (Promise<? extends T> input : requireNonNull(promises, "promises must not be null")) {
      requireNonNull(input, "promises must not contain null");
      inputs.add(Promise.checkReturned(engine, input));
    }
  }

  Promise<List<T>> all() {
    Resolvers<List<T>> result = new Resolvers<>(new Promise<>(engine));
    Tally<T> values = new Tally<>(inputs.size(), result::resolve);
    return watch(result, i -> value -> values.set(i, value), i -> result::reject);
  }

  Promise<List<Outcome<T>>> allSettled() {
    Resolvers<List<Outcome<T>>> result = new Resolvers<>(new Promise<>(engine));
    Tally<Outcome<T>> outcomes = new Tally<>(inputs.size(), result::resolve);
    return watch(
        result,
        i -> value -> outcomes.set(i, new Outcome.Fulfilled<>(value)),
        i -> reason -> outcomes.set(i, new Outcome.Rejected<>(reason)));
  }

  Promise<T> race() {
    Resolvers<T> result = new Resolvers<>(new Promise<>(engine));
    return watch(result, i -> result::resolve, i -> result::reject);
  }

  Promise<T> any() {
    Resolvers<T> result = new Resolvers<>(new Promise<>(engine));
    Tally<Throwable> reasons =
        new Tally<>(inputs.size(), all -> result.reject(new AggregateException(all)));
    return watch(result, i -> result::resolve, i -> reason -> reasons.set(i, reason));
  }

  private <R extends @Nullable Object> Promise<R> watch(
      Resolvers<R> result,
      Function<Integer, ThrowingConsumer<T>> onValue,
      Function<Integer, ThrowingConsumer<Throwable>> onError) {
    for (int i = 0; i < inputs.size(); i++) {
      inputs.get(i).whenSettled(onValue.apply(i), onError.apply(i));
    }
    return result.promise();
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

    void set(int index, E entry) {
      entries.set(index, entry);
      if (--missing == 0) {
        whenFull.accept(Collections.unmodifiableList(entries));
      }
    }
  }
}
