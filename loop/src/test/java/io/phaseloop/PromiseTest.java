package io.phaseloop;

import static io.phaseloop.testing.Loops.ask;
import static io.phaseloop.testing.Loops.hold;
import static io.phaseloop.testing.Loops.survivors;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is particular to Java. The order of microtasks is checked against Node's own traces. */
class PromiseTest {
  private static final int MILLION = 1_000_000;

  private final IOException checked = new IOException("checked");
  private final List<Object> trace = new ArrayList<>();

  private static <T> Outcome<T> outcomeOf(ThrowingSupplier<Promise<T>> promise) {
    return Loop.<List<Outcome<T>>>runAndGet(loop -> Promise.allSettled(List.of(promise.get())))
        .get(0);
  }

  private static <T> Throwable reasonOf(ThrowingSupplier<Promise<T>> promise) {
    return ((Outcome.Rejected<T>) outcomeOf(promise)).reason();
  }

  @SuppressWarnings("TypeParameterUnusedInFormals") // It never returns.
  private <T> T fail() throws IOException {
    throw checked;
  }

  @Test
  void aValueThatIsAPromiseReachesALateCallbackAsItIs() {
    Loop.run(
        loop -> {
          Promise<String> inner = Promise.resolve("inner");
          Promise<Promise<String>> outer = Promise.from(CompletableFuture.completedFuture(inner));
          outer.thenRun(() -> outer.thenAccept(value -> trace.add(value == inner)));
        });

    assertThat(trace).containsExactly(true);
  }

  @Test
  void valuesPassAlongAChainAndNullIsOne() {
    Loop.run(
        loop ->
            Promise.resolve("four")
                .then(String::length)
                .thenCompose(length -> loop.immediate().then(none -> length * 2))
                .catchError(error -> -1)
                .andFinally(() -> trace.add("finally"))
                .thenAccept(trace::add)
                .thenAccept(trace::add));
    assertThat(trace).containsExactly("finally", 8, null);
  }

  @Test
  void checkedExceptionFromAnyCallbackIsTheReasonAsItIs() {
    List<ThrowingSupplier<Promise<Void>>> chains =
        List.of(
            () -> Promise.attempt(this::fail),
            () -> Promise.resolve().then(none -> fail()),
            () -> Promise.resolve().thenAccept(none -> fail()),
            () -> Promise.resolve().thenRun(this::fail),
            () -> Promise.resolve().thenCompose(none -> fail()),
            () -> Promise.resolve().andFinally(this::fail),
            () -> Promise.resolve().finallyCompose(this::fail),
            () -> Promise.resolve().whenSettled(none -> fail(), trace::add),
            () -> Promise.<Void>reject(new Error()).catchError(error -> fail()),
            () -> Promise.<Void>reject(new Error()).catchCompose(error -> fail()),
            () -> Promise.whileTrue(this::fail, Promise::resolve),
            () -> Promise.whileTrue(() -> true, this::fail));
    assertThat(chains).allSatisfy(chain -> assertThat(reasonOf(chain)).isSameAs(checked));
    assertThat(trace).isEmpty();
  }

  @Test
  void typedCatchPassesOtherReasonsOn() {
    assertThat(
            outcomeOf(
                () ->
                    Promise.<String>reject(checked)
                        .catchError(RuntimeException.class, error -> "unchecked")
                        .catchError(IOException.class, IOException::getMessage)))
        .isEqualTo(new Outcome.Fulfilled<>("checked"));
  }

  @Test
  void callbackThatReturnsSomethingToWaitForIsAnErrorThatNamesTheRightMethod() {
    assertThat(reasonOf(() -> Promise.resolve().then(none -> Promise.resolve())))
        .hasMessageContaining("thenCompose");
    assertThat(reasonOf(() -> Promise.resolve().then(none -> new CompletableFuture<>())))
        .hasMessageContainingAll("thenCompose", "Promise.from");
    assertThat(reasonOf(() -> Promise.reject(checked).catchError(error -> Promise.resolve())))
        .hasMessageContaining("catchCompose");
    assertThat(reasonOf(() -> Promise.resolve().thenCompose(none -> null)))
        .hasMessageContaining("returned null");
    Loop.run(
        loop -> {
          assertThatIllegalArgumentException().isThrownBy(() -> Promise.resolve(Promise.resolve()));
          assertThatIllegalArgumentException()
              .isThrownBy(() -> Promise.withResolvers().resolve(Promise.resolve()))
              .withMessageContaining("resolveWith");
        });
  }

