package io.phaseloop.tck.schedulers;

import static io.phaseloop.tck.schedulers.Waits.NOTHING;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.Disposable;

/** What Reactor and RxJava both ask of a scheduler. */
@ParameterizedClass
@MethodSource("schedulers")
final class SharedContractTest {
  @AutoClose private final Fixture fixture = new Fixture();
  private final List<Object> events = new CopyOnWriteArrayList<>();
  private final Library library;
  private final Setup setup;
  private final Tasks.Pool pool;
  private final Tasks worker;

  SharedContractTest(Library library, Setup setup) {
    this.library = library;
    this.setup = setup;
    pool = setup.open(library, fixture);
    worker = pool.worker();
  }

  static Stream<Arguments> schedulers() {
    return Arrays.stream(Library.values())
        .flatMap(library -> Arrays.stream(Setup.values()).map(setup -> arguments(library, setup)));
  }

  @Test
  void aTaskNeverRunsInsideTheCall() {
    assertThat(Waits.threadOf(pool::now)).isNotSameAs(Thread.currentThread());
    worker.now(
        () -> {
          worker.now(note("inner"));
          events.add("outer");
        });
    Waits.threadOf(worker::now);
    Waits.threadOf(worker::now);
    assertThat(events).containsExactly("outer", "inner");
  }

  @Test
  void aDelayedTaskIsNeverEarly() {
    for (Tasks tasks : List.of(pool, worker)) {
      long startNanos = System.nanoTime();
      long ranNanos = Waits.on(task -> tasks.after(task, 3, MILLISECONDS), System::nanoTime);
      assertThat(ranNanos - startNanos).isGreaterThanOrEqualTo(MILLISECONDS.toNanos(3));
    }
  }

  @Test
  void aDelayOfZeroOrLessQueuesWithImmediateTasks() {
    Disposable busy = fixture.occupy(worker);
    worker.now(note(1));
    worker.after(note(2), 0, DAYS);
    worker.after(note(3), Long.MIN_VALUE, DAYS);
    worker.now(note(4));
    worker.after(note(5), -1, MILLISECONDS);
    busy.dispose();
    Waits.threadOf(worker::now);
    assertThat(events).containsExactly(1, 2, 3, 4, 5);
  }

  @Test
  void aWorkerKeepsTheOrderOfThreadsThatSubmitInTurn() {
    Tasks other = fixture.keep(library.stock()).worker();
    List<Executor> submitters = List.of(Runnable::run, other::now, worker::now);
    for (int i = 0; i < 90; i++) {
      Runnable task = note(i);
      Waits.on(submitters.get(i % 3), () -> worker.now(task));
    }
    Waits.threadOf(worker::now);
    assertThat(events).isEqualTo(IntStream.range(0, 90).boxed().toList());
  }

  @Test
  void equalDelaysOnAWorkerRunInOrder() {
    IntStream.range(0, 200).forEach(i -> worker.after(note(i), 1, MILLISECONDS));
    Waits.settle(worker);
    assertThat(events).isEqualTo(IntStream.range(0, 200).boxed().toList());
  }

  @Test
  void allOfAWorkersTasksRunOnOneThread() {
    CountDownLatch done = new CountDownLatch(60);
    Runnable task =
        () -> {
          events.add(Thread.currentThread());
          done.countDown();
        };
    for (int i = 0; i < 30; i++) {
      pool.now(() -> worker.after(task, 1, MILLISECONDS));
      pool.now(() -> worker.now(task));
    }
    Waits.until(done);
    assertThat(events).containsOnly(events.get(0));
  }

  @Test
  void aTaskIsDisposedOnlyOnceItHasRun() {
    for (Tasks tasks : List.of(pool, worker)) {
      for (long delay : new long[] {0, 1}) {
        CountDownLatch started = new CountDownLatch(1);
        CountDownLatch release = new CountDownLatch(1);
        Runnable body =
            () -> {
              started.countDown();
              Waits.until(release);
            };
        Disposable task = tasks.after(body, delay, MILLISECONDS);
        Waits.until(started);
        assertThat(task.isDisposed()).isFalse();
        release.countDown();
        Waits.until("time until the task is disposed", task::isDisposed);
      }
    }
  }

  @Test
  void aDisposedTaskDoesNotRunAndTheWorkerLives() {
    Disposable busy = fixture.occupy(worker);
    for (Disposable task : oneOfEachKind(worker)) {
      assertThat(task.isDisposed()).isFalse();
      task.dispose();
      task.dispose();
      assertThat(task.isDisposed()).isTrue();
    }
    worker.now(note("kept"));
    busy.dispose();
    Waits.settle(worker);
    assertThat(events).containsExactly("kept");
    assertThat(worker.isDisposed()).isFalse();
  }

