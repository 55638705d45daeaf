package io.phaseloop;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.KeepAlive.Kind;
import io.phaseloop.stream.WritableStream;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf("io.phaseloop.Promise#isAsyncSupported")
class AwaitTest {
  /** More than are checked for misuse, after which an await takes the fast ways. */
  private static final int MANY = 200;

  private final List<Object> events = new ArrayList<>();
  private final List<Promise<?>> promises = new ArrayList<>();

  private static <T> T run(ThrowingSupplier<T> body) {
    return Loop.runAndGet(loop -> Promise.async(body));
  }

  private static Promise<Void> never() {
    return Promise.<Void>withResolvers().promise();
  }

  private static Promise<Void> soon() {
    return Loop.current().immediate();
  }

  private AutoCloseable resource(String name) {
    return () -> events.add("close " + name);
  }

  @Test
  void bodyStartsAtOnceAndStaysOnTheLoopsThread() {
    Loop.run(
        loop -> {
          Promise.async(
              () -> {
                events.add("start");
                events.add(Promise.resolve("value").await());
                events.add(Thread.currentThread());
              });
          loop.nextTick(() -> events.add("tick"));
          events.add("caller");
        });
    assertThat(events).containsExactly("start", "caller", "tick", "value", Thread.currentThread());
  }

  @Test
  void functionsThatAwaitSettledPromisesTakeTurnsForEver() {
    Loop.run(
        loop -> {
          for (int id = 0; id < 2; id++) {
            Integer name = id;
            Promise.async(
                () -> {
                  for (int i = 0; i < MANY; i++) {
                    events.add(Promise.resolve(name).await());
                  }
                });
          }
        });
    for (int i = 0; i < 2 * MANY; i++) {
      assertThat(events.get(i)).isEqualTo(i % 2);
    }
  }

  @Test
  @SuppressWarnings("try")
  void awaitThrowsTheVeryReasonThroughFinallyAndResources() {
    IOException reason = new IOException("disk");
    Exception caught =
        run(
            () -> {
              try (AutoCloseable file = resource("file")) {
                soon().thenCompose(done -> Promise.reject(reason)).await();
                return null;
              } catch (IOException e) {
                return e;
              } finally {
                soon().await();
                events.add("finally");
              }
            });
    assertThat(caught).isSameAs(reason).hasNoSuppressedExceptions();
    assertThat(events).containsExactly("close file", "finally");
  }

  @Test
  void failureThatNobodyAwaitsEndsTheLoop() {
    AssertionError failure = new AssertionError();
    assertThatThrownBy(
            () ->
                Loop.run(
                    loop ->
                        Promise.async(
                            () -> {
                              soon().await();
                              throw failure;
                            })))
        .isSameAs(failure);
  }

  @Test
  void stackTraceShowsEachLineThatAwaited() {
    IOException reason = new IOException();
    assertThatThrownBy(() -> run(() -> outer(reason).await())).cause().isSameAs(reason);
    assertThat(reason.getStackTrace())
        .extracting(frame -> frame.getMethodName().replaceAll("lambda\\$|\\$\\d+", ""))
        .containsSubsequence("await", "inner", "await", "outer");
  }

  private static Promise<Object> outer(Throwable reason) {
    return Promise.async(() -> inner(reason).await());
  }

  private static Promise<Object> inner(Throwable reason) {
    return Promise.async(() -> Promise.reject(reason).await());
  }

  @Test
  void traceOfASharedReasonStopsGrowing() {
    IOException reason = new IOException();
    run(
        () -> {
          for (int i = 0; i < MANY; i++) {
            Promise.allSettled(List.of(inner(reason))).await();
            events.add(reason.getStackTrace().length);
          }
          return 0;
        });
    assertThat(events).containsOnly(events.get(0));
  }

  @Test
  void returningAPromiseFailsAndNamesAwait() {
    assertThatIllegalStateException()
        .isThrownBy(() -> run(AwaitTest::soon))
        .withMessageContaining("nothing would wait for. Use await");
  }

