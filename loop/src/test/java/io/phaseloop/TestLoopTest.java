package io.phaseloop;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.testing.Loops;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored")
class TestLoopTest {
  private final List<String> events = new ArrayList<>();

  @Test
  void eachTimerRunsAtItsOwnInstantAlsoThoseSetOnTheWay() {
    try (TestLoop test = TestLoop.create()) {
      Loop loop = test.loop();
      loop.setInterval(note(test, "interval"), ofMillis(400));
      loop.setTimeout(() -> loop.setTimeout(note(test, "inner"), ofMillis(250)), ofMillis(300));
      loop.setTimeout(note(test, "unref"), ofSeconds(1)).unref();
      loop.setTimeout(note(test, "late"), ofMillis(1001));
      loop.setTimeout(note(test, "cancelled"), ofMillis(700)).cancel();

      test.advance(ofSeconds(1));

      assertThat(events).containsExactly("interval@400", "inner@550", "interval@800", "unref@1000");
      assertThat(test.clock().instant()).isEqualTo(Instant.ofEpochSecond(1));
    }
  }

  @Test
  void theTestIsTheMainCallbackAndNothingRunsUntilItAsks() {
    try (TestLoop test = TestLoop.create()) {
      Loop loop = Loop.current();
      loop.setImmediate(note(test, "immediate"));
      loop.execute(note(test, "task"));
      Promise.resolve().thenRun(note(test, "then")::run);
      loop.nextTick(note(test, "tick"));
      assertThat(events).isEmpty();

      test.advance(ZERO);

      assertThat(events).containsExactly("tick@0", "then@0", "task@0", "immediate@0");
    }
    assertThatThrownBy(Loop::current).hasMessageContaining("needs a loop");
  }

  /** The other loop's clock moves to the next millisecond whenever an iteration has run nothing. */
  @Test
  void randomProgramsRunInTheOrderOfARealLoop() {
    for (int seed = 0; seed < 200; seed++) {
      Random first = new Random(seed);
      long[] millis = {0};
      int[] seen = {-1};
      List<String> real = new ArrayList<>();
      Loop.builder()
          .clock(() -> millis[0] * 1_000_000)
          .run(
              loop -> {
                spawn(first, real, () -> millis[0], "", 5);
                loop.onIdle(
                        () -> {
                          boolean idle = seen[0] == real.size();
                          millis[0] += idle ? 1 : 0;
                          seen[0] = idle ? -1 : real.size();
                        })
                    .unref();
              });

      List<String> virtual = new ArrayList<>();
      try (TestLoop test = TestLoop.create()) {
        spawn(new Random(seed), virtual, () -> test.elapsed().toMillis(), "", 5);
        test.runUntilIdle();
      }
      assertThat(virtual).as("seed %d", seed).isNotEmpty().isEqualTo(real);
    }
  }

  @Test
  void slowTasksDoNotChangeTheOrder() {
    try (TestLoop test = TestLoop.create()) {
      test.loop().setImmediate(() -> events.add("immediate"));
      for (int i = 0; i < 20; i++) {
        test.loop()
            .execute(
                () -> {
                  for (long start = System.nanoTime(); System.nanoTime() - start < 200_000; ) {
                    Thread.onSpinWait();
                  }
                  events.add("task");
                });
      }
      test.advance(ZERO);
    }
    assertThat(events.indexOf("immediate")).isEqualTo(20);
  }

  @Test
  void anErrorStopsTheClockAndIsThrownAndTheLoopGoesOn() {
    AssertionError failed = new AssertionError("expected 1");
    IllegalStateException second = new IllegalStateException("at the same instant");
    try (TestLoop test = TestLoop.create()) {
      test.loop().setTimeout(() -> raise(failed), ofSeconds(1));
      test.loop().setTimeout(() -> Promise.reject(second), ofSeconds(1));
      test.loop().setTimeout(note(test, "later"), ofSeconds(2));

      assertThatThrownBy(() -> test.advance(ofHours(1)))
          .isSameAs(failed)
          .hasSuppressedException(second);
      assertThat(test.elapsed()).isEqualTo(ofSeconds(1));

      test.runUntilIdle();
      assertThat(events).containsExactly("later@2000");
    }
  }

