package io.phaseloop.internal.timer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TimerBucketTest {
  @Test
  void holesAreFilledSoThatChurnTakesNoMoreRoom() {
    Random random = new Random(1);
    TimerBucket bucket = new TimerBucket();
    List<TimerNode> model = new ArrayList<>();
    for (int round = 0; round < 300; round++) {
      while (model.size() < 20) {
        TimerNode timer =
            new TimerNode() {
              @Override
              public void run() {}
            };
        bucket.add(timer);
        model.add(timer);
        assertThat(timer.index).isLessThan(20);
      }
      for (int left = random.nextInt(21); left > 0; left--) {
        bucket.free(model.remove(random.nextInt(model.size())).index);
      }

      List<TimerNode> stored = new ArrayList<>();
      bucket.copyTo(stored);
      assertThat(stored).containsExactlyInAnyOrderElementsOf(model);
    }
  }
}
