package io.phaseloop.internal.util;

import static io.phaseloop.testing.Loops.survivors;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RingTest {
  @Test
  void agreesWithADequeWhileItWrapsGrowsAndShrinks() {
    Random random = new Random(1);
    Ring<Integer> ring = new Ring<>();
    Deque<Integer> model = new ArrayDeque<>();
    for (int round = 0; round < 3_000; round++) {
      int burst = round % 1_000 == 500 ? 300_000 : 40;
      for (int i = burst / 2 + random.nextInt(burst / 2); i > 0; i--) {
        ring.add(i);
        model.add(i);
      }
      assertThat(ring.size()).isEqualTo(model.size());
      assertThat(ring.peek()).isEqualTo(model.peek());
      int taken = random.nextInt(8) == 0 ? model.size() + 1 : random.nextInt(40);
      assertThat(Stream.generate(ring::poll).limit(taken).toList())
          .isEqualTo(Stream.generate(model::poll).limit(taken).toList());
      if (random.nextInt(200) == 0) {
        ring.clear();
        model.clear();
      }
      assertThat(ring.isEmpty()).isEqualTo(model.isEmpty());
    }
  }

  @Test
  void keepsItsItemsWhileItsSmallArrayIsRenewed() {
    Ring<Integer> ring = new Ring<>();
    List.of(0, 1, 2).forEach(ring::add);
    for (int next = 0; next < 40_000; next++) {
      assertThat(ring.poll()).isEqualTo(next);
      ring.add(next + 3);
    }
  }

  @Test
  void keepsNothingThatItHasHandedOut() {
    Ring<Object> ring = new Ring<>();
    ring.add(new Object());
    ring.add("stays");
    assertThat(survivors(List.of(new WeakReference<>(ring.poll())))).isZero();
    assertThat(ring.poll()).isEqualTo("stays");
  }
}
