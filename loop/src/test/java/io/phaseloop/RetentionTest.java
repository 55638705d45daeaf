package io.phaseloop;

import static io.phaseloop.testing.Loops.ask;
import static io.phaseloop.testing.Loops.survivors;
import static io.phaseloop.testing.Loops.tell;
import static io.phaseloop.testing.Loops.turn;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.phaseloop.internal.engine.LoopCounters;
import io.phaseloop.testing.Loops;
import io.phaseloop.testing.VirtualClock;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Nothing long-lived keeps finished work. */
@SuppressWarnings("FutureReturnValueIgnored") // The tests must not hold them.
class RetentionTest {
  /** What lives as long as the loop. */
  record Lasting(Loop loop, Promise<Object> pending, AbortSignal signal, List<Object> kept) {}

  static Stream<Arguments> finishedWork() {
    Map<String, BiConsumer<Lasting, Throwable>> kinds = new LinkedHashMap<>();
    kinds.put("race", (l, load) -> Promise.race(List.of(l.pending, Promise.resolve(load))));
    kinds.put("any", (l, load) -> Promise.any(List.of(Promise.resolve(load), l.pending)));
    kinds.put(
        "all",
        (l, load) -> Promise.all(List.of(l.pending, Promise.reject(load))).catchError(e -> null));
    kinds.put(
        "future that was completed", (l, load) -> l.pending.toCompletableFuture().complete(load));
    kinds.put(
        "listener of a dropped signal",
        (l, load) -> new AbortController().signal().onAbort(load::addSuppressed));
    kinds.put(
        "removed listener of a combined signal",
        (l, load) ->
            AbortSignal.any(l.signal, AbortSignal.timeout(ofHours(1)))
                .onAbort(load::addSuppressed)
                .remove());
    kinds.put(
        "async local at a timeout",
        (l, load) ->
            new AsyncLocal<>().run(load, () -> l.kept.add(AbortSignal.timeout(ofHours(1)))));
    kinds.put(
        "ended while-loop",
        (l, load) ->
            l.kept.add(
                Promise.whileTrue(() -> load.getCause() != null, () -> Promise.resolve(load))));
    kinds.put(
        "end of a chain",
        (l, load) -> l.kept.add(Promise.resolve(load).then(value -> load.hashCode())));
    kinds.put(
        "cancelled timer",
        (l, load) -> l.loop.setTimeout(load::printStackTrace, ofHours(1)).cancel());
    kinds.put("closed hook", (l, load) -> l.loop.onIdle(load::printStackTrace).close());
    return kinds.entrySet().stream().map(kind -> argumentSet(kind.getKey(), kind.getValue()));
  }

  @ParameterizedTest
  @MethodSource("finishedWork")
  void finishedWorkIsFreed(BiConsumer<Lasting, Throwable> work) {
    try (Loop loop = Loop.start("lasting")) {
      Lasting lasting =
          ask(
              loop,
              () ->
                  new Lasting(
                      loop,
                      Promise.withResolvers().promise(),
                      new AbortController().signal(),
                      new ArrayList<>()));
      List<WeakReference<Object>> loads = new ArrayList<>();
      for (int i = 0; i < 10; i++) {
        tell(
            loop,
            () -> {
              Throwable load = new IOException();
              loads.add(new WeakReference<>(load));
              work.accept(lasting, load);
            });
      }
      turn(loop);

      assertThat(survivors(loads, lasting)).isZero();
    }
  }

  @Test
  void callsThatAreGivenUpAreFreed() {
    try (Loop loop = Loop.start("lasting")) {
      List<Promise<Object>> never = ask(loop, () -> List.of(Promise.withResolvers().promise()));
      List<WeakReference<Object>> calls =
          List.of(
              giveUp(loop, never, call -> call.cancel(false)),
              giveUp(loop, never, call -> call.completeExceptionally(new TimeoutException())));
      turn(loop);

      assertThat(survivors(calls, never)).isZero();
      assertThat(ask(loop, () -> LoopCounters.of(Loops.engine(loop)).handles())).isZero();
    }
  }

  private static WeakReference<Object> giveUp(
      Loop loop, List<Promise<Object>> never, Consumer<CompletableFuture<?>> way) {
    CompletableFuture<Object> call = loop.call(() -> never.get(0));
    turn(loop);
    way.accept(call);
    return new WeakReference<>(call);
  }

  @Test
  void aDroppedTimeoutLosesItsTimerAndOneWithAListenerStillFires() {
    VirtualClock clock = new VirtualClock();
    try (Loop loop = Loop.builder().clock(clock).start("lasting")) {
      CompletableFuture<Object> heard = new CompletableFuture<>();
      tell(
          loop,
          () -> {
            AbortSignal.timeout(ofMillis(5)).onAbort(heard::complete);
            for (int i = 0; i < 1000; i++) {
              AbortSignal.timeout(ofHours(1));
            }
          });

      while (ask(loop, () -> LoopCounters.of(Loops.engine(loop)).timers()) > 100) {
        System.gc();
        tell(loop, () -> AbortSignal.timeout(ofHours(1)));
      }
      clock.advance(ofMillis(5));
      turn(loop);

      assertThat(heard).isCompleted();
    }
  }

  @Test
  void aStageDoesNotKeepALoopThatHasEnded() {
    CompletableFuture<Object> never = new CompletableFuture<>();
    List<WeakReference<Object>> loops = new ArrayList<>();
    Loop.run(
        loop -> {
          loops.add(new WeakReference<>(loop));
          Promise.from(never);
          loop.close();
        });

    assertThat(survivors(loops, never)).isZero();
  }

  @Test
  void racesLeaveALongLivedPromiseInAnyOrderWithoutDisturbingTheOthers() {
    Random random = new Random(7);
    List<Integer> expected = new ArrayList<>();
    List<Integer> reached = new ArrayList<>();
    Loop.run(
        loop -> {
          Resolvers<String> lasting = Promise.withResolvers();
          List<Resolvers<String>> winners = new ArrayList<>();
          for (int i = 0; i < 500; i++) {
            int number = i;
            Resolvers<String> own = Promise.withResolvers();
            int kind = random.nextInt(4);
            Promise<String> next =
                kind == 0
                    ? lasting.promise().then(value -> value)
                    : Promise.race(List.of(lasting.promise(), own.promise()));
            next.thenAccept(value -> reached.add(value.equals("lasting") ? number : null));
            if (kind < 2) {
              expected.add(number);
            } else {
              winners.add(own);
            }
          }
          Collections.shuffle(winners, random);
          winners.forEach(each -> each.resolve("own"));
          expected.addAll(0, Collections.nCopies(winners.size(), null));
          loop.setImmediate(() -> lasting.resolve("lasting"));
        });

    assertThat(reached).isEqualTo(expected);
  }

  @Test
  void theLoserOfARaceStillCountsAsHandled() {
    String winner =
        Loop.runAndGet(
            loop -> {
              Resolvers<String> loser = Promise.withResolvers();
              loop.setImmediate(() -> loser.reject(new IOException("late")));
              return Promise.race(List.of(loser.promise(), Promise.resolve("first")));
            });

    assertThat(winner).isEqualTo("first");
  }
}
