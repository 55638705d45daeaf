package io.phaseloop;

import static io.phaseloop.testing.Loops.ask;
import static java.time.Duration.ofHours;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored") // These calls throw.
class MisuseTest {
  private static final Duration HOUR = ofHours(1);

  private static void nothing() {}

  /** Every call that belongs to the loop's thread, by the name that its error gives. */
  private static Map<String, ThrowingCallable> ownCalls(Loop loop) {
    Timer timer = loop.setTimeout(MisuseTest::nothing, HOUR);
    Immediate immediate = loop.setImmediate(MisuseTest::nothing);
    Hook hook = loop.onPrepare(MisuseTest::nothing);
    Resolvers<String> resolvers = Promise.withResolvers();
    Promise<String> promise = resolvers.promise();
    Map<String, ThrowingCallable> calls = new LinkedHashMap<>();
    calls.put("phase", loop::phase);
    calls.put("setTimeout", () -> loop.setTimeout(MisuseTest::nothing, HOUR));
    calls.put("setInterval", () -> loop.setInterval(MisuseTest::nothing, HOUR));
    calls.put("setImmediate", () -> loop.setImmediate(MisuseTest::nothing));
    calls.put("nextTick", () -> loop.nextTick(MisuseTest::nothing));
    calls.put("queueMicrotask", () -> loop.queueMicrotask(MisuseTest::nothing));
    calls.put("delay", () -> loop.delay(HOUR));
    calls.put("immediate", loop::immediate);
    calls.put("onIdle", () -> loop.onIdle(MisuseTest::nothing));
    calls.put("onPrepare", () -> loop.onPrepare(MisuseTest::nothing));
    calls.put("onExit", () -> loop.onExit(code -> {}));
    calls.put("onBeforeExit", () -> loop.onBeforeExit(MisuseTest::nothing));
    calls.put("onUncaughtException", () -> loop.onUncaughtException(error -> {}));
    calls.put("onUnhandledRejection", () -> loop.onUnhandledRejection(error -> {}));
    calls.put("Timer.refresh", timer::refresh);
    calls.put("Timer.ref", timer::ref);
    calls.put("Timer.unref", timer::unref);
    calls.put("Immediate.cancel", immediate::cancel);
    calls.put("Immediate.unref", immediate::unref);
    calls.put("Hook.close", hook::close);
    calls.put("Hook.unref", hook::unref);
    calls.put("Promise.then", () -> promise.then(value -> value));
    calls.put("Promise.thenCompose", () -> promise.thenCompose(Promise::resolve));
    calls.put("Promise.catchError", () -> promise.catchError(error -> ""));
    calls.put("Promise.toCompletableFuture", promise::toCompletableFuture);
    calls.put("Resolvers.resolve", () -> resolvers.resolve(""));
    calls.put("Resolvers.resolveWith", () -> resolvers.resolveWith(promise));
    calls.put("Resolvers.reject", () -> resolvers.reject(new IOException()));
    return calls;
  }

  @Test
  void wrongThreadErrorNamesTheCallBothThreadsAndTheWayIn() {
    try (Loop loop = Loop.start("owner")) {
      ask(loop, () -> ownCalls(loop))
          .forEach(
              (name, call) ->
                  assertThatIllegalStateException()
                      .isThrownBy(call)
                      .withMessageStartingWith(name + " ")
                      .withMessageContainingAll(
                          "\"owner\"", Thread.currentThread().getName(), "loop.execute"));
    }
  }

