package io.phaseloop.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.phaseloop.Loop;
import io.phaseloop.testing.Loops;
import io.phaseloop.testing.VirtualClock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LoopDelayTest {
  private final VirtualClock clock = new VirtualClock();
  private final Loop loop = Loop.builder().clock(clock).start("delayed");
  private final LoopDelay delay = LoopDelay.start(loop);

  @AfterEach
  void close() {
    loop.close();
  }

  @Test
  void aStallWeighsAsMuchAsTheIdleTimeOfTheSameLength() {
    idle(1000);
    assertThat(delay.histogram().getTotalCount()).isEqualTo(1000);
    assertThat(delay.max()).isZero();

    CompletableFuture<Void> release = Loops.hold(loop);
    clock.advance(Duration.ofSeconds(10));
    Duration whileBlocked = delay.percentile(75);
    release.complete(null);
    Loops.turn(loop);

    assertThat(delay.histogram().getTotalCount()).isEqualTo(1999);
    assertThat(delay.percentile(50)).isZero();
    assertThat(delay.percentile(75).toMillis()).isBetween(4950L, 5050L);
    assertThat(whileBlocked).isEqualTo(delay.percentile(75));
    assertThat(delay.max().toMillis()).isBetween(9900L, 10_100L);
    assertThat(delay.mean().toMillis()).isBetween(2450L, 2550L);
  }

  @Test
  void resetForgetsAndCloseStops() {
    idle(5);
    delay.reset();
    idle(3);
    delay.close();
    idle(5);
    assertThat(delay.histogram().getTotalCount()).isEqualTo(3);
    assertThat(LoopStats.of(loop).timers()).isZero();
  }

  @Test
  void aLoopThatHasEndedIsNotLate() {
    loop.close();
    LoopDelay late = LoopDelay.start(loop);
    clock.advance(Duration.ofSeconds(10));
    assertThat(delay.max()).isZero();
    assertThat(late.max()).isZero();
  }

  @Test
  void aJumpOfYearsCountsAsAnHour() {
    clock.advance(Duration.ofDays(3650));
    Loops.turn(loop);
    assertThat(delay.max().toMinutes()).isEqualTo(60);
  }

  @Test
  void keepsNoLoopAlive() {
    LoopDelay[] inside = new LoopDelay[1];
    Loop.builder().clock(clock).run(program -> inside[0] = LoopDelay.start(program));
    assertThat(inside[0].histogram().getTotalCount()).isZero();
  }

  @Test
  void refusesNonsense() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> LoopDelay.start(loop, Duration.ZERO))
        .withMessageContaining("at least 1 ms");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> delay.percentile(Double.NaN))
        .withMessageContaining("0 to 100");
  }

  private void idle(int samples) {
    for (int i = 0; i < samples; i++) {
      clock.advance(Duration.ofMillis(10));
      Loops.turn(loop);
    }
  }
}