  @Test
  void everyKindOfCallbackThrowsToTheTest() {
    Runnable fail = () -> raise(new AssertionError("expected 1"));
    try (TestLoop test = TestLoop.create()) {
      Loop loop = test.loop();
      List<Runnable> ways =
          List.of(
              () -> loop.nextTick(fail),
              () -> loop.queueMicrotask(fail),
              () -> loop.setImmediate(fail),
              () -> loop.execute(fail),
              () -> loop.delay(ofSeconds(1)).thenRun(fail::run),
              () -> loop.asNetty().schedule(fail, 1, SECONDS),
              () -> loop.asNetty().submit(fail),
              () -> loop.asNetty().submit(Executors.callable(fail)),
              () -> loop.call(() -> Promise.resolve().thenRun(fail::run)),
              () -> loop.delay(ofSeconds(1)).thenRun(fail::run).toCompletableFuture(),
              () -> loop.onIdle(() -> {}).close(fail),
              () -> AbortSignal.timeout(ZERO).onAbort(reason -> fail.run()),
              () -> Promise.race(List.of(Promise.resolve(), loop.immediate().thenRun(fail::run))),
              () -> Promise.allSettled(List.of(loop.pool().cpu().run(fail::run))),
              () -> loop.pool().cpu().run(fail::run),
              () -> loop.pool().cpu().execute(fail),
              () -> ReadableStream.from(List.of(1)).onData(chunk -> fail.run()));
      for (Runnable way : ways) {
        way.run();
        assertThat(catchThrowable(() -> test.advance(ofHours(1))))
            .as("way %d", ways.indexOf(way))
            .isInstanceOf(AssertionError.class)
            .hasMessage("expected 1")
            .hasNoSuppressedExceptions();
      }
    }
  }

  @Test
  void anyOtherFailureOfAFutureStaysInIt() {
    IOException reason = new IOException("expected");
    try (TestLoop test = TestLoop.create()) {
      var called = test.loop().call(() -> Promise.reject(reason));
      var submitted =
          test.loop()
              .asNetty()
              .submit(
                  () -> {
                    throw reason;
                  });
      test.runUntilIdle();

      assertThatThrownBy(called::join).hasCause(reason);
      assertThat(submitted.cause()).isSameAs(reason);
    }
  }

  @Test
  void aListenerTakesErrorsAsOnAnyLoop() {
    try (TestLoop test = TestLoop.create()) {
      test.loop().onUnhandledRejection(error -> events.add(error.getMessage()));
      Promise.reject(new IOException("taken"));
      test.runUntilIdle();
    }
    assertThat(events).containsExactly("taken");
  }

  @Test
  void closeThrowsWhatTheTestHasNotSeen() {
    IOException reason = new IOException("unseen");
    TestLoop test = TestLoop.create();
    Promise.reject(reason);

    assertThatThrownBy(test::close).isInstanceOf(CompletionException.class).hasCause(reason);
    assertThat(test.loop().isClosed()).isTrue();
    test.close();
  }

  @Test
  void awaitStopsAtTheOutcome() {
    try (TestLoop test = TestLoop.create()) {
      Loop loop = test.loop();
      loop.setInterval(() -> {}, ofSeconds(7));

      String promised = test.await(loop.delay(ofHours(1)).then(none -> "promise"));
      assertThat(promised).isEqualTo("promise");
      assertThat(test.await(loop.asNetty().schedule(() -> "netty", 1, SECONDS))).isEqualTo("netty");
      int called = test.await(loop.call(() -> loop.delay(ofSeconds(1)).then(none -> 3)));
      assertThat(called).isEqualTo(3);
      assertThat(test.elapsed()).isEqualTo(ofSeconds(3602));
      assertThatThrownBy(
              () -> test.await(loop.delay(ofHours(1), AbortSignal.timeout(ofSeconds(1)))))
          .isInstanceOf(AbortException.class);
      assertThat(test.elapsed()).isEqualTo(ofSeconds(3603));
    }
  }

  @Test
  void streamsAndStagesThatWaitForTheLoopsOwnTimersLetTimePass() {
    try (TestLoop test = TestLoop.create()) {
      ReadableStream<Integer> slow =
          ReadableStream.from(List.of(1, 2, 3))
              .pipeThrough(
                  TransformStream.<Integer, Integer>ofAsync(
                      n ->
                          Promise.from(test.loop().delay(ofHours(n)).toCompletableFuture())
                              .then(none -> n)));

      assertThat(test.awaitAll(slow.toPublisher())).containsExactly(1, 2, 3);
      assertThat(test.elapsed()).isEqualTo(ofHours(6));
    }
  }

  @Test
  void aTimerFromAnotherThreadIsOnTheSameClock() {
    try (TestLoop test = TestLoop.create()) {
      Loops.runOnNewThread(
              "other", () -> test.loop().asNetty().schedule(note(test, "foreign"), 5, SECONDS))
          .join();
      test.runUntilIdle();
    }
    assertThat(events).containsExactly("foreign@5000");
  }

