package io.phaseloop.tck.schedulers;

import static io.phaseloop.tck.schedulers.SharedContractTest.throwing;
import static io.phaseloop.tck.schedulers.Waits.NOTHING;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Exceptions;
import reactor.core.Scannable;
import reactor.core.Scannable.Attr;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

/** What Reactor alone asks of a scheduler. */
@ParameterizedClass
@EnumSource(Setup.class)
final class ReactorContractTest {
  @AutoClose private final Fixture fixture = new Fixture();
  private final List<Object> events = new CopyOnWriteArrayList<>();
  private final IllegalStateException error = new IllegalStateException("expected");
  private final Tasks.Pool pool;
  private final Tasks worker;
  private final Scheduler scheduler;

  ReactorContractTest(Setup setup) {
    pool = setup.open(Library.REACTOR, fixture);
    worker = pool.worker();
    scheduler = ((ReactorPool) pool).unwrapped();
  }

  @Test
  void initMayBeRepeatedUntilDisposal() {
    scheduler.init();
    scheduler.init();
    assertThat(scheduler.isDisposed()).isFalse();
    scheduler.dispose();
    assertThat(scheduler.isDisposed()).isTrue();
    assertThatIllegalStateException().isThrownBy(scheduler::init);
  }

  @Test
  void aDisposedSchedulerRejectsEveryKindOfTask() {
    scheduler.dispose();
    assertRejectsAll();
  }

  @Test
  void aGracefullyDisposedSchedulerRejectsEveryKindOfTask() {
    scheduler.disposeGracefully().block(Waits.LIMIT);
    assertThat(scheduler.isDisposed()).isTrue();
    assertThatIllegalStateException().isThrownBy(scheduler::init);
    assertRejectsAll();
  }

  @Test
  void aDisposedWorkerThrowsReactorsOwnRejection() {
    worker.dispose();
    for (ThrowingCallable submission : submissions(worker)) {
      assertThatThrownBy(submission).isSameAs(Exceptions.failWithRejected());
    }
  }

  @Test
  void aRejectedTimerIsAnInstantTimeout() {
    scheduler.dispose();
    StepVerifier.create(Mono.never().timeout(Duration.ofHours(1), scheduler))
        .expectError(TimeoutException.class)
        .verify(Waits.LIMIT);
  }

  @Test
  void gracefulDisposalIsLazy() {
    Mono<Void> disposal = scheduler.disposeGracefully();
    Waits.threadOf(pool::now);
    assertThat(scheduler.isDisposed()).isFalse();
    disposal.block(Waits.LIMIT);
    assertThat(scheduler.isDisposed()).isTrue();
  }

  @Test
  void gracefulDisposalTellsEverySubscriberWhenAcceptedWorkHasEnded() {
    Disposable busy = fixture.occupy(worker);
    worker.now(() -> events.add("queued"));
    worker.after(() -> events.add("delayed"), 5, MILLISECONDS);
    worker.every(() -> events.add("periodic"), 0, 1, MILLISECONDS);
    Mono<Integer> eventsAtEnd = scheduler.disposeGracefully().then(Mono.fromCallable(events::size));
    List<CompletableFuture<Integer>> subscribers =
        List.of(eventsAtEnd.toFuture(), eventsAtEnd.toFuture());
    assertThat(subscribers).noneMatch(CompletableFuture::isDone);
    busy.dispose();
    assertThat(subscribers).extracting(Waits::valueOf).containsOnly(2);
    assertThat(eventsAtEnd.block(Waits.LIMIT)).isEqualTo(2);
    assertThat(events).containsExactly("queued", "delayed");
  }

  @Test
  void gracefulDisposalSurvivesATimeoutAndARetry() {
    Disposable busy = fixture.occupy(worker);
    Mono<Void> disposal = scheduler.disposeGracefully();
    StepVerifier.create(disposal.timeout(Duration.ofMillis(5), Schedulers.boundedElastic()))
        .expectError(TimeoutException.class)
        .verify(Waits.LIMIT);
    CompletableFuture<Void> retry = disposal.toFuture();
    assertThat(retry).isNotDone();
    busy.dispose();
    Waits.valueOf(retry);
  }

  @Test
  void disposeCutsAGracefulDisposalShort() {
    pool.after(NOTHING, 1, HOURS);
    worker.after(NOTHING, 1, HOURS);
    Waits.threadOf(worker::now);
    CompletableFuture<Void> disposal = scheduler.disposeGracefully().toFuture();
    assertThat(disposal).isNotDone();
    scheduler.dispose();
    Waits.valueOf(disposal);
  }

  @Test
  void gracefulDisposalAfterDisposeStillWaitsForTheRunningTask() {
    Disposable busy = fixture.occupy(worker);
    scheduler.dispose();
    CompletableFuture<Void> disposal = scheduler.disposeGracefully().toFuture();
    assertThat(disposal).isNotDone();
    busy.dispose();
    Waits.valueOf(disposal);
  }

