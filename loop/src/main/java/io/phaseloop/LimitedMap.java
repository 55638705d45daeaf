package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.phaseloop.internal.engine.Engine;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One call of {@link Promise#map}: a step for each item, with a limit on how many are pending. */
final class LimitedMap<T extends @Nullable Object, R extends @Nullable Object> {
  private final AbortController failure = new AbortController();
  private final List<@Nullable R> values = new ArrayList<>();
  private final Iterator<? extends T> items;
  private final int concurrency;
  private final ThrowingBiFunction<? super T, AbortSignal, ? extends Promise<? extends R>> step;
  private final Promise<List<R>> result;
  private int pending;

  private LimitedMap(
      Engine engine,
      Iterator<? extends T> items,
      int concurrency,
      ThrowingBiFunction<? super T, AbortSignal, ? extends Promise<? extends R>> step) {
    this.items = items;
    this.concurrency = concurrency;
    this.step = step;
    this.result = new Promise<>(engine);
  }

  static <T extends @Nullable Object, R extends @Nullable Object> Promise<List<R>> start(
      Iterable<? extends T> items,
      int concurrency,
      ThrowingBiFunction<? super T, AbortSignal, ? extends Promise<? extends R>> step) {
    Engine engine = Engine.require("Promise.map");
    requireNonNull(items, "items must not be null");
    if (concurrency < 1) {
      throw new IllegalArgumentException("concurrency must be at least 1, not " + concurrency);
    }
    LimitedMap<T, R> map = new LimitedMap<>(engine, items.iterator(), concurrency, step);
    map.startSteps();
    return map.result;
  }

  private void startSteps() {
    try {
      while (result.isPending() && pending < concurrency && items.hasNext()) {
        startStep(items.next());
      }
    } catch (Throwable error) {
      fail(error);
    }
    if (result.isPending() && pending == 0) {
      result.fulfil(Collections.unmodifiableList(values));
    }
  }

  private void startStep(T item) throws Exception {
    int index = values.size();
    values.add(null);
    Promise<? extends R> made =
        Promise.checkReturned(result.engine, step.apply(item, failure.signal()), step);
    pending++;
    made.whenSettled(
        value -> {
          pending--;
          values.set(index, value);
          startSteps();
        },
        this::fail);
    // The reaction above runs a microtask later. If the step has failed already, fail now, so that
    // no other step starts meanwhile.
    if (!made.isPending() && !made.isFulfilled()) {
      fail(made.reason());
    }
  }

  private void fail(Throwable error) {
    if (result.isPending()) {
      result.fail(error);
      failure.abort(error);
    }
  }
}
