package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.reactor.LoopFlux;
import io.phaseloop.rxjava.LoopFlowable;
import io.phaseloop.stream.ReadableStream;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.exceptions.CompositeException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;

/** Each fault, from each kind of callback that either adapter calls on a loop. */
class AdapterFaultsTest {
  private enum Fault {
    EXCEPTION,
    /** Of a kind that both libraries rethrow in place of signalling it. */
    FATAL_ERROR,
    INTERRUPT,
    DISPOSE,
    CLOSE_THE_LOOP
  }

  private enum Kind {
    TASK,
    DELAYED_TASK,
    PERIODIC_TASK,
    WORKERS_TASK,
    WORKERS_DELAYED_TASK,
    WORKERS_PERIODIC_TASK,
    ERROR_HOOK,
    OPENING_A_STREAM,
    ON_NEXT,
    ON_ERROR,
    ON_COMPLETE,
    PROMISES_FUNCTION
  }

  private final RuntimeException cause = new IllegalStateException("the first failure");
  private final List<Throwable> reports = new CopyOnWriteArrayList<>();
  private final CountDownLatch struck = new CountDownLatch(1);
  private final AtomicInteger calls = new AtomicInteger();
  private final AtomicInteger opens = new AtomicInteger();
  private final AtomicInteger closes = new AtomicInteger();
  private final AtomicBoolean sawInterrupt = new AtomicBoolean();
  private final Loop loop = Loop.builder().errorHandler(reports::add).start("faulty");

  /** Set by the task that starts the work, before any callback. */
  private Disposable owner = () -> {};

  static Stream<Arguments> table() {
    return Stream.of(Library.values())
        .flatMap(
            library ->
                Stream.of(Kind.values())
                    .flatMap(
                        kind ->
                            Stream.of(Fault.values())
                                .map(fault -> Arguments.of(library, kind, fault))));
  }

  @ParameterizedTest
  @MethodSource("table")
  void faultIsReportedOnceAndLeavesNothingOnTheLoop(Library library, Kind kind, Fault fault) {
    Throwable thrown =
        fault == Fault.FATAL_ERROR
            ? new LinkageError("from the callback")
            : new ArithmeticException("from the callback");
    Runnable callback = () -> strike(fault, thrown);
    Disposable hook =
        library.onError(kind == Kind.ERROR_HOOK ? error -> callback.run() : reports::add);
    Hooks.onErrorDropped(reports::add);
    try (loop) {
      loop.execute(() -> start(library, kind, callback));
      Waits.until(struck);
      if (fault == Fault.CLOSE_THE_LOOP) {
        Waits.until("the loop's end", loop::isClosed);
      } else {
        Waits.valueOf(
            loop.call(
                () ->
                    loop.immediate()
                        .thenRun(() -> owner.dispose())
                        .thenCompose(done -> loop.immediate())));
        assertThat(Waits.timersOf(loop)).isZero();
        assertThat(closes).as("streams closed while the loop lives").hasValue(opens.get());
      }
    } finally {
      hook.dispose();
      Hooks.resetOnErrorDropped();
    }

    // What an error hook throws, both libraries print.
    boolean isReported =
        (fault == Fault.EXCEPTION || fault == Fault.FATAL_ERROR) && kind != Kind.ERROR_HOOK;
    assertThat(reports).filteredOn(report -> carries(report, thrown)).hasSize(isReported ? 1 : 0);
    assertThat(closes).hasValue(opens.get());
    assertThat(sawInterrupt).isFalse();
    if (!kind.name().contains("PERIODIC") && kind != Kind.ON_NEXT) {
      assertThat(calls).hasValue(1);
    }
  }

  private void strike(Fault fault, Throwable thrown) {
    if (calls.incrementAndGet() > 1) {
      return;
    }
    struck.countDown();
    loop.execute(() -> sawInterrupt.compareAndSet(false, Thread.currentThread().isInterrupted()));
    switch (fault) {
      case EXCEPTION, FATAL_ERROR -> Throwables.rethrow(thrown);
      case INTERRUPT -> Thread.currentThread().interrupt();
      case DISPOSE -> owner.dispose();
      case CLOSE_THE_LOOP -> loop.close();
    }
  }

  private void start(Library library, Kind kind, Runnable callback) {
    Tasks.Pool scheduler = library.from(loop);
    Tasks tasks = kind.name().startsWith("WORKERS") ? scheduler.worker() : scheduler;
    owner = tasks;
    tasks.after(Waits.NOTHING, 1, HOURS);
    switch (kind) {
      case TASK, WORKERS_TASK -> tasks.now(callback);
      case DELAYED_TASK, WORKERS_DELAYED_TASK -> tasks.after(callback, 1, MILLISECONDS);
      case PERIODIC_TASK, WORKERS_PERIODIC_TASK -> tasks.every(callback, 0, 1, MILLISECONDS);
      case ERROR_HOOK -> tasks.now(() -> Throwables.rethrow(cause));
      default -> {
        tasks.dispose();
        Function<Kind, Runnable> at = reached -> reached == kind ? callback : Waits.NOTHING;
        owner = library == Library.REACTOR ? flux(kind, at) : flowable(kind, at);
      }
    }
  }

  private Disposable flux(Kind kind, Function<Kind, Runnable> at) {
    Flux<Integer> source =
        kind == Kind.PROMISES_FUNCTION
            ? LoopFlux.mono(loop, () -> promise(at)).flux()
            : LoopFlux.read(loop, () -> open(kind, at));
    return source.subscribe(
        element -> at.apply(Kind.ON_NEXT).run(),
        error -> failed(error, at),
        at.apply(Kind.ON_COMPLETE));
  }

  private Disposable flowable(Kind kind, Function<Kind, Runnable> at) {
    Flowable<Integer> source =
        kind == Kind.PROMISES_FUNCTION
            ? LoopFlowable.single(loop, () -> promise(at)).toFlowable()
            : LoopFlowable.read(loop, () -> open(kind, at));
    return source.subscribe(
            element -> at.apply(Kind.ON_NEXT).run(),
            error -> failed(error, at),
            at.apply(Kind.ON_COMPLETE)::run)
        ::dispose;
  }

  private void failed(Throwable error, Function<Kind, Runnable> at) {
    reports.add(error);
    at.apply(Kind.ON_ERROR).run();
  }

  private Promise<Integer> promise(Function<Kind, Runnable> at) {
    at.apply(Kind.PROMISES_FUNCTION).run();
    return Promise.resolve(1);
  }

  private ReadableStream<Integer> open(Kind kind, Function<Kind, Runnable> at) {
    at.apply(Kind.OPENING_A_STREAM).run();
    ReadableStream<Integer> stream =
        kind == Kind.ON_ERROR
            ? ReadableStream.generate(() -> Promise.reject(cause))
            : ReadableStream.from(List.of(1, 2, 3));
    opens.incrementAndGet();
    stream.onClose(closes::incrementAndGet);
    return stream;
  }

  /** RxJava wraps what it cannot deliver. */
  @SuppressWarnings("ReferenceEquality") // The very same one.
  private static boolean carries(Throwable report, Throwable thrown) {
    return report == thrown
        || report.getCause() == thrown
        || (report instanceof CompositeException both && both.getExceptions().contains(thrown));
  }
}