  @Test
  void disposingAWorkerCancelsItsTasksAndNobodyElses() {
    Tasks neighbour = workerOnThreadOf(worker);
    Disposable busy = fixture.occupy(neighbour);
    oneOfEachKind(worker);
    Disposable queued = worker.now(note("queued"));
    Disposable far = worker.after(note("far"), 1, HOURS);
    neighbour.now(note("neighbour"));
    neighbour.after(note("neighbour's timer"), 1, MILLISECONDS);
    worker.dispose();
    worker.dispose();
    assertThat(List.of(worker, queued, far)).allMatch(Disposable::isDisposed);
    busy.dispose();
    Waits.settle(neighbour);
    assertThat(events).containsExactly("neighbour", "neighbour's timer");
  }

  @Test
  void aTaskMayDisposeItsOwnWorker() {
    Tasks neighbour = workerOnThreadOf(worker);
    Waits.on(
        worker::now,
        () -> {
          oneOfEachKind(worker);
          worker.dispose();
          return events.add(Thread.currentThread().isInterrupted());
        });
    Waits.settle(neighbour);
    assertThat(events).containsExactly(false);
  }

  @Test
  void aPeriodicTaskRepeatsUntilItDisposesItself() {
    for (Tasks tasks : List.of(pool, worker)) {
      for (long period : new long[] {1, 0, -1}) {
        AtomicInteger runs = new AtomicInteger();
        CompletableFuture<Disposable> handle = new CompletableFuture<>();
        CountDownLatch stopped = new CountDownLatch(1);
        Runnable tick =
            () -> {
              if (runs.incrementAndGet() == 3) {
                handle.join().dispose();
                stopped.countDown();
              }
            };
        handle.complete(tasks.every(tick, 1, period, MILLISECONDS));
        Waits.until(stopped);
        events.add(runs);
      }
    }
    Waits.settle(worker);
    assertThat(events).extracting(Object::toString).hasSize(6).containsOnly("3");
  }

  @Test
  void aTaskThatRepeatsWithoutDelayLetsOthersRun() {
    CountDownLatch repeated = new CountDownLatch(100);
    Disposable spinning = worker.every(repeated::countDown, 0, 0, MILLISECONDS);
    Waits.until(repeated);
    Waits.threadOf(worker::now);
    Waits.settle(worker);
    assertThat(spinning.isDisposed()).isFalse();
    worker.dispose();
  }

  @Test
  void hugeDelaysAndPeriodsDoNotOverflow() {
    Disposable direct = pool.after(note("direct"), Long.MAX_VALUE, DAYS);
    Disposable far = worker.after(note("far"), Long.MAX_VALUE, DAYS);
    Waits.settle(worker);
    assertThat(events).isEmpty();
    assertThat(List.of(direct, far)).noneMatch(Disposable::isDisposed);
  }

  @Test
  void theScheduleHookDecoratesEachSubmissionOnceOnTheSubmittingThread() {
    BlockingQueue<Throwable> errors = fixture.errors(library);
    CountDownLatch decoratedRuns = new CountDownLatch(5);
    fixture.keep(
        library.onSchedule(
            task -> {
              events.add(Thread.currentThread());
              return () -> {
                decoratedRuns.countDown();
                task.run();
              };
            }));
    for (Tasks tasks : List.of(pool, worker)) {
      tasks.now(NOTHING);
      tasks.after(NOTHING, 1, MILLISECONDS);
    }
    worker.now(throwing(new IllegalStateException("expected")));
    Waits.until(decoratedRuns);
    Waits.until("time until the error is reported", () -> !errors.isEmpty());
    assertThat(events).hasSize(5).containsOnly(Thread.currentThread());
  }

  @Test
  void theScheduleHookDecoratesAPeriodicTaskOnce() {
    fixture.keep(
        library.onSchedule(
            task -> {
              events.add("decorated");
              return task;
            }));
    CountDownLatch ticks = new CountDownLatch(3);
    Disposable periodic = pool.every(ticks::countDown, 0, 1, MILLISECONDS);
    Waits.until(ticks);
    periodic.dispose();
    assertThat(events).hasSize(1);
  }

