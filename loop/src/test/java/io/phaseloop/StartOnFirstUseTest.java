package io.phaseloop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.monitor.LoopStats;
import io.phaseloop.monitor.LoopStatus;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StartOnFirstUseTest {
  private static final String NAME = "on-first-use";

  private final LoopBuilder builder = Loop.builder().startOnFirstUse();

  @Test
  void aTaskOrATimerStartsItsOwnLoopAndNoOther() throws Exception {
    try (LoopGroup group = builder.startGroup(NAME, 3)) {
      assertThat(threads()).isEmpty();

      group.loops().get(0).asNetty().submit(() -> {}).get(30, SECONDS);
      assertThat(threads()).containsExactly(NAME + "-1");

      group.loops().get(2).asNetty().schedule(() -> {}, 1, MILLISECONDS).get(30, SECONDS);
      assertThat(threads()).containsExactlyInAnyOrder(NAME + "-1", NAME + "-3");
      assertThat(LoopStatus.all())
          .extracting(LoopStatus::name)
          .contains(NAME + "-1", NAME + "-3")
          .doesNotContain(NAME + "-2");
    }
  }

  @Test
  void theTimeBeforeTheFirstUseIsIdle() throws Exception {
    try (Loop loop = builder.start("waiting")) {
      LoopStats unused = LoopStats.of(loop);
      assertThat(unused.activeTime()).isZero();

      LoopStats used =
          CompletableFuture.supplyAsync(() -> LoopStats.of(loop), loop).get(30, SECONDS);
      assertThat(used.idleTime()).isGreaterThanOrEqualTo(unused.idleTime());
      assertThat(used.activeTime()).isPositive();
    }
  }

  @Test
  void aTimerThatGotNoThreadIsNotSetAndTheNextOneTriesAgain() {
    Loop loop = builder.start("no-thread");
    AtomicInteger tries = new AtomicInteger();
    Thread refused =
        new Thread(() -> {}) {
          @Override
          public synchronized void start() {
            tries.incrementAndGet();
            throw new OutOfMemoryError("unable to create native thread");
          }
        };
    loop.engine().doorbell().announceUnstarted(refused);

    for (int seconds : List.of(1, 2)) {
      assertThatThrownBy(() -> loop.asNetty().schedule(() -> {}, seconds, SECONDS))
          .isInstanceOf(OutOfMemoryError.class);
    }
    assertThat(tries).hasValue(2);
    assertThat(LoopStats.of(loop).timers()).isZero();
  }

  @Test
  void aLoopThatWasNeverUsedCloses() {
    Loop loop = builder.start("never-used");
    loop.close();
    assertThat(loop.asNetty().isTerminated()).isTrue();
  }

  @Test
  void everyTaskRunsWhenSeveralThreadsAreFirst() throws Exception {
    for (int round = 0; round < 100; round++) {
      try (Loop loop = builder.start("raced")) {
        List<CompletableFuture<Integer>> results =
            IntStream.range(0, 4)
                .parallel()
                .mapToObj(i -> CompletableFuture.supplyAsync(() -> i, loop))
                .toList();
        for (int i = 0; i < results.size(); i++) {
          assertThat(results.get(i).get(30, SECONDS)).isEqualTo(i);
        }
      }
    }
  }

  private static List<String> threads() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(name -> name.startsWith(NAME))
        .toList();
  }
}
