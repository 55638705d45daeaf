package io.phaseloop.tck.schedulers;

import static io.phaseloop.tck.schedulers.SharedContractTest.throwing;
import static io.phaseloop.tck.schedulers.Waits.NOTHING;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.SchedulerRunnableIntrospection;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What RxJava alone asks of a scheduler. */
@ParameterizedClass
@EnumSource(Setup.class)
final class RxJavaContractTest {
  @AutoClose private final Fixture fixture = new Fixture();
  private final BlockingQueue<Throwable> errors = fixture.errors(Library.RXJAVA);
  private final Setup setup;
  private final Tasks.Pool pool;
  private final Scheduler scheduler;

  RxJavaContractTest(Setup setup) {
    this.setup = setup;
    pool = setup.open(Library.RXJAVA, fixture);
    scheduler = ((RxPool) pool).scheduler();
  }

  @Test
  void aDisposedWorkerReturnsTheDisposedInstanceInSilence() {
    Scheduler.Worker worker = scheduler.createWorker();
    worker.dispose();
    assertThat(submissions(worker))
        .allMatch(submission -> submission.apply(NOTHING) == Disposable.disposed());
    assertThat(errors).isEmpty();
  }

  @Test
  void aStoppedSchedulerReturnsTheDisposedInstanceAndTellsTheErrorHook() {
    scheduler.shutdown();
    assertThat(directSubmissions())
        .allMatch(submission -> submission.apply(NOTHING) == Disposable.disposed());
    scheduler.createWorker().schedule(NOTHING);
    assertThat(errors)
        .hasSize(directSubmissions().size() + 1)
        .allMatch(error -> error.getCause() instanceof RejectedExecutionException);
  }

  @Test
  void startAndShutdownMayBeRepeated() {
    for (int round = 0; round < 2; round++) {
      scheduler.shutdown();
      scheduler.shutdown();
      scheduler.start();
      Disposable pending = scheduler.scheduleDirect(NOTHING, 1, HOURS);
      scheduler.start();
      Waits.threadOf(pool::now);
      Waits.settle(pool.worker());
      assertThat(pending.isDisposed()).isFalse();
    }
    assertThat(errors).isEmpty();
  }

  @Test
  void aPeriodicTaskStopsAtItsFirstError() throws InterruptedException {
    Tasks worker = pool.worker();
    for (Tasks tasks : List.of(pool, worker)) {
      IllegalStateException error = new IllegalStateException("expected");
      var periodic = tasks.every(throwing(error), 0, 1, MILLISECONDS);
      assertThat(Waits.next(errors)).isSameAs(error);
      if (tasks == pool) {
        Waits.until("time until the task is disposed", periodic::isDisposed);
      }
    }
    Waits.settle(worker);
    assertThat(errors).isEmpty();
  }

  @Test
  void withNoHookAnErrorReachesTheDefaultHandler() throws InterruptedException {
    RxJavaPlugins.setErrorHandler(null);
    BlockingQueue<Throwable> uncaught = new LinkedBlockingQueue<>();
    Thread.UncaughtExceptionHandler before = Thread.getDefaultUncaughtExceptionHandler();
    Thread.setDefaultUncaughtExceptionHandler((thread, error) -> uncaught.add(error));
    fixture.keep(() -> Thread.setDefaultUncaughtExceptionHandler(before));
    IllegalStateException error = new IllegalStateException("expected, and printed by RxJava");
    error.setStackTrace(new StackTraceElement[0]);
    Tasks worker = pool.worker();
    worker.now(throwing(error));
    assertThat(Waits.next(uncaught)).isSameAs(error);
    Waits.threadOf(worker::now);
    assertThat(uncaught).isEmpty();
  }

  @Test
  void aDirectTasksHandleShowsTheTask() {
    assertThat(directSubmissions())
        .allSatisfy(
            submission ->
                assertThat((SchedulerRunnableIntrospection) submission.apply(NOTHING))
                    .returns(NOTHING, SchedulerRunnableIntrospection::getWrappedRunnable));
  }

  @Test
  void aNullTaskIsRefusedByName() {
    for (var submissions : List.of(directSubmissions(), submissions(scheduler.createWorker()))) {
      for (Function<Runnable, Disposable> submission : submissions) {
        assertThatNullPointerException()
            .isThrownBy(() -> submission.apply(null).dispose())
            .withMessage("run is null");
      }
    }
  }

  @Test
  void blockingFailsOnlyOnRequest() throws InterruptedException {
    // A stock pool marks its threads through its factory, which only the shared one has.
    Tasks worker = (setup == Setup.STOCK ? Library.RXJAVA.parallel() : pool).worker();
    Single<Long> soon = Single.timer(1, MILLISECONDS, Schedulers.io());
    assertThat(Waits.on(worker::now, soon::blockingGet)).isZero();
    RxJavaPlugins.setFailOnNonBlockingScheduler(true);
    fixture.keep(() -> RxJavaPlugins.setFailOnNonBlockingScheduler(false));
    worker.now(() -> Single.never().blockingSubscribe());
    Thread next = Waits.threadOf(worker::now);
    assertThat(Waits.next(errors))
        .hasStackTraceContaining("block on a Scheduler " + next.getName());
    assertThat(soon.blockingGet()).isZero();
  }

  @Test
  void aSchedulerBuiltWithWhenRunsOnIt() {
    Scheduler limited = scheduler.when(workers -> Completable.concat(Flowable.merge(workers)));
    assertThat(Waits.all(Flowable.range(0, 3).delay(1, MILLISECONDS, limited)))
        .containsExactly(0, 1, 2);
  }

  private List<Function<Runnable, Disposable>> directSubmissions() {
    return List.of(
        scheduler::scheduleDirect,
        task -> scheduler.scheduleDirect(task, 1, HOURS),
        task -> scheduler.schedulePeriodicallyDirect(task, 0, 1, HOURS));
  }

  private static List<Function<Runnable, Disposable>> submissions(Scheduler.Worker worker) {
    return List.of(
        worker::schedule,
        task -> worker.schedule(task, 1, HOURS),
        task -> worker.schedulePeriodically(task, 0, 1, HOURS));
  }
}
