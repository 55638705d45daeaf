package io.phaseloop.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Plays a loop whose work comes at given gaps, and looks only at what the spinning costs. */
class SpinCreditTest {
  private static final int WAITS = 100_000;

  private final SpinCredit credit = new SpinCredit();
  private long spunNanos;
  private int sleeps;

  /** A partner that has to wake a sleeper, and be woken in turn, makes the gap longer. */
  private void play(long gapIfSpinningNanos, long gapIfAsleepNanos) {
    spunNanos = 0;
    sleeps = 0;
    for (int i = 0; i < WAITS; i++) {
      long allowanceNanos = credit.allowanceNanos();
      boolean caught = allowanceNanos >= gapIfSpinningNanos;
      if (allowanceNanos > 0) {
        long nanos = Math.min(allowanceNanos, gapIfSpinningNanos);
        credit.spun(nanos, caught);
        spunNanos += nanos;
      }
      if (!caught) {
        sleeps++;
        credit.wasWoken(gapIfAsleepNanos);
      }
    }
  }

  @Test
  void slowWorkIsNeverSpunFor() {
    play(10_000_000, 10_000_000);
    assertThat(spunNanos).isZero();
  }

  @Test
  void quickWorkHardlyEverFindsTheLoopAsleep() {
    play(1_000, 1_000);
    assertThat(sleeps).isLessThan(WAITS / 100);
  }

  @Test
  void loopsThatWakeEachOtherFindOutThatSpinningPays() {
    play(1_000, 50_000);
    assertThat(sleeps).isLessThan(WAITS / 100);
  }

  @Test
  void workJustTooSlowToPayCostsUnderAHundredthOfTheTime() {
    play(100_000, 100_000);
    assertThat(spunNanos).isLessThan(WAITS * 100_000L / 100);
  }

  @Test
  void creditOfABusyTimeIsSoonSpent() {
    play(1_000, 1_000);
    play(10_000_000, 10_000_000);
    assertThat(spunNanos).isLessThan(5_000_000);
    assertThat(credit.allowanceNanos()).isZero();
  }

  @Test
  void noCoreIsSpareWhileMoreLoopsAreAwakeThanThereAreCores() {
    int loops = Runtime.getRuntime().availableProcessors() + 1;
    IntStream.range(0, loops).forEach(loop -> SpinCredit.loopWoke());
    boolean spare = SpinCredit.hasSpareCore();
    IntStream.range(0, loops).forEach(loop -> SpinCredit.loopSleeps());
    assertThat(spare).isFalse();
  }
}