  @Test
  void aPeriodicTaskGoesOnAfterItThrows() throws InterruptedException {
    BlockingQueue<Throwable> errors = fixture.errors(Library.REACTOR);
    for (Tasks tasks : List.of(pool, worker)) {
      IllegalStateException own = new IllegalStateException("expected");
      Disposable periodic = tasks.every(throwing(own), 0, 1, MILLISECONDS);
      for (int seen = 0; seen < 3; ) {
        seen += Waits.next(errors).equals(own) ? 1 : 0;
      }
      periodic.dispose();
    }
    // A last run must not report to the next test's hook.
    scheduler.disposeGracefully().block(Waits.LIMIT);
  }

  @Test
  void anErrorGoesToTheThreadsHandlerAndThenToTheHook() {
    fixture.keep(Library.REACTOR.onError(failure -> events.add(List.of("hook", failure))));
    Thread thread = Waits.threadOf(worker::now);
    thread.setUncaughtExceptionHandler((on, failure) -> events.add(List.of(on, failure)));
    fixture.keep(() -> thread.setUncaughtExceptionHandler(null));
    IOException checked = new IOException("expected");
    worker.now(throwing(Exceptions.propagate(checked)));
    Waits.threadOf(worker::now);
    assertThat(events).containsExactly(List.of(thread, checked), List.of("hook", checked));
  }

  @Test
  void anErrorIsLoggedOnceAndKeptFromTheDefaultHandler() {
    Thread.UncaughtExceptionHandler before = Thread.getDefaultUncaughtExceptionHandler();
    Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> events.add(failure));
    fixture.keep(() -> Thread.setDefaultUncaughtExceptionHandler(before));
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    log.start();
    for (Class<?> source : List.of(Schedulers.class, Exceptions.class)) {
      Logger logger = (Logger) LoggerFactory.getLogger(source);
      logger.addAppender(log);
      fixture.keep(() -> logger.detachAppender(log));
    }
    worker.now(throwing(error));
    worker.now(
        () -> {
          throw new NoClassDefFoundError("fatal");
        });
    Waits.threadOf(worker::now);
    assertThat(log.list)
        .allMatch(line -> line.getLevel().equals(Level.ERROR))
        .extracting(line -> line.getThrowableProxy().getMessage())
        .containsExactly("expected", "fatal");
    assertThat(events).isEmpty();
  }

  @Test
  void anErrorHookThatThrowsIsCalledOnceAndTheWorkerLives() {
    fixture.keep(
        Library.REACTOR.onError(
            failure -> {
              events.add(failure);
              throw new IllegalArgumentException("from the hook");
            }));
    worker.now(throwing(error));
    Waits.threadOf(worker::now);
    assertThat(events).containsExactly(error);
  }

  @Test
  void blockIsRefusedAtOnceAndNamesTheThread() throws InterruptedException {
    BlockingQueue<Throwable> errors = fixture.errors(Library.REACTOR);
    worker.now(() -> Mono.delay(Duration.ofMillis(10), scheduler).block());
    Thread next = Waits.threadOf(worker::now);
    assertThat(Waits.next(errors))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageEndingWith("not supported in thread " + next.getName());
    assertThat(Schedulers.isNonBlockingThread(next)).isTrue();
    assertThat(Schedulers.isInNonBlockingThread()).isFalse();
  }

  @Test
  void theClockInNanosecondsIsMonotonic() {
    long before = System.nanoTime();
    assertThat(scheduler.now(NANOSECONDS)).isBetween(before, System.nanoTime());
  }

  @Test
  void scanningTellsNameSizeAndState() {
    Scannable scannable = Scannable.from(scheduler);
    long threads =
        Stream.generate(() -> Waits.threadOf(pool::now))
            .limit(3L * Schedulers.DEFAULT_POOL_SIZE)
            .distinct()
            .count();
    assertThat(scannable.scan(Attr.NAME)).isEqualTo(scheduler.toString());
    assertThat(scannable.scan(Attr.CAPACITY)).isEqualTo(threads);
    assertThat(scannable.scan(Attr.BUFFERED)).isEqualTo(threads);
    assertThat(scannable.scan(Attr.TERMINATED)).isFalse();
    assertThat(scannable.scan(Attr.CANCELLED)).isFalse();
    scheduler.dispose();
    assertThat(scannable.scan(Attr.TERMINATED)).isTrue();
    assertThat(scannable.scan(Attr.CANCELLED)).isTrue();
  }

  @Test
  void oneWorkerServesAsASingleScheduler() {
    Scheduler single = fixture.keep(Schedulers.single(scheduler));
    Thread thread = Waits.threadOf(single::schedule);
    assertThat(Waits.threadOf(single.createWorker()::schedule)).isSameAs(thread);
    assertThat(Waits.threadOf(task -> single.schedule(task, 1, MILLISECONDS))).isSameAs(thread);
  }

  private void assertRejectsAll() {
    for (Tasks tasks : List.of(pool, worker, pool.worker())) {
      for (ThrowingCallable submission : submissions(tasks)) {
        assertThatThrownBy(submission).isInstanceOf(RejectedExecutionException.class);
      }
    }
  }

  private static List<ThrowingCallable> submissions(Tasks tasks) {
    return List.of(
        () -> tasks.now(NOTHING),
        () -> tasks.after(NOTHING, 1, HOURS),
        () -> tasks.every(NOTHING, 0, 1, HOURS),
        () -> tasks.every(NOTHING, 1, 0, HOURS));
  }
}