  @Test
  void awaitOutsideAFunctionSaysSo() {
    assertThatIllegalStateException()
        .isThrownBy(() -> Loop.run(loop -> Promise.resolve().await()))
        .withMessageContaining("outside an async function");
    assertThatIllegalStateException()
        .isThrownBy(() -> run(() -> soon().then(done -> Promise.resolve(1).await()).await()))
        .withMessageContaining("outside an async function");
  }

  @Test
  void awaitInACallbackThatTheBodyTriggersSaysSo() {
    assertThatIllegalStateException()
        .isThrownBy(
            () ->
                run(
                    () -> {
                      WritableStream<String> sink = WritableStream.of(text -> soon().await());
                      sink.end("text");
                      return sink.finished().await();
                    }))
        .withMessageContaining("await was called in a callback");
  }

  @Test
  void awaitUnderSynchronizedSaysSoAndTheFunctionGoesOn() {
    Object lock = new Object();
    run(
        () -> {
          soon().await();
          for (Promise<?> awaited :
              List.of(Promise.resolve(), soon(), Promise.async(() -> soon().await()))) {
            try {
              synchronized (lock) {
                awaited.await();
              }
            } catch (IllegalStateException e) {
              events.add(e.getMessage());
            }
          }
          return soon().await();
        });
    assertThat(events).hasSize(3).allMatch(text -> text.toString().contains("synchronized"));
  }

  @Test
  void callerKeepsItsMonitorWhenTheFunctionIsSuspended() {
    Loop.run(
        loop -> {
          for (int i = 0; i < MANY; i++) {
            Object lock = new Object();
            synchronized (lock) {
              Promise.async(
                  () -> {
                    soon().await();
                    events.add(!Thread.holdsLock(lock));
                  });
              events.add(Thread.holdsLock(lock));
            }
          }
        });
    assertThat(events).hasSize(2 * MANY).containsOnly(true);
  }

  @Test
  void lateAwaitUnderSynchronizedNeverHangsAnotherCallback() {
    Object lock = new Object();
    run(
        () -> {
          for (int i = 0; i < MANY; i++) {
            Promise.resolve().await();
          }
          Promise<Void> other =
              soon()
                  .thenRun(
                      () -> {
                        synchronized (lock) {
                          events.add("entered");
                        }
                      });
          try {
            synchronized (lock) {
              return other.await();
            }
          } catch (IllegalStateException refusedByJdk21) {
            return other.await();
          }
        });
    assertThat(events).containsExactly("entered");
  }

  @Test
  void asyncLocalsFollowTheFunctionAndNotItsCaller() {
    AsyncLocal<String> id = new AsyncLocal<>();
    Loop.run(
        loop -> {
          for (String name : List.of("a", "b")) {
            id.run(
                name,
                () ->
                    Promise.async(
                        () -> {
                          id.call(
                              name + "2",
                              () -> {
                                assertThatCode(soon()::await).doesNotThrowAnyException();
                                return events.add(id.get());
                              });
                          soon().await();
                          events.add(id.get());
                        }));
            events.add(String.valueOf(id.get()));
          }
          loop.setImmediate(() -> events.add(String.valueOf(id.get())));
        });
    assertThat(events).containsExactly("null", "null", "a2", "b2", "null", "a", "b");
  }

  @Test
  void awaitsAStageFromAnotherThread() {
    assertThat(run(() -> Promise.from(CompletableFuture.supplyAsync(() -> 7)).await()))
        .isEqualTo(7);
  }

  @Test
  void workBeatsItsTimeoutOnTheVirtualClock() {
    try (TestLoop test = TestLoop.create()) {
      Promise<String> work =
          Promise.async(
              () -> {
                for (int i = 0; i < 3; i++) {
                  test.loop().delay(ofSeconds(1)).await();
                }
                return "done";
              });
      Promise<String> timeout = test.loop().delay(ofMinutes(1)).then(done -> "timed out");
      assertThat(test.await(Promise.race(work, timeout))).isEqualTo("done");
      assertThat(test.elapsed()).isEqualTo(ofSeconds(3));
    }
  }