  @Test
  void aPromiseThatNothingCanSettleFailsAtOnce() {
    try (TestLoop test = TestLoop.create().patience(ofHours(1))) {
      test.loop().setTimeout(() -> {}, ofSeconds(5));
      assertThatThrownBy(() -> test.await(Promise.withResolvers().promise()))
          .hasMessageContainingAll("await cannot end", "nothing is left", "reads 5s");
    }
  }

  @Test
  void aStageThatNobodyCompletesRunsOutOfPatience() {
    try (TestLoop test = TestLoop.create().patience(ofMillis(20))) {
      assertThatThrownBy(() -> test.await(Promise.from(new CompletableFuture<>())))
          .hasMessageContainingAll("0.02s of real time", "wait for a CompletionStage");
    }
  }

  @Test
  void anEndlessIntervalIsNamed() {
    try (TestLoop test = TestLoop.create().patience(ofHours(1))) {
      test.loop().setInterval(() -> {}, ofSeconds(1));
      assertThatThrownBy(test::runUntilIdle)
          .hasMessageContainingAll(
              "timers kept coming", "interval of 1s for lambda in " + getClass().getName());
    }
  }

  @Test
  void endlessImmediatesAndTasksAreNamed() {
    try (TestLoop test = TestLoop.create().patience(ofMillis(20))) {
      Promise.whileTrue(() -> true, test.loop()::immediate);
      resubmit(test.loop());
      assertThatThrownBy(() -> test.advance(ofSeconds(1)))
          .hasMessageContainingAll("callbacks kept coming", "immediate for", "1 queued task");
    }
  }

  @Test
  void endlessTicksAndMicrotasksAreCutOff() {
    try (TestLoop test = TestLoop.create().patience(ofMillis(20))) {
      Promise.whileTrue(() -> true, Promise::resolve);
      assertThatThrownBy(test::runUntilIdle).hasMessageContaining("microtasks kept coming");

      tickForEver(test.loop());
      assertThatThrownBy(test::close).hasMessageContaining("microtasks kept coming");
    }
  }

  @Test
  void closingTheLoopEndsTheTest() {
    try (TestLoop test = TestLoop.create()) {
      test.loop().onExit(code -> events.add("exit " + code));
      test.loop().setTimeout(test.loop().asNetty()::shutdownGracefully, ofSeconds(1));

      assertThatThrownBy(() -> test.await(test.loop().delay(ofHours(1))))
          .hasMessageContaining("closed before await");
      assertThat(events).containsExactly("exit 0");
      assertThatThrownBy(() -> test.advance(ZERO)).hasMessageContaining("too late");
    }
  }

  @Test
  void misuseIsRefused() {
    try (TestLoop test = TestLoop.create()) {
      test.loop().execute(TestLoop::create);
      assertThatThrownBy(test::runUntilIdle).hasMessageContaining("running a loop already");
      assertThatThrownBy(() -> test.advance(ofMillis(-1))).hasMessageContaining("zero or more");
      assertThatThrownBy(() -> test.advance(Duration.ofDays(200_000))).hasMessageContaining("292");
      assertThatThrownBy(Loops.runOnNewThread("other", () -> test.advance(ZERO))::join)
          .hasMessageContaining("TestLoop.advance must be called on thread");
      test.loop().execute(() -> test.advance(ZERO));
      assertThatThrownBy(test::runUntilIdle).hasMessageContaining("one of the loop's callbacks");
    }
  }

  private Runnable note(TestLoop test, String name) {
    return () -> events.add(name + "@" + test.elapsed().toMillis());
  }

  private static void raise(Error error) {
    throw error;
  }

  private static void tickForEver(Loop loop) {
    loop.nextTick(() -> tickForEver(loop));
  }

  private static void resubmit(Loop loop) {
    if (!loop.asNetty().isShuttingDown()) {
      loop.execute(() -> resubmit(loop));
    }
  }

  /** Tasks are left out: how many a real loop runs in one poll depends on real time. */
  private static void spawn(
      Random random, List<String> trace, LongSupplier millis, String path, int depth) {
    Loop loop = Loop.current();
    for (int i = 0, count = 1 + random.nextInt(3); depth > 0 && i < count; i++) {
      String name = path + i;
      Runnable child =
          () -> {
            trace.add(name + " " + loop.phase() + "@" + millis.getAsLong());
            spawn(random, trace, millis, name, depth - 1);
          };
      switch (random.nextInt(6)) {
        case 0 -> loop.nextTick(child);
        case 1 -> Promise.resolve().thenRun(child::run);
        case 2 -> loop.setImmediate(child);
        case 3 -> loop.onPrepare(() -> {}).close(child);
        default -> loop.setTimeout(child, ofMillis(random.nextInt(4)));
      }
    }
  }
}