  @Test
  void callAfterTheEndSaysThatTheLoopIsClosed() {
    Loop loop = Loop.start("gone");
    Map<String, ThrowingCallable> calls = ask(loop, () -> ownCalls(loop));
    loop.close();
    calls.forEach(
        (name, call) ->
            assertThatIllegalStateException()
                .isThrownBy(call)
                .withMessageContainingAll(name, "\"gone\" is closed"));
    assertThatThrownBy(() -> loop.execute(MisuseTest::nothing))
        .isInstanceOf(RejectedExecutionException.class)
        .hasMessageContainingAll("\"gone\" is closed", "start another loop");
    assertThatThrownBy(() -> loop.call(Promise::resolve))
        .isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void loopThatRanOutPointsToStart() {
    Loop ended = Loop.runAndGet(Promise::resolve);
    assertThatThrownBy(() -> ended.execute(MisuseTest::nothing))
        .isInstanceOf(RejectedExecutionException.class)
        .hasMessageContaining("Loop.start");
    assertThatIllegalStateException()
        .isThrownBy(() -> ended.nextTick(MisuseTest::nothing))
        .withMessageContaining("Loop.start");
  }

  @Test
  void callThatNeedsALoopSaysHowToGetOne() {
    List<ThrowingCallable> calls =
        List.of(
            Loop::current,
            Promise::resolve,
            Promise::withResolvers,
            () -> Promise.reject(new IOException()),
            () -> Promise.all(List.of()),
            () -> Promise.from(new CompletableFuture<>()),
            () -> AbortSignal.timeout(HOUR),
            () -> new AbortController().signal().onAbort(reason -> {}));
    assertThat(calls)
        .allSatisfy(
            call ->
                assertThatIllegalStateException()
                    .isThrownBy(call)
                    .withMessageContainingAll(
                        "needs a loop", Thread.currentThread().getName(), "Loop.run"));
  }

  @Test
  void nullIsRefusedAtTheCallAndLeavesNothingBehind() {
    Loop.run(
        loop -> {
          List<ThrowingCallable> calls =
              List.of(
                  () -> Loop.run(null),
                  () -> Loop.runAndGet(null),
                  () -> Loop.start(null),
                  () -> Loop.builder().transport(null),
                  () -> Loop.builder().clock(null),
                  () -> Loop.builder().errorHandler(null),
                  () -> loop.execute(null),
                  () -> loop.call(null),
                  () -> loop.setTimeout(null, HOUR),
                  () -> loop.setTimeout(MisuseTest::nothing, null),
                  () -> loop.setInterval(null, HOUR),
                  () -> loop.setImmediate(null),
                  () -> loop.nextTick(null),
                  () -> loop.queueMicrotask(null),
                  () -> loop.delay(null),
                  () -> loop.delay(HOUR, null),
                  () -> loop.onIdle(null),
                  () -> loop.onExit(null),
                  () -> loop.onBeforeExit(null),
                  () -> Promise.reject(null),
                  () -> Promise.from(null),
                  () -> Promise.all(null),
                  () -> Promise.resolve().then(null),
                  () -> Promise.resolve().andFinally(null),
                  () -> Promise.whileTrue(null, Promise::resolve),
                  () -> AbortSignal.timeout(null),
                  () -> new EventEmitter().on(Event.ERROR, null));
          assertThat(calls)
              .allSatisfy(
                  call ->
                      assertThatNullPointerException()
                          .isThrownBy(call)
                          .withMessageEndingWith("must not be null"));
        });
  }

  @Test
  void nestedRunIsRefusedAndTheOuterLoopGoesOn() {
    ThrowingConsumer<Loop> nest =
        loop -> {
          assertThatIllegalStateException()
              .isThrownBy(() -> Loop.run(inner -> {}))
              .withMessageContainingAll("cannot be nested", "Loop.current()", "Loop.start");
          assertThat(Loop.current()).isSameAs(loop);
        };
    Loop.run(nest);
    try (Loop loop = Loop.start("outer")) {
      loop.call(() -> Promise.resolve(loop).thenAccept(nest)).join();
    }
  }

  @Test
  void groupNeedsALoop() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> LoopGroup.start(0))
        .withMessageContaining("at least 1");
  }

  @Test
  void loopCannotWaitForItsOwnFuture() {
    String next =
        Loop.runAndGet(
            loop -> {
              CompletableFuture<String> future = loop.call(() -> Promise.resolve("next task"));
              List<ThrowingCallable> waits =
                  List.of(future::join, future::get, () -> future.get(1, HOURS));
              assertThat(waits)
                  .allSatisfy(
                      wait ->
                          assertThatIllegalStateException()
                              .isThrownBy(wait)
                              .withMessageContainingAll(Thread.currentThread().getName(), "then("));
              return Promise.from(future);
            });
    assertThat(next).isEqualTo("next task");
  }

  @Test
  void joiningAStageThatDependsOnTheOwnLoopThrows() {
    Loop.run(
        loop -> {
          var dependent = loop.call(() -> Promise.resolve(1)).thenApply(n -> n + 1).copy();

          assertThatThrownBy(dependent::join).hasMessageContaining("its own loop for ever");
          assertThatThrownBy(dependent::get).hasMessageContaining("its own loop for ever");
          loop.setImmediate(() -> assertThat(dependent.join()).isEqualTo(2));
        });
  }
}
