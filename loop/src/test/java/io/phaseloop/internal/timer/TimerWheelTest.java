package io.phaseloop.internal.timer;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.internal.util.Nanos;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Random operations on the wheel and on a sorted set must agree. */
class TimerWheelTest {
  private static final class Node extends TimerNode {
    @Override
    public void run() {}
  }

  private final TimerWheel wheel = new TimerWheel();
  private final TreeSet<TimerNode> model =
      new TreeSet<>(
          Comparator.<TimerNode>comparingLong(timer -> timer.deadlineNanos)
              .thenComparingLong(timer -> timer.sequence));
  private long sequence;

  /** Clocks that start just before a digit of the tick carries, or the long overflows. */
  static Stream<Arguments> clocks() {
    return Stream.of(
            0L,
            (1L << 20) - 1,
            (1L << 26) - 1,
            (1L << 38) - 5,
            (1L << 56) - 1_000_000,
            (1L << 62) - 1,
            Long.MAX_VALUE - (1L << 40))
        .flatMap(start -> IntStream.of(16, 24, 34, 48).mapToObj(bits -> Arguments.of(start, bits)));
  }

  @ParameterizedTest(name = "from {0} ns, steps of up to {1} bits")
  @MethodSource("clocks")
  void agreesWithASortedSet(long startNanos, int stepBits) {
    Random random = new Random(startNanos + stepBits);
    List<TimerNode> known = new ArrayList<>();
    long nowNanos = startNanos;
    for (int step = 0; step < 10_000; step++) {
      int choice = random.nextInt(10);
      if (choice < 4 || known.isEmpty()) {
        known.add(
            add(Nanos.after(nowNanos, upToBits(random, random.nextBoolean() ? stepBits + 6 : 63))));
      } else if (choice == 4) {
        known.add(add(known.get(random.nextInt(known.size())).deadlineNanos));
      } else if (choice < 8) {
        remove(known.remove(random.nextInt(known.size())));
      } else {
        nowNanos = Nanos.after(nowNanos, upToBits(random, stepBits));
        fireDue(nowNanos);
        assertThat(wheel.earliestDeadlineNanos() > nowNanos || nowNanos == Nanos.NEVER)
            .as("the loop can sleep")
            .isTrue();
      }
      assertThat(wheel.size()).isEqualTo(model.size());
      assertThat(wheel.earliestDeadlineNanos())
          .isLessThanOrEqualTo(model.isEmpty() ? Nanos.NEVER : model.first().deadlineNanos);
    }
    assertThat(new HashSet<>(wheel.snapshot())).isEqualTo(new HashSet<>(model));
    fireDue(Nanos.NEVER);
    assertThat(wheel.size()).isZero();
    assertThat(wheel.earliestDeadlineNanos()).isEqualTo(Nanos.NEVER);
  }

  @Test
  void withNoCancelTheLoopWakesOnceForEachDeadline() {
    Random random = new Random(1);
    for (int i = 0; i < 5_000; i++) {
      add(upToBits(random, 62));
    }
    while (!model.isEmpty()) {
      assertThat(wheel.earliestDeadlineNanos()).isEqualTo(model.first().deadlineNanos);
      fireDue(model.first().deadlineNanos);
    }
  }

  @Test
  void timersThatAreMovedWithinOneTickFireOnceInTheirNewOrder() {
    Random random = new Random(2);
    List<TimerNode> known = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      known.add(add(i));
    }
    for (long nowNanos = 0; nowNanos < 5_000; nowNanos++) {
      TimerNode moved = known.get(random.nextInt(known.size()));
      remove(moved);
      add(moved, nowNanos + (random.nextInt(10) == 0 ? random.nextInt(40) : 40));
      fireDue(nowNanos);
      assertThat(wheel.snapshot()).hasSameSizeAs(model).allMatch(model::contains);
    }
  }

  private static long upToBits(Random random, int bits) {
    return random.nextLong() >>> (63 - random.nextInt(bits));
  }

  private TimerNode add(long deadlineNanos) {
    return add(new Node(), deadlineNanos);
  }

  private TimerNode add(TimerNode timer, long deadlineNanos) {
    timer.deadlineNanos = deadlineNanos;
    timer.sequence = sequence++;
    wheel.add(timer);
    model.add(timer);
    return timer;
  }

  private void remove(TimerNode timer) {
    if (model.remove(timer)) {
      wheel.remove(timer);
    }
  }

  private void fireDue(long nowNanos) {
    while (!model.isEmpty() && model.first().deadlineNanos <= nowNanos) {
      assertThat(wheel.firstDue(nowNanos)).isSameAs(model.first());
      remove(model.first());
    }
    assertThat(wheel.firstDue(nowNanos)).isNull();
  }
}
