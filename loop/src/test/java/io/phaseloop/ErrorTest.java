package io.phaseloop;

import static io.phaseloop.testing.Loops.engine;
import static io.phaseloop.testing.Loops.once;
import static io.phaseloop.testing.Loops.tell;
import static io.phaseloop.testing.Loops.turn;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.phaseloop.testing.LogCapture;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ErrorTest {
  private final RuntimeException boom = new RuntimeException("boom");
  private final List<Object> trace = new CopyOnWriteArrayList<>();

  private void explode() {
    throw boom;
  }

  static Stream<Arguments> places() {
    return Stream.of(
        place("timer", (loop, callback) -> loop.setTimeout(callback, ofMillis(1))),
        place("pending", (loop, callback) -> engine(loop).callbacks().addPending(callback)),
        place("idle", (loop, callback) -> once(loop::onIdle, callback)),
        place("prepare", (loop, callback) -> once(loop::onPrepare, callback)),
        place("task", Loop::execute),
        place("immediate", Loop::setImmediate),
        place("close", (loop, callback) -> loop.onIdle(() -> {}).close(callback)),
        place("tick", Loop::nextTick),
        place("microtask", Loop::queueMicrotask),
        place("promise", (loop, callback) -> Promise.resolve().thenRun(callback::run)),
        place(
            "abort listener",
            (loop, callback) -> {
              AbortController controller = new AbortController();
              controller.signal().onAbort(reason -> callback.run());
              controller.abort();
            }));
  }

  private static Arguments place(String name, BiConsumer<Loop, Runnable> queue) {
    return Arguments.argumentSet(name, queue);
  }

  @ParameterizedTest
  @MethodSource("places")
  void runEndsWithTheErrorAndOnlyExitFollows(BiConsumer<Loop, Runnable> place) {
    Throwable thrown =
        catchThrowable(
            () ->
                Loop.run(
                    loop -> {
                      loop.setTimeout(() -> trace.add("far"), ofHours(1));
                      loop.onBeforeExit(() -> trace.add("beforeExit"));
                      loop.onExit(trace::add);
                      place.accept(
                          loop,
                          () -> {
                            loop.execute(() -> trace.add("task"));
                            loop.setImmediate(() -> trace.add("immediate"));
                            explode();
                          });
                    }));
    assertThat(thrown).isSameAs(boom).hasNoSuppressedExceptions();
    assertThat(trace).containsExactly(1);
  }

  @ParameterizedTest
  @MethodSource("places")
  void startedLoopLogsItOnceAndCarriesOn(BiConsumer<Loop, Runnable> place) {
    try (LogCapture log = new LogCapture();
        Loop loop = Loop.start("api")) {
      tell(loop, () -> place.accept(loop, this::explode));
      loop.call(() -> loop.delay(ofMillis(2))).join();
      turn(loop);
      assertThat(log.records())
          .singleElement()
          .satisfies(
              record -> {
                assertThat(record.getThrown()).isSameAs(boom);
                assertThat(record.getLevel()).isEqualTo(Level.SEVERE);
                assertThat(record.getMessage()).contains("api");
              });
    }
  }

  @ParameterizedTest
  @MethodSource("places")
  void errorHandlerGetsItOnceAndRunGoesOn(BiConsumer<Loop, Runnable> place) {
    Loop.builder()
        .errorHandler(trace::add)
        .run(
            loop -> {
              loop.onExit(trace::add);
              place.accept(loop, this::explode);
            });
    assertThat(trace).containsExactly(boom, 0);
  }

  @Test
  void checkedExceptionIsWrappedAndAnErrorIsNot() {
    IOException checked = new IOException("checked");
    assertThatThrownBy(
            () ->
                Loop.run(
                    loop -> {
                      throw checked;
                    }))
        .isInstanceOf(CompletionException.class)
        .cause()
        .isSameAs(checked);
    StackOverflowError error = new StackOverflowError();
    assertThatThrownBy(
            () ->
                Loop.run(
                    loop -> {
                      throw error;
                    }))
        .isSameAs(error);
  }

  @Test
  void listenerThatThrowsEndsRunWithNoExitEvent() {
    IOException first = new IOException("first");
    Throwable thrown =
        catchThrowable(
            () ->
                Loop.run(
                    loop -> {
                      loop.onExit(trace::add);
                      loop.onUncaughtException(error -> explode());
                      throw first;
                    }));
    assertThat(thrown).isSameAs(boom).hasSuppressedException(first);
    assertThat(trace).isEmpty();
  }

  @Test
  void handlerThatThrowsDoesNotEndAStartedLoop() {
    try (LogCapture log = new LogCapture();
        Loop loop = Loop.builder().errorHandler(error -> explode()).start("api")) {
      loop.execute(this::explode);
      turn(loop);
      assertThat(log.records()).extracting(LogRecord::getThrown).containsExactly(boom);
    }
  }

  @Test
  void errorsFromBeforeExitAndExitAreThrown() {
    assertThatThrownBy(() -> Loop.run(loop -> loop.onBeforeExit(this::explode))).isSameAs(boom);
    assertThatThrownBy(() -> Loop.run(loop -> loop.onExit(code -> explode()))).isSameAs(boom);
  }

  @Test
  void removedListenerNoLongerShieldsTheLoop() {
    assertThatThrownBy(
            () ->
                Loop.run(
                    loop -> {
                      loop.onUncaughtException(trace::add).remove();
                      explode();
                    }))
        .isSameAs(boom);
    assertThat(trace).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void rejectionThatCrossesFinallyStepsIsUnhandledOnceUnlessCaught(boolean caught) {
    Loop.run(
        loop -> {
          loop.onUnhandledRejection(trace::add);
          Promise<String> tail = Promise.reject(boom);
          for (int i = 0; i < 3; i++) {
            tail = tail.andFinally(() -> trace.add("finally"));
          }
          if (caught) {
            tail.catchError(error -> "fine").thenAccept(trace::add);
          }
        });
    assertThat(trace).containsExactly("finally", "finally", "finally", caught ? "fine" : boom);
  }

  @Test
  void handlerThatComesAfterTheReportIsAnnouncedOnce() {
    Loop.run(
        loop -> {
          loop.onUnhandledRejection(reason -> trace.add("unhandled"));
          loop.onRejectionHandled(trace::add);
          Promise<Boolean> rejected = Promise.reject(boom);
          loop.setImmediate(
              () -> {
                rejected.catchError(error -> trace.add("caught"));
                rejected.catchError(error -> trace.add("caught"));
              });
        });
    assertThat(trace).containsExactly("unhandled", "caught", "caught", boom);
  }

  @Test
  void fatalErrorLeavesNoFutureWaiting() {
    List<java.util.concurrent.Future<?>> futures = new ArrayList<>();
    assertThatThrownBy(
            () ->
                Loop.run(
                    loop -> {
                      futures.add(loop.call(Promise::resolve));
                      futures.add(Promise.withResolvers().promise().toCompletableFuture());
                      futures.add(loop.asNetty().submit(() -> trace.add("submitted")));
                      futures.add(
                          loop.asNetty().schedule(() -> trace.add("scheduled"), 0, SECONDS));
                      explode();
                    }))
        .isSameAs(boom);
    assertThat(futures).allSatisfy(future -> assertThat(future.isDone()).isTrue());
    assertThat(trace).isEmpty();
  }

  @Test
  void threadCanRunAnotherLoopAfterAFatalError() {
    assertThatThrownBy(() -> Loop.run(loop -> explode())).isSameAs(boom);
    String value = Loop.runAndGet(loop -> Promise.resolve("again"));
    assertThat(value).isEqualTo("again");
  }
}