  @Test
  void functionCannotRunItsTestLoop() {
    try (TestLoop test = TestLoop.create()) {
      assertThatIllegalStateException()
          .isThrownBy(() -> test.await(Promise.async(test::runUntilIdle)))
          .withMessageContaining("Call it from the test itself");
    }
  }

  @Test
  void errorOfAStuckProgramShowsWhereItAwaits() {
    String stuck = "(?s).*async function .*, awaiting at .*\\(AwaitTest.java:\\d+\\)";
    assertThatIllegalStateException()
        .isThrownBy(() -> run(() -> held().await()))
        .withMessageMatching(stuck);
    try (TestLoop test = TestLoop.create()) {
      assertThatIllegalStateException()
          .isThrownBy(() -> test.await(Promise.async(() -> held().await())))
          .withMessageMatching(stuck);
    }
  }

  /** Never settles, and keeps the function that awaits it from the garbage collector. */
  private Promise<Void> held() {
    Promise<Void> promise = never();
    promises.add(promise);
    return promise;
  }

  @Test
  void keptAliveByListsASuspendedFunctionBehindWhatItWaitsFor() {
    try (TestLoop test = TestLoop.create()) {
      Promise.async(() -> test.loop().delay(ofSeconds(1)).await());
      List<KeepAlive> reasons = test.loop().keptAliveBy().join();
      assertThat(reasons)
          .extracting(KeepAlive::kind)
          .containsExactly(Kind.TIMER, Kind.ASYNC_FUNCTION);
      assertThat(reasons.get(1).origin().orElseThrow().getMethodName())
          .contains("keptAliveByLists");

      Promise.async(() -> held().await());
      test.runUntilIdle();
      assertThat(test.loop().keptAliveBy().join()).isEmpty();
    }
  }

  @Test
  @SuppressWarnings("try")
  void closingLoopUnwindsFunctionsInnermostFirst() {
    CompletableFuture<Void> result;
    try (TestLoop test = TestLoop.create()) {
      result =
          Promise.async(
                  () -> {
                    try (AutoCloseable outer = resource("outer")) {
                      soon().await();
                      Promise.async(
                              () -> {
                                try (AutoCloseable inner = resource("inner")) {
                                  test.loop().delay(ofMinutes(1)).await();
                                } finally {
                                  held().await();
                                }
                              })
                          .await();
                    }
                  })
              .toCompletableFuture();
      test.advance(ofSeconds(1));
    }
    assertThat(events).containsExactly("close inner", "close outer");
    assertThat(result).isCompletedExceptionally();
  }

  @Test
  void functionThatKeepsRetryingDoesNotHoldUpTheClose() {
    try (TestLoop test = TestLoop.create()) {
      Promise.async(
          () -> {
            while (true) {
              try {
                test.loop().delay(ofSeconds(1)).await();
              } catch (IllegalStateException e) {
                events.add(e.getMessage());
              }
            }
          });
    }
    assertThat(events).isNotEmpty().allMatch(text -> text.toString().contains("closed before"));
  }

  @Test
  void programThatRunsOutOfWorkResumesNothing() {
    Loop.run(
        loop ->
            Promise.async(
                () -> {
                  try {
                    held().await();
                  } finally {
                    events.add("finally");
                  }
                }));
    assertThat(events).isEmpty();
  }

  @Test
  void functionThatNothingCanResumeIsGarbage() {
    AtomicReference<WeakReference<Object>> local = new AtomicReference<>();
    try (TestLoop test = TestLoop.create()) {
      Promise.async(
          () -> {
            int[] data = new int[1];
            local.set(new WeakReference<>(data));
            never().await();
            events.add(Arrays.toString(data));
          });
      test.runUntilIdle();
      System.gc();
      assertThat(local.get().get()).isNull();
    }
  }
}