  @Test
  void anErrorReachesTheHookOnceAndTheWorkerLives() throws InterruptedException {
    BlockingQueue<Throwable> errors = fixture.errors(library);
    for (Tasks tasks : List.of(pool, worker)) {
      for (long delay : new long[] {0, 1}) {
        IllegalStateException error = new IllegalStateException("expected");
        tasks.after(throwing(error), delay, MILLISECONDS);
        assertThat(Waits.next(errors)).isSameAs(error);
      }
    }
    worker.now(
        () -> {
          throw new StackOverflowError("expected");
        });
    assertThat(Waits.next(errors)).hasStackTraceContaining("StackOverflowError: expected");
    Waits.settle(worker);
    assertThat(errors).isEmpty();
  }

  @Test
  void aTaskThatRepeatsWithoutDelayStopsAtItsFirstError() throws InterruptedException {
    BlockingQueue<Throwable> errors = fixture.errors(library);
    worker.every(throwing(new IllegalStateException("expected")), 0, 0, MILLISECONDS);
    Waits.next(errors);
    Waits.settle(worker);
    assertThat(errors).isEmpty();
  }

  @Test
  void aTaskDoesNotInheritAnInterruptFromTheOneBefore() {
    Disposable busy = fixture.occupy(worker);
    Runnable check =
        () -> {
          events.add(Thread.currentThread().isInterrupted());
          Thread.currentThread().interrupt();
        };
    for (long delay : new long[] {0, 0, 1, 1}) {
      worker.after(check, delay, MILLISECONDS);
    }
    busy.dispose();
    Waits.settle(worker);
    assertThat(events).containsExactly(false, false, false, false);
  }

  @Test
  void cancellingARunningTaskInterruptsItExceptOnTheUsersOwnLoops() {
    Tasks neighbour = workerOnThreadOf(worker);
    CountDownLatch started = new CountDownLatch(1);
    CompletableFuture<Void> cancelled = new CompletableFuture<>();
    Disposable task =
        worker.now(
            () -> {
              started.countDown();
              cancelled.join();
              events.add(Thread.currentThread().isInterrupted());
            });
    Waits.until(started);
    task.dispose();
    worker.dispose();
    cancelled.complete(null);
    Waits.threadOf(neighbour::now);
    assertThat(events)
        .containsExactly(
            setup == Setup.STOCK || setup == Setup.INSTALLED || setup == Setup.INSTALLED_SINGLE);
  }

  @Test
  void cancelledTimersLetGoOfTheirTasks() {
    List<Reference<?>> payloads = new ArrayList<>();
    Tasks disposed = workerOnThreadOf(worker);
    // The thread sleeps until this one, and has no reason to look at the later ones.
    Waits.on(worker::now, () -> worker.after(NOTHING, 1, HOURS));
    pool.after(Payload.watchedBy(payloads), 2, HOURS).dispose();
    worker.after(Payload.watchedBy(payloads), 2, HOURS).dispose();
    worker.every(Payload.watchedBy(payloads), 2, 2, HOURS).dispose();
    disposed.after(Payload.watchedBy(payloads), 2, HOURS);
    disposed.dispose();
    Waits.untilCollected(payloads);
  }

  @Test
  void shuttingDownCancelsWhatHasNotBegun() {
    Disposable busy = fixture.occupy(worker);
    List<Reference<?>> payloads = new ArrayList<>();
    worker.now(Payload.watchedBy(payloads));
    worker.after(Payload.watchedBy(payloads), 1, MILLISECONDS);
    pool.after(Payload.watchedBy(payloads), 1, HOURS);
    BlockingQueue<Throwable> errors = fixture.errors(library);
    pool.dispose();
    pool.dispose();
    busy.dispose();
    if (setup == Setup.STOCK) {
      worker.dispose(); // A stock worker lists its tasks, also those that will never run.
    }
    Waits.untilCollected(payloads);
    assertThat(errors).isEmpty();
  }

  @Test
  void theClockInMillisecondsIsTheWallClock() {
    long before = System.currentTimeMillis();
    assertThat(pool.clock(MILLISECONDS)).isBetween(before, System.currentTimeMillis());
  }

  private Runnable note(Object event) {
    return () -> events.add(event);
  }

  private List<Disposable> oneOfEachKind(Tasks tasks) {
    return List.of(
        tasks.now(note("immediate")),
        tasks.after(note("delayed"), 1, MILLISECONDS),
        tasks.every(note("periodic"), 0, 1, MILLISECONDS),
        tasks.every(note("repeating"), 0, 0, MILLISECONDS));
  }

  private Tasks workerOnThreadOf(Tasks other) {
    Thread thread = Waits.threadOf(other::now);
    return Stream.generate(pool::worker)
        .filter(candidate -> Waits.threadOf(candidate::now).equals(thread))
        .findFirst()
        .orElseThrow();
  }

  static Runnable throwing(RuntimeException error) {
    return () -> {
      throw error;
    };
  }
}
