package io.phaseloop.reactor;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Lane;
import io.phaseloop.WorkerPool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

class LaneSchedulerTest {
  private final WorkerPool pool =
      WorkerPool.builder().name("own").cpuThreads(4).fileThreads(1).queueLimit(20_000).build();
  private final Scheduler wide = LoopSchedulers.from(pool.cpu());
  private final Scheduler narrow = LoopSchedulers.from(pool.files());
  private final List<Object> events = new CopyOnWriteArrayList<>();

  @Test
  void tasksRunSideBySideAndMayBlock() {
    CyclicBarrier allFour = new CyclicBarrier(4);
    Mono<String> task =
        Mono.fromCallable(
            () -> {
              allFour.await();
              Mono.delay(Duration.ofMillis(1)).block();
              return Thread.currentThread().getName();
            });

    assertThat(Flux.range(0, 4).flatMap(i -> task.subscribeOn(wide)).collectList().block())
        .containsExactlyInAnyOrder("own-cpu-1", "own-cpu-2", "own-cpu-3", "own-cpu-4");
  }

  @Test
  void workerRunsItsTasksInOrderOneAtATime() {
    Scheduler.Worker worker = wide.createWorker();
    List<Integer> order = new ArrayList<>();
    CompletableFuture<Void> done = new CompletableFuture<>();

    IntStream.range(0, 10_000).forEach(i -> worker.schedule(() -> order.add(i)));
    worker.schedule(() -> done.complete(null));
    done.join();

    assertThat(order).isEqualTo(IntStream.range(0, 10_000).boxed().toList());
  }

  @Test
  void endlessWorkerLetsOthersHaveTheThread() {
    Scheduler.Worker endless = narrow.createWorker();
    endless.schedulePeriodically(() -> {}, 0, 0, MILLISECONDS);

    assertThat(Mono.just(1).publishOn(narrow).block()).isEqualTo(1);
    endless.dispose();
  }

  @Test
  void delaysAndPeriodsRunOnTheLaneAndNotEarly() {
    long startNanos = System.nanoTime();

    List<String> threads =
        Flux.interval(Duration.ofMillis(10), narrow)
            .take(3)
            .map(tick -> Thread.currentThread().getName())
            .collectList()
            .block();

    assertThat(threads).containsExactly("own-files-1", "own-files-1", "own-files-1");
    assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
        .isGreaterThan(Duration.ofMillis(30));
  }

  @Test
  void cancellingATaskAsItEndsNeverInterruptsTheNext() {
    AtomicInteger interrupted = new AtomicInteger();
    AtomicInteger begun = new AtomicInteger();
    CompletableFuture<Void> done = new CompletableFuture<>();
    Scheduler.Worker worker = narrow.createWorker();

    for (int round = 1; round <= 10_000; round++) {
      Disposable first = worker.schedule(begun::incrementAndGet);
      worker.schedule(() -> interrupted.addAndGet(Thread.interrupted() ? 1 : 0));
      for (int spins = 0; begun.get() == 0 && spins < 2000; spins++) {
        Thread.onSpinWait();
      }
      first.dispose();
      begun.set(0);
    }
    worker.schedule(() -> done.complete(null));
    done.join();

    assertThat(interrupted).hasValue(0);
  }

  @Test
  void disposingInterruptsWhatRunsDropsWhatWaitsAndLeavesTheLane() throws InterruptedException {
    Semaphore began = new Semaphore(0);
    narrow.schedule(
        () -> {
          began.release();
          try {
            new CountDownLatch(1).await();
          } catch (InterruptedException e) {
            events.add("interrupted");
          }
        });
    narrow.createWorker().schedule(() -> events.add("queued"));
    Disposable delayed = narrow.schedule(() -> events.add("delayed"), 1, HOURS);
    began.acquire();

    narrow.dispose();
    CompletableFuture.runAsync(() -> events.add("lane"), pool.files()).join();

    assertThat(events).containsExactly("interrupted", "lane");
    assertThat(delayed.isDisposed()).isTrue();
    assertThatThrownBy(() -> narrow.schedule(() -> {}))
        .isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void gracefulDisposalWaitsForTasks() {
    Semaphore held = new Semaphore(0);
    narrow.schedule(held::acquireUninterruptibly);
    narrow.schedule(() -> events.add("ran"));
    narrow.schedulePeriodically(() -> events.add("periodic"), 1, 1, HOURS);

    CompletableFuture<Void> disposed = narrow.disposeGracefully().toFuture();
    assertThat(disposed).isNotDone();
    held.release();
    disposed.join();

    assertThat(events).containsExactly("ran");
  }

  @Test
  void fullLaneFailsThePipelineByName() throws InterruptedException {
    Lane lane = WorkerPool.builder().fileThreads(1).queueLimit(1).build().files();
    Semaphore began = new Semaphore(0);
    Semaphore held = new Semaphore(0);
    lane.execute(
        () -> {
          began.release();
          held.acquireUninterruptibly();
        });
    began.acquire();
    lane.execute(() -> {});

    assertThatThrownBy(
            () -> Mono.fromCallable(() -> 1).subscribeOn(LoopSchedulers.from(lane)).block())
        .isInstanceOf(RejectedExecutionException.class)
        .hasStackTraceContaining("\"files\" lane is full");
    held.release();
  }
}
