package io.phaseloop.rxjava;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Lane;
import io.phaseloop.WorkerPool;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class LaneRxSchedulerTest {
  private final Lane lane = WorkerPool.builder().name("own").cpuThreads(4).build().cpu();
  private final Scheduler scheduler = LoopRxSchedulers.from(lane);

  @Test
  void railsRunSideBySideAndOrderIsKept() {
    CyclicBarrier allFour = new CyclicBarrier(4);

    assertThat(
            Flowable.range(0, 4)
                .parallel(4)
                .runOn(scheduler)
                .map(i -> allFour.await())
                .sequential()
                .toList()
                .blockingGet())
        .containsExactlyInAnyOrder(0, 1, 2, 3);
    assertThat(Flowable.range(0, 10_000).observeOn(scheduler).toList().blockingGet())
        .hasSize(10_000)
        .isSorted();
  }

  @Test
  void timersRunOnTheLane() {
    assertThat(
            Flowable.interval(1, MILLISECONDS, scheduler)
                .take(3)
                .map(tick -> Thread.currentThread().getName())
                .toList()
                .blockingGet())
        .hasSize(3)
        .allMatch(name -> name.startsWith("own-cpu-"));
  }

  @Test
  void errorReachesTheHookAndEndsAPeriodicTask() {
    CompletableFuture<Throwable> reported = new CompletableFuture<>();
    AtomicInteger runs = new AtomicInteger();
    RxJavaPlugins.setErrorHandler(reported::complete);
    try {
      var task =
          scheduler.schedulePeriodicallyDirect(
              () -> {
                throw new IllegalStateException("run " + runs.incrementAndGet());
              },
              0,
              1,
              MILLISECONDS);

      assertThat(reported.join()).hasMessage("run 1");
      while (!task.isDisposed()) {
        Thread.onSpinWait();
      }
      assertThat(runs).hasValue(1);
    } finally {
      RxJavaPlugins.setErrorHandler(null);
    }
  }

  @Test
  void shutDownSchedulerRefusesUntilItIsStarted() {
    scheduler.shutdown();
    assertThat(scheduler.scheduleDirect(() -> {}, 1, HOURS).isDisposed()).isTrue();

    scheduler.start();
    assertThat(Single.just(1).subscribeOn(scheduler).blockingGet()).isEqualTo(1);
  }
}
