package io.phaseloop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.crypto.Crypto;
import io.phaseloop.fs.Fs;
import io.phaseloop.testing.LogCapture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.logging.LogRecord;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkerPoolTest {
  private final List<Object> events = new CopyOnWriteArrayList<>();
  private final CountDownLatch letGo = new CountDownLatch(1);

  @Test
  void jobRunsOffTheLoopKeepsItAliveAndSettlesInPoll() {
    IOException thrown = new IOException("X");

    Loop.builder()
        .pool(WorkerPool.builder().name("own").cpuThreads(1).build())
        .run(
            loop -> {
              Lane cpu = loop.pool().cpu();
              cpu.submit(Thread::currentThread)
                  .thenAccept(
                      thread ->
                          events.addAll(
                              List.of(thread.getName(), thread.isDaemon(), loop.phase())));
              cpu.run(
                      () -> {
                        throw thrown;
                      })
                  .whenSettled(events::add, events::add);
            });

    assertThat(events).containsExactly("own-cpu-1", true, Phase.POLL, thrown);
  }

  @Test
  void hangingLookupsDelayNeitherFilesNorHashing(@TempDir Path directory) throws IOException {
    Path file = Files.write(directory.resolve("f"), new byte[1 << 20]);

    Loop.builder()
        .pool(WorkerPool.builder().build())
        .run(
            loop -> {
              for (int i = 0; i < 64; i++) {
                loop.pool().lookups().run(letGo::await).thenRun(() -> events.add("lookup"));
              }
              Fs.readFile(file)
                  .thenCompose(bytes -> Crypto.hash("sha256", bytes))
                  .thenRun(() -> events.add("hashed"))
                  .andFinally(letGo::countDown);
            });

    assertThat(events).hasSize(65).startsWith("hashed");
  }

  @Test
  void threadsStartOnlyWhenNoneIsFreeAndUpToTheLimit() {
    Lane lane = WorkerPool.builder().cpuThreads(8).build().cpu();
    CyclicBarrier barrier = new CyclicBarrier(8);

    Loop.run(
        loop ->
            Promise.whileTrue(
                () -> events.size() < 1000,
                () -> lane.run(() -> events.add(Thread.currentThread()))));
    assertThat(Set.copyOf(events)).hasSize(1);
    assertThat(lane.stats().threads()).isEqualTo(1);

    Loop.runAndGet(
        loop ->
            Promise.all(
                IntStream.range(0, 80).mapToObj(i -> lane.submit(barrier::await)).toList()));
    assertThat(lane.stats().threads()).isEqualTo(8);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void jobsThatWaitForTheirChildrenDoNotHangTheLane(boolean throughALoop) {
    Lane lane = WorkerPool.builder().cpuThreads(2).build().cpu();
    CyclicBarrier bothRun = new CyclicBarrier(2);

    try (LogCapture log = new LogCapture();
        Loop loop = Loop.start("parents")) {
      ThrowingSupplier<Integer> parent =
          () -> {
            bothRun.await();
            return throughALoop
                ? loop.call(() -> loop.immediate().thenCompose(later -> lane.submit(() -> 7)))
                    .join()
                : CompletableFuture.supplyAsync(() -> 7, lane).join();
          };

      assertThat(
              loop.call(
                      () ->
                          Promise.all(
                              IntStream.range(0, 20).mapToObj(i -> lane.submit(parent)).toList()))
                  .join())
          .hasSize(20)
          .containsOnly(7);
      until(() -> !log.records().isEmpty());
      assertThat(log.records())
          .singleElement()
          .extracting(LogRecord::getMessage)
          .asString()
          .contains("\"cpu\" lane");
    }
    until(() -> lane.stats().threads() == 2);
  }

  @Test
  void interruptNeverReachesTheNextJob() {
    Lane lane = WorkerPool.builder().cpuThreads(1).build().cpu();
    List<Promise<Boolean>> flags = new ArrayList<>();

    List<Boolean> interrupted =
        Loop.runAndGet(
            loop -> {
              for (int i = 0; i < 10_000; i++) {
                AbortController abort = new AbortController();
                ThrowingRunnable first =
                    i % 2 == 0 ? () -> Thread.currentThread().interrupt() : abort::abort;
                lane.run(first, abort.signal());
                flags.add(lane.submit(() -> Thread.currentThread().isInterrupted()));
              }
              return Promise.all(flags);
            });

    assertThat(interrupted).hasSize(10_000).containsOnly(false);
  }

  @Test
  void abortDropsAQueuedJobAndKeepsTheOutcomeOfOneThatHasBegun() {
    Lane lane = WorkerPool.builder().cpuThreads(1).build().cpu();
    AbortController abort = new AbortController();

    Loop.run(
        loop -> {
          Semaphore began = new Semaphore(0);
          lane.run(
                  () -> {
                    began.release();
                    letGo.await();
                  },
                  abort.signal())
              .thenRun(() -> events.add("first finished"));
          lane.run(() -> events.add("second ran"), abort.signal())
              .whenSettled(
                  events::add, error -> events.addAll(List.of(error, lane.stats().queueLength())))
              .andFinally(letGo::countDown);
          began.acquire();
          abort.abort();
        });

    assertThat(events).containsExactly(abort.signal().reason(), 0, "first finished");
  }

  @Test
  void fullLaneRefusesByNameAndReportsItsFigures() {
    Lane lane = WorkerPool.builder().fileThreads(1).queueLimit(2).build().files();

    Loop.run(
        loop -> {
          lane.run(letGo::await);
          until(() -> lane.stats().busyThreads() == 1);
          lane.run(() -> {});
          lane.run(() -> {});
          until(() -> lane.stats().currentWait().toMillis() >= 2);
          events.add(lane.stats().queueLength());
          assertThatThrownBy(() -> lane.execute(() -> {}))
              .isInstanceOf(RejectedExecutionException.class)
              .hasMessageContaining("\"files\" lane is full: 2 jobs");
          lane.run(() -> {})
              .whenSettled(events::add, error -> events.add(error.getClass()))
              .andFinally(letGo::countDown);
        });

    assertThat(events).containsExactly(2, RejectedExecutionException.class);
    Lane.Stats after = lane.stats();
    assertThat(after).isEqualTo(new Lane.Stats(1, 0, 0, 3, after.totalWait(), Duration.ZERO));
    assertThat(after.totalWait()).isGreaterThan(Duration.ofMillis(2));
  }

  @Test
  void idleThreadsEndAndOthersTakeTheirPlace() throws InterruptedException {
    Lane lane = WorkerPool.builder().idleTimeout(Duration.ofMillis(1)).build().blocking();

    for (int round = 1; round <= 2; round++) {
      CompletableFuture.supplyAsync(Thread::currentThread, lane).join().join();
      assertThat(lane.stats().threads()).isZero();
      assertThat(lane.stats().jobsBegun()).isEqualTo(round);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 20, 30_000_000})
  void noJobIsLostWhileThreadsRestAndEnd(int idleMicros) {
    WorkerPool pool =
        WorkerPool.builder()
            .cpuThreads(3)
            .idleTimeout(Duration.ofNanos(idleMicros * 1000L))
            .build();
    AtomicInteger ran = new AtomicInteger();

    try (LoopGroup loops = LoopGroup.start(3)) {
      List<CompletableFuture<Void>> runs = new ArrayList<>();
      for (Loop loop : loops.loops()) {
        Random bursts = new Random(runs.size());
        int[] left = {2000};
        ThrowingSupplier<Promise<?>> burst =
            () -> {
              int size = Math.min(left[0], 1 + bursts.nextInt(1 << bursts.nextInt(6)));
              left[0] -= size;
              return Promise.all(
                  IntStream.range(0, size)
                      .mapToObj(i -> pool.cpu().submit(ran::incrementAndGet))
                      .toList());
            };
        runs.add(loop.call(() -> Promise.whileTrue(() -> left[0] > 0, burst)));
      }
      runs.forEach(CompletableFuture::join);
    }

    assertThat(ran).hasValue(6000);
  }

  @Test
  void finishedJobIsDeliveredThoughAllBehindItHang() {
    Lane lane = WorkerPool.builder().cpuThreads(1).build().cpu();
    Semaphore firstDelivered = new Semaphore(0);
    Thread loopThread = Thread.currentThread();

    Loop.run(
        loop -> {
          lane.run(() -> {}).thenRun(firstDelivered::release);
          lane.run(
                  () -> {
                    firstDelivered.acquire();
                    until(() -> loopThread.getState() != Thread.State.RUNNABLE);
                  })
              .thenRun(letGo::countDown);
          for (int i = 0; i < 50; i++) {
            lane.run(letGo::await).thenRun(() -> events.add("done"));
          }
        });

    assertThat(events).hasSize(50);
  }

  @Test
  void taskThatThrowsReachesTheThreadsHandlerAndTheLaneGoesOn() {
    Lane lane = WorkerPool.builder().cpuThreads(1).build().cpu();
    RuntimeException thrown = new IllegalStateException("X");

    lane.execute(
        () ->
            Thread.currentThread()
                .setUncaughtExceptionHandler((thread, error) -> events.add(error)));
    lane.execute(
        () -> {
          throw thrown;
        });
    CompletableFuture.runAsync(() -> events.add("next"), lane).join();

    assertThat(events).containsExactly(thrown, "next");
  }

  @Test
  void sizesComeFromTheBuilderThenTheEnvironmentThenTheDefaults() {
    int cores = Runtime.getRuntime().availableProcessors();

    assertThat(new WorkerPool.Builder(null).build().lanes())
        .map(Lane::maxThreads)
        .containsExactly(4, cores, 4, 1024);
    assertThat(new WorkerPool.Builder(" 9\r").cpuThreads(3).build().lanes())
        .map(Lane::maxThreads)
        .containsExactly(9, 3, 9, 1024);
    assertThat(new WorkerPool.Builder("").build().files().maxThreads()).isEqualTo(4);
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "1025", "many", "4.5"})
  void badSizeIsNamed(String size) {
    assertThatThrownBy(() -> new WorkerPool.Builder(size).build())
        .hasMessageStartingWith("UV_THREADPOOL_SIZE must be a whole number from 1 to 1024")
        .hasMessageContaining(size);
    assertThatThrownBy(() -> WorkerPool.builder().fileThreads(0))
        .hasMessageStartingWith("fileThreads");
  }

  @SuppressWarnings("ThreadPriorityCheck") // It waits for a state that has no event.
  private static void until(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      assertThat(Thread.currentThread().isInterrupted()).as("timed out").isFalse();
      Thread.yield();
    }
  }
}
