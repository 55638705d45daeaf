package io.phaseloop.internal.engine;

import static io.phaseloop.internal.engine.SimulatedLoop.MS;
import static io.phaseloop.internal.engine.SimulatedLoop.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.internal.engine.SimulatedLoop.Shape;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The control law, on a seeded simulation. */
class ShedderTest {
  private static final long LIMIT = 100 * MS;

  @ParameterizedTest
  @EnumSource
  void overloadKeepsTheLoopBusyWithRequestsThatAreServedInTime(Shape shape) {
    SoftAssertions softly = new SoftAssertions();
    for (long handlerMillis : new long[] {2, 10, 50}) {
      for (double load : new double[] {1.2, 2, 5}) {
        SimulatedLoop loop = warm(shape, handlerMillis * MS, LIMIT);
        loop.offer(load, 20 * SECOND);
        loop.resetCounts();
        long startNanos = loop.nowNanos;
        loop.offer(load, 30 * SECOND);

        String row = handlerMillis + " ms at " + load;
        double capacity = (double) (loop.nowNanos - startNanos) / (double) loop.handlerNanos;
        softly
            .assertThat((double) loop.servedWithin(SECOND) / capacity)
            .as(row)
            .isGreaterThan(0.85);
        // Work that follows a reply waits for the loop twice.
        long bound = shape == Shape.WORK_AFTER_A_REPLY ? 4 * LIMIT : 3 * LIMIT;
        softly.assertThat(loop.p99Nanos()).as(row).isLessThan(bound);
      }
    }
    softly.assertAll();
  }

  @ParameterizedTest
  @EnumSource
  void randomArrivalsBelowCapacityAreNotShed(Shape shape) {
    for (long handlerMillis : new long[] {2, 10, 50}) {
      SimulatedLoop loop = warm(shape, handlerMillis * MS, 10 * handlerMillis * MS);
      loop.offer(0.7, 50_000 * loop.handlerNanos);

      assertThat(loop.servedWithin(Long.MAX_VALUE)).isGreaterThan(30_000);
      assertThat(loop.shed).isZero();
    }
  }

  /** Below capacity some request is late every second or so, which must not keep shedding on. */
  @ParameterizedTest
  @EnumSource
  void sheddingEndsAfterAPassingOverloadThoughSomeRequestsAreStillLate(Shape shape) {
    for (long handlerMillis : new long[] {1, 2, 10}) {
      long handlerNanos = handlerMillis * MS;
      SimulatedLoop loop = warm(shape, handlerNanos, 10 * handlerNanos);
      loop.sharesCore = true;
      loop.offer(1.5, 5 * SECOND);
      assertThat(loop.shed).isPositive();

      loop.offer(0.7, 1000 * handlerNanos);
      loop.resetCounts();
      loop.offer(0.7, 50_000 * handlerNanos);
      assertThat(loop.p99Nanos()).isGreaterThan(10 * handlerNanos);
      assertThat((double) loop.shed / (double) loop.servedWithin(Long.MAX_VALUE))
          .as(handlerMillis + " ms")
          .isLessThan(0.001);
    }
  }

  @Test
  void batchesWithIdleTimeBetweenThemAreNoOverload() {
    SimulatedLoop loop = warm(Shape.KEPT_ALIVE, 2 * MS, 20 * MS);
    for (int i = 0; i < 500; i++) {
      loop.batch(14, 40 * MS);
    }

    assertThat(loop.shed).isZero();
    assertThat(loop.p99Nanos()).isGreaterThan(20 * MS);
  }

  @ParameterizedTest
  @ValueSource(ints = {200, 500, 2000, 10_000})
  void onePauseShedsNothing(int millis) {
    SimulatedLoop loop = warm(Shape.KEPT_ALIVE, 5 * MS, LIMIT);
    loop.pause(millis * MS);
    loop.offer(0.7, 60 * SECOND);

    assertThat(loop.servedWithin(LIMIT)).isLessThan(loop.servedWithin(Long.MAX_VALUE));
    assertThat(loop.shed).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void aBurstShedsNothing(Shape shape) {
    SimulatedLoop loop = warm(shape, 5 * MS, LIMIT);
    loop.burst(400);
    loop.offer(0.5, 20 * SECOND);

    assertThat(loop.p99Nanos()).isGreaterThan(SECOND);
    assertThat(loop.shed).isZero();
  }

  @Test
  void aColdStartShedsNothing() {
    SimulatedLoop loop = new SimulatedLoop(Shape.KEPT_ALIVE, 15 * MS, LIMIT);
    loop.offer(1.5, 2 * SECOND);
    loop.handlerNanos = 5 * MS;
    loop.offer(0.5, 20 * SECOND);

    assertThat(loop.p99Nanos()).isGreaterThan(3 * LIMIT);
    assertThat(loop.shed).isZero();
  }

  @ParameterizedTest
  @ValueSource(doubles = {2, 5})
  void sheddingBeginsWithinSecondsAndEndsWithTheLoad(double load) {
    SimulatedLoop loop = warm(Shape.KEPT_ALIVE, 5 * MS, LIMIT);
    loop.offer(load, 5 * SECOND);
    assertThat(loop.shed).isPositive();

    loop.offer(0.5, SECOND);
    loop.resetCounts();
    loop.offer(0.5, 3 * SECOND);
    loop.burst(200);
    loop.offer(0.5, 10 * SECOND);
    assertThat(loop.shed).isZero();
  }

  @Test
  void sheddingEndsThoughOtherWorkMakesRequestsLookCostly() {
    SimulatedLoop loop = warm(Shape.KEPT_ALIVE, 50 * MS, LIMIT);
    loop.offer(2, 10 * SECOND);
    assertThat(loop.shed).isPositive();

    loop.handlerNanos = MS;
    for (int second = 0; second < 30; second++) {
      if (second == 4) {
        loop.resetCounts();
      }
      loop.burst(10);
      loop.relay(SECOND);
    }
    assertThat(loop.shed).isZero();
    assertThat(loop.servedWithin(LIMIT)).isEqualTo(260);
  }

  @Test
  void onlyLastingOverloadWithoutSheddingIsWarnedOf() {
    SimulatedLoop loop = warm(Shape.KEPT_ALIVE, 5 * MS, 0);
    loop.burst(1000);
    loop.offer(0.7, 60 * SECOND);
    assertThat(loop.warnings).isZero();
    loop.offer(1.5, 20 * SECOND);
    assertThat(loop.warnings).isPositive();

    SimulatedLoop shedding = warm(Shape.KEPT_ALIVE, 5 * MS, SECOND);
    shedding.offer(1.5, 60 * SECOND);
    assertThat(shedding.warnings).isZero();
  }

  private static SimulatedLoop warm(Shape shape, long handlerNanos, long limitNanos) {
    SimulatedLoop loop = new SimulatedLoop(shape, handlerNanos, limitNanos);
    loop.offer(0.3, 5 * SECOND);
    loop.resetCounts();
    return loop;
  }
}