  @Test
  void promiseOfAnotherLoopIsRefusedAndTheAdvisedCrossingWorks() {
    try (Loop other = Loop.start("other")) {
      Promise<String> foreign = ask(other, () -> List.of(Promise.resolve("far"))).get(0);
      assertThat(reasonOf(() -> Promise.resolve().thenCompose(none -> foreign)))
          .hasMessageContaining("Promise.from(otherLoop.call");
      assertThatIllegalStateException()
          .isThrownBy(() -> Loop.run(loop -> Promise.all(List.of(foreign))));
      assertThat(outcomeOf(() -> Promise.from(other.call(() -> foreign))))
          .isEqualTo(new Outcome.Fulfilled<>("far"));
    }
  }

  @Test
  void combinatorsKeepTheOrderOfTheirInputs() {
    RuntimeException late = new RuntimeException("late");
    Loop.run(
        loop -> {
          Promise<String> slow = loop.immediate().then(none -> "slow");
          Promise<String> failsLate = loop.immediate().thenCompose(none -> Promise.reject(late));
          Promise<String> empty = Promise.resolve(null);
          Promise<String> failed = Promise.reject(checked);
          Promise.all(List.of(slow, empty))
              .thenAccept(trace::add)
              .thenCompose(none -> Promise.allSettled(List.of(slow, failed)))
              .thenAccept(trace::add)
              .thenCompose(none -> Promise.any(List.of(failed, slow)))
              .thenAccept(trace::add)
              .thenCompose(none -> Promise.race(List.of(failed, slow)))
              .whenSettled(trace::add, trace::add)
              .thenCompose(none -> Promise.any(List.of(failsLate, failed)))
              .whenSettled(trace::add, error -> trace.add(((AggregateException) error).errors()));
          failed.catchError(error -> "handled");
          failsLate.catchError(error -> "handled");
        });
    assertThat(trace)
        .containsExactly(
            Arrays.asList("slow", null),
            List.of(new Outcome.Fulfilled<>("slow"), new Outcome.Rejected<>(checked)),
            "slow",
            checked,
            List.of(late, checked));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void millionStepsNeedNoStackAndTheTailHoldsNoneOfThem(boolean fulfilled) {
    List<WeakReference<Promise<Integer>>> links = new ArrayList<>();
    Loop.run(
        loop -> {
          Promise<Integer> tail = millionSteps(fulfilled, links);
          tail.whenSettled(trace::add, trace::add);
          loop.setImmediate(() -> trace.add(survivors(links, tail)));
        });
    assertThat(trace).containsExactly(fulfilled ? MILLION : checked, 0L);
  }

  private Promise<Integer> millionSteps(
      boolean fulfilled, List<WeakReference<Promise<Integer>>> links) {
    Resolvers<Integer> head = Promise.withResolvers();
    Promise<Integer> tail = head.promise();
    for (int i = 0; i < MILLION; i++) {
      if (i % 1000 == 0 || i == MILLION - 1) {
        links.add(new WeakReference<>(tail));
      }
      tail = tail.then(count -> count + 1);
    }
    if (fulfilled) {
      head.resolve(0);
    } else {
      head.reject(checked);
    }
    return tail;
  }

  @Test
  void functionThatReturnsItsOwnNextPromiseAMillionTimesNeedsNoStack() {
    List<WeakReference<Promise<String>>> links = new ArrayList<>();
    Loop.run(
        loop -> {
          Promise<String> outermost = countDown(MILLION, links);
          outermost.thenAccept(trace::add);
          loop.setImmediate(() -> trace.add(survivors(links, outermost)));
        });
    assertThat(trace).containsExactly("done", 0L);
  }

  private static Promise<String> countDown(int left, List<WeakReference<Promise<String>>> links) {
    Promise<String> next =
        left == 0
            ? Promise.resolve("done")
            : Promise.resolve().thenCompose(none -> countDown(left - 1, links));
    if (left % 1000 == 999) {
      links.add(new WeakReference<>(next));
    }
    return next;
  }

  @Test
  void whileTrueBeginsInsideTheCallAndLetsGoOfEachRound() {
    List<WeakReference<Promise<Void>>> rounds = new ArrayList<>();
    int[] count = {0};
    Loop.run(
        loop -> {
          Promise.whileTrue(
                  () -> count[0] < MILLION,
                  () -> {
                    Promise<Void> round = Promise.resolve();
                    if (++count[0] == MILLION) {
                      trace.add(survivors(rounds));
                    } else if (count[0] % 1000 == 0) {
                      rounds.add(new WeakReference<>(round));
                    }
                    return round;
                  })
              .thenRun(() -> trace.add(count[0]));
          trace.add(count[0]);
        });
    assertThat(trace).containsExactly(1, 0L, MILLION);
  }

  @Test
  void whileTrueEndsAtTheFirstRejectedRound() {
    assertThat(
            reasonOf(
                () ->
                    Promise.whileTrue(
                        () -> trace.add("round"),
                        () ->
                            trace.size() < 3
                                ? Loop.current().immediate()
                                : Promise.reject(checked))))
        .isSameAs(checked);
    assertThat(trace).hasSize(3);
  }

  @Test
  void failedStageGivesItsOwnException() {
    assertThat(
            reasonOf(
                () ->
                    Promise.from(
                        CompletableFuture.failedFuture(checked).thenApply(value -> value))))
        .isSameAs(checked);
    CompletableFuture<String> cancelled = new CompletableFuture<>();
    cancelled.cancel(false);
    assertThat(reasonOf(() -> Promise.from(cancelled))).isInstanceOf(CancellationException.class);
  }

  @Test
  void futureHasTheOutcomeAndCountsAsAHandler() {
    List<CompletableFuture<String>> futures = new ArrayList<>();
    Loop.run(
        loop -> {
          futures.add(loop.immediate().then(none -> "value").toCompletableFuture());
          futures.add(Promise.<String>reject(checked).toCompletableFuture());
          futures.add(Promise.<String>withResolvers().promise().toCompletableFuture());
        });
    assertThat(futures.get(0)).isCompletedWithValue("value");
    assertThatThrownBy(futures.get(1)::join).cause().isSameAs(checked);
    assertThatThrownBy(futures.get(2)::join).hasMessageContaining("ended before");
  }

  @Test
  void callRunsOnTheLoopAndItsFailureGoesOnlyToTheCaller() {
    try (Loop loop = Loop.builder().errorHandler(trace::add).start("callee")) {
      assertThat(
              loop.call(() -> loop.immediate().then(none -> Thread.currentThread().getName()))
                  .join())
          .isEqualTo("callee");
      assertThatThrownBy(loop.<Void>call(this::fail)::join).cause().isSameAs(checked);
      assertThatThrownBy(loop.call(() -> Promise.reject(checked))::join).cause().isSameAs(checked);
    }
    assertThat(trace).isEmpty();
  }

  @Test
  void callThatIsCancelledInTimeIsNotMade() {
    try (Loop loop = Loop.start("callee")) {
      CompletableFuture<Void> release = hold(loop);
      loop.call(() -> Promise.resolve(trace.add("called"))).cancel(false);
      release.complete(null);
    }
    assertThat(trace).isEmpty();
  }

  @Test
  void runAndGetReturnsTheValueOnceAllWorkIsDone() {
    String value =
        Loop.runAndGet(
            loop -> {
              loop.setTimeout(() -> trace.add("timer"), ofMillis(1));
              return Promise.resolve("value");
            });
    assertThat(value).isEqualTo("value");
    assertThat(trace).containsExactly("timer");
  }

  @Test
  void runAndGetThrowsARejectionAtOnceAndExplainsAPromiseThatStaysPending() {
    assertThatThrownBy(
            () ->
                Loop.runAndGet(
                    loop -> {
                      loop.setTimeout(() -> {}, ofHours(1));
                      return Promise.reject(checked);
                    }))
        .isInstanceOf(CompletionException.class)
        .cause()
        .isSameAs(checked);
    assertThatIllegalStateException()
        .isThrownBy(() -> Loop.runAndGet(loop -> Promise.withResolvers().promise()))
        .withMessageContainingAll("still pending", "Promise.from");
  }
}
