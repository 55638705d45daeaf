package io.phaseloop.reactor;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.WorkerPool;
import io.phaseloop.internal.watch.StallLog;
import io.phaseloop.monitor.LoopStatus;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LoopMetricsTest {
  private static final String PENDING = "reactor.netty.eventloop.pending.tasks";

  private final MeterRegistry registry = new SimpleMeterRegistry();
  private final LoopMetrics metrics = new LoopMetrics();

  @AfterEach
  void unbind() {
    metrics.close();
  }

  @Test
  void blockedLoopReportsItsQueueUnderReactorNettysName() {
    try (Loop loop = Loop.start("metered")) {
      metrics.bindTo(registry);
      CompletableFuture<Void> release = blockWithThreeQueued(loop);
      try {
        assertThat(registry.get(PENDING).tag("name", "metered").gauge().value()).isEqualTo(3);
        assertThat(registry.get("phaseloop.loop.active").tag("name", "metered").functionCounter())
            .matches(counter -> counter.count() > 0);
      } finally {
        release.complete(null);
      }
    }
  }

  @Test
  void laterLoopsAndTheirPoolsComeAndGoEvenUnderOneName() {
    metrics.bindTo(registry);
    WorkerPool pool = WorkerPool.builder().name("own").cpuThreads(1).build();
    Loop first = Loop.builder().pool(pool).start("twin");
    Loop second = Loop.builder().pool(pool).start("twin");
    first.close();
    CompletableFuture<Void> release = blockWithThreeQueued(pool.cpu());
    try (second) {
      assertThat(registry.find(PENDING).tag("name", "twin").meters()).isEmpty();
      assertThat(registry.find(PENDING).tag("name", "twin#2").meters()).hasSize(1);
      assertThat(registry.get("phaseloop.lane.queued").tags("pool", "own", "lane", "cpu").gauge())
          .matches(gauge -> gauge.value() == 3);
    } finally {
      release.complete(null);
    }
    assertThat(registry.getMeters())
        .noneMatch(m -> m.getId().toString().matches(".*=(twin|own).*"));
  }

  @Test
  void aLaneHasMetersFromItsFirstJob() {
    WorkerPool pool = WorkerPool.builder().name("sparse").build();
    try (Loop loop = Loop.builder().pool(pool).start("sparse")) {
      CompletableFuture.runAsync(() -> {}, loop.pool().cpu()).join();
      metrics.bindTo(registry);
      assertThat(lanesOf("sparse")).containsExactly("cpu");
      CompletableFuture.runAsync(() -> {}, pool.blocking()).join();
      assertThat(lanesOf("sparse")).containsExactlyInAnyOrder("cpu", "blocking");
    }
  }

  @Test
  void routesBeyondFiftyShareOneTag() {
    StallMeters stalls = new StallMeters(registry);
    for (int i = 0; i < 500; i++) {
      stalls.record(
          new StallLog.Row(
              StallLog.Cause.WAITING, "m", "GET /" + i, "api", 1, 1, 1, Instant.EPOCH, List.of()));
    }
    assertThat(registry.get("phaseloop.stalls").timers()).hasSize(51);
    assertThat(registry.get("phaseloop.stalls").tag("route", "other").timer().count())
        .isEqualTo(450);
  }

  private List<String> lanesOf(String pool) {
    return registry.find("phaseloop.lane.threads").tag("pool", pool).gauges().stream()
        .map(gauge -> gauge.getId().getTag("lane"))
        .toList();
  }

  @Test
  void closingRemovesEveryMeterAndAddsNoMore() {
    metrics.bindTo(registry);
    assertThat(registry.getMeters()).isNotEmpty();
    metrics.close();
    Loop.run(loop -> assertThat(registry.getMeters()).isEmpty());
  }

  @Test
  void filterThatThrowsDoesNotStopALoop() {
    registry
        .config()
        .meterFilter(
            new MeterFilter() {
              @Override
              public Meter.Id map(Meter.Id id) {
                if ("refused".equals(id.getTag("name"))) {
                  throw new IllegalStateException("expected by the test");
                }
                return id;
              }
            });
    metrics.bindTo(registry);
    try (Loop loop = Loop.start("refused")) {
      assertThat(loop.call(() -> Promise.resolve(1)).join()).isEqualTo(1);
    }
  }

  @Test
  void aListenersErrorKeepsNoLoopFromBeingWatchedOrFromEnding() throws Exception {
    Consumer<Meter> listener =
        meter -> {
          if (Thread.currentThread().getName().equals("erring")) {
            throw new AssertionError("expected by the test");
          }
        };
    registry.config().onMeterAdded(listener).onMeterRemoved(listener);
    metrics.bindTo(registry);

    Loop lazy = Loop.builder().daemon(true).startOnFirstUse().start("erring");
    Loop eager = Loop.builder().daemon(true).start("erring");
    lazy.call(() -> Promise.resolve(1)).join();
    long watched = LoopStatus.all().stream().filter(each -> each.name().equals("erring")).count();

    for (Loop loop : List.of(lazy, eager)) {
      assertThat(loop.asNetty().shutdownGracefully(0, 0, SECONDS).await(20, SECONDS)).isTrue();
    }
    assertThat(watched).isEqualTo(2);
  }

  private static CompletableFuture<Void> blockWithThreeQueued(Executor executor) {
    CompletableFuture<Void> held = new CompletableFuture<>();
    CompletableFuture<Void> release = new CompletableFuture<>();
    executor.execute(
        () -> {
          held.complete(null);
          release.join();
        });
    held.join();
    for (int i = 0; i < 3; i++) {
      executor.execute(() -> {});
    }
    return release;
  }
}
