package io.phaseloop.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Phase;
import io.phaseloop.Transport;
import io.phaseloop.WorkerPool;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loopback;
import io.phaseloop.testing.Loops;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LoopStatsTest {
  private static final Duration MOMENT = Duration.ofMillis(2);

  @Test
  void anotherThreadReadsTheQueuesOfABlockedLoop() {
    CompletableFuture<Void> working = new CompletableFuture<>();
    CompletableFuture<Void> blocked = new CompletableFuture<>();
    CompletableFuture<Void> release = new CompletableFuture<>();
    try (Loop loop = Loop.builder().pool(WorkerPool.builder().build()).start("blocked")) {
      Loopback.addIdleChannel(loop);
      loop.execute(
          () -> {
            repeat(2, () -> loop.nextTick(() -> {}));
            repeat(3, () -> loop.queueMicrotask(() -> {}));
            repeat(4, () -> loop.setImmediate(() -> {}));
            repeat(5, () -> loop.setTimeout(() -> {}, Duration.ofHours(1)));
            repeat(6, () -> loop.onPrepare(() -> {}));
            repeat(7, () -> loop.execute(() -> {}));
            repeat(8, () -> Loops.engine(loop).callbacks().addPending(() -> {}));
            loop.pool().cpu().submit(() -> working.complete(null) && release.get() == null);
            blocked.complete(null);
            release.join();
          });
      blocked.join();
      working.join();
      repeat(2, () -> loop.execute(() -> {}));
      LoopStats stats = LoopStats.of(loop);
      release.complete(null);

      assertThat(
              List.of(
                  stats.channels(),
                  stats.ticks(),
                  stats.microtasks(),
                  stats.immediates(),
                  stats.timers(),
                  stats.handles(),
                  stats.pendingCallbacks(),
                  stats.tasks(),
                  stats.jobs()))
          .containsExactly(1, 2, 3, 4, 5, 6, 8, 9, 1);
      assertThat(stats.lanes().keySet()).containsExactly("files", "cpu", "lookups", "blocking");
      assertThat(stats.lanes().get("cpu").busyThreads()).isEqualTo(1);
    }
  }

  @EachTransport
  void utilizationIsOneWhileBlockedAndZeroWhileAsleep(Transport transport) {
    try (Loop loop = Loopback.start(transport)) {
      Loopback.addIdleChannel(loop);
      CompletableFuture<Void> release = Loops.hold(loop);
      LoopStats before = LoopStats.of(loop);
      work();
      LoopStats blocked = LoopStats.of(loop);
      release.complete(null);
      assertThat(blocked.utilizationSince(before)).isEqualTo(1);
      assertThat(blocked.activeTime().minus(before.activeTime())).isGreaterThanOrEqualTo(MOMENT);

      LoopStats asleep;
      do {
        before = LoopStats.of(loop);
        work();
        asleep = LoopStats.of(loop);
      } while (asleep.utilizationSince(before) > 0);
      Loops.turn(loop);
      assertThat(LoopStats.of(loop).idleTime().minus(before.idleTime()))
          .isGreaterThanOrEqualTo(MOMENT);
      assertThat(asleep.utilization()).isStrictlyBetween(0.0, 1.0);
    }
  }

  @Test
  void timeStopsWhenTheLoopEnds() {
    Loop loop = Loop.start("ended");
    loop.close();
    LoopStats ended = LoopStats.of(loop);
    work();
    assertThat(LoopStats.of(loop).activeTime()).isEqualTo(ended.activeTime());
  }

  @Test
  void callbacksAndTimeGoToTheirPhaseAndSleepToNone() {
    List<PhaseMeter> meters = new ArrayList<>();
    List<Loop> loops = new ArrayList<>();
    Loop.run(
        loop -> {
          loops.add(loop);
          meters.add(PhaseMeter.start(loop));
          meters.add(PhaseMeter.start(loop));
          repeat(3, () -> loop.execute(() -> {}));
          repeat(2, () -> loop.setImmediate(() -> loop.nextTick(LoopStatsTest::work)));
          loop.setImmediate(
              () -> {
                meters.get(1).close();
                loop.setTimeout(LoopStatsTest::work, Duration.ofMillis(30));
              });
        });
    PhaseMeter meter = meters.get(0);
    assertThat(List.of(Phase.POLL, Phase.CHECK, Phase.TIMERS, Phase.CLOSE))
        .map(meter::callbacks)
        .containsExactly(3L, 3L, 1L, 0L);
    assertThat(meter.iterations()).isPositive();
    assertThat(meter.time(Phase.CHECK)).isGreaterThanOrEqualTo(MOMENT.multipliedBy(2));
    assertThat(meter.time(Phase.TIMERS)).isGreaterThanOrEqualTo(MOMENT);
    assertThat(meter.time(Phase.CLOSE)).isZero();
    assertThat(meter.time(Phase.POLL)).isLessThan(LoopStats.of(loops.get(0)).activeTime());
    assertThat(meters.get(1).callbacks(Phase.TIMERS)).isZero();
  }

  private static void repeat(int times, Runnable action) {
    for (int i = 0; i < times; i++) {
      action.run();
    }
  }

  /** Takes at least a moment of real time, which is what is being measured. */
  private static void work() {
    for (long start = System.nanoTime(); System.nanoTime() - start < MOMENT.toNanos(); ) {
      Thread.onSpinWait();
    }
  }
}
