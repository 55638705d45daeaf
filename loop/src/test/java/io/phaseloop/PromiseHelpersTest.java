package io.phaseloop;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.stream.ReadableStream;
import io.phaseloop.testing.LogCapture;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What stands in for the loops and the destructuring of an async function. */
class PromiseHelpersTest {
  private final List<Object> events = new ArrayList<>();
  private final IllegalStateException failure = new IllegalStateException("bad item");

  private static <T> Promise<T> after(int seconds, T value) {
    return Loop.current().delay(ofSeconds(seconds)).then(done -> value);
  }

  @Test
  void mapKeepsTheOrderAndItsLimit() {
    try (TestLoop test = TestLoop.create()) {
      Promise<List<Integer>> values =
          Promise.map(
              List.of(5, 1, 1, 1),
              2,
              seconds -> {
                events.add(test.elapsed().toSeconds());
                return after(seconds, -seconds);
              });
      assertThat(test.await(values)).containsExactly(-5, -1, -1, -1);
      assertThat(events).containsExactly(0L, 0L, 1L, 2L);
    }
  }

  @Test
  void mapTakesNoItemsAndAMillionSettledOnes() {
    try (TestLoop test = TestLoop.create()) {
      assertThat(test.await(Promise.map(List.<String>of(), 1, Promise::resolve))).isEmpty();
      Iterable<Integer> many = () -> Stream.iterate(0, i -> i + 1).limit(1_000_000).iterator();
      assertThat(test.await(Promise.map(many, 8, Promise::resolve)).size()).isEqualTo(1_000_000);
      assertThatIllegalArgumentException().isThrownBy(() -> Promise.map(many, 0, Promise::resolve));
    }
  }

  @Test
  void failureAbortsTheStepsUnderWayAndStartsNoMore() {
    try (TestLoop test = TestLoop.create()) {
      Promise<List<Void>> all =
          Promise.mapAbortable(
              List.of(9, 1, 8),
              2,
              (seconds, signal) -> {
                events.add(seconds);
                signal.onAbort(reason -> events.add(reason.getCause()));
                return test.loop()
                    .delay(ofSeconds(seconds), signal)
                    .thenCompose(done -> Promise.reject(failure));
              });
      assertThatThrownBy(() -> test.await(all)).isSameAs(failure);
      test.runUntilIdle();
      assertThat(events).containsExactly(9, 1, failure, failure);
      assertThat(test.elapsed()).isEqualTo(ofSeconds(1));
    }
  }

  @Test
  void stepThatFailsAtOnceIsTheLast() {
    try (TestLoop test = TestLoop.create()) {
      Promise<List<Void>> all =
          Promise.map(
              List.of(1, 2),
              2,
              item -> {
                events.add(item);
                return Promise.reject(failure);
              });
      assertThatThrownBy(() -> test.await(all)).isSameAs(failure);
      assertThat(events).containsExactly(1);
    }
  }

  @Test
  void allKeepsTheTypesOfTwoOrThreePromises() {
    try (TestLoop test = TestLoop.create()) {
      Pair<String, Integer> two = test.await(Promise.all(after(2, "a"), after(1, 7)));
      assertThat(two).isEqualTo(new Pair<>("a", 7));
      assertThat(test.await(Promise.all(after(1, 'c'), Promise.resolve(), after(1, 1L))))
          .isEqualTo(new Triple<>('c', null, 1L));
      assertThatThrownBy(() -> test.await(Promise.all(after(9, 1), Promise.reject(failure))))
          .isSameAs(failure);
    }
  }

  @Test
  void raceAndAnyTakePromisesOneByOne() {
    try (TestLoop test = TestLoop.create()) {
      Object first = test.await(Promise.race(after(2, "slow"), after(1, 1)));
      assertThat(first).isEqualTo(1);
      assertThat(test.await(Promise.any(Promise.reject(failure), after(1, "b")))).isEqualTo("b");
    }
  }

  @Test
  void catchAcceptAndCatchComposeByType() {
    try (TestLoop test = TestLoop.create()) {
      test.await(Promise.resolve(1).catchAccept(events::add));
      test.await(
          Promise.<String>reject(failure)
              .catchCompose(IOException.class, error -> after(1, "wrong"))
              .catchAccept(events::add));
      test.await(
          Promise.<String>reject(new IOException("disk"))
              .catchCompose(IOException.class, error -> after(1, error.getMessage()))
              .thenAccept(events::add));
      assertThat(events).containsExactly(failure, "disk");
    }
  }

  @Test
  void signalEndsTheWaitForAStageAndLetsTheLoopEnd() {
    CompletableFuture<String> stage = new CompletableFuture<>();
    Loop.run(
        loop -> {
          AbortController control = new AbortController();
          Promise.from(stage, control.signal()).catchAccept(events::add);
          loop.setImmediate(control::abort);
        });
    assertThat(events).singleElement().isInstanceOf(AbortException.class);
    assertThat(stage).isNotDone();
  }

  @Test
  void resolvingInAFuturesCallbackOnAnotherThreadIsLogged() {
    try (LogCapture log = new LogCapture();
        TestLoop test = TestLoop.create()) {
      Resolvers<String> result = Promise.withResolvers();
      assertThatThrownBy(
              CompletableFuture.completedFuture("v").thenAcceptAsync(result::resolve)::join)
          .hasCauseInstanceOf(IllegalStateException.class);
      test.runUntilIdle();
      assertThat(log.records()).anyMatch(record -> record.getMessage().contains("Promise.from"));
    }
  }

  @Test
  void forEachWaitsForEachStepAndAFailureClosesTheStream() {
    try (TestLoop test = TestLoop.create()) {
      ReadableStream<Integer> source = ReadableStream.from(List.of(1, 2, 3, 4));
      Promise<Void> done =
          source.forEach(
              number -> {
                events.add(number + " at " + test.elapsed().toSeconds());
                return number == 3 ? Promise.reject(failure) : after(1, number);
              });
      assertThatThrownBy(() -> test.await(done)).isSameAs(failure);
      assertThat(events).containsExactly("1 at 0", "2 at 1", "3 at 2");
      assertThat(source.isClosed()).isTrue();
    }
  }
}
