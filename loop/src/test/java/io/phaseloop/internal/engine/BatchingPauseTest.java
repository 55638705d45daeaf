package io.phaseloop.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.LongToIntFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class BatchingPauseTest {
  private final BatchingPause batchingPause = new BatchingPause();

  @Test
  void pausesGrowUnderAFloodAndEndWithIt() {
    assertThat(pausesInMicros(nanos -> (int) (nanos / 20))).containsExactly(2, 4, 8, 16, 32, 32);
    assertThat(pausesInMicros(nanos -> 0)).containsExactly(32, 2, 2, 2, 2, 2);
  }

  @Test
  void pausesStayShortForASlowerProducer() {
    assertThat(pausesInMicros(nanos -> (int) (nanos / 100))).containsOnly(2);
  }

  @Test
  void pausesFallBackWhenTheProducerWaitsForTheLoop() {
    assertThat(pausesInMicros(nanos -> 64)).containsExactly(2, 4, 2, 4, 2, 4);
  }

  @Test
  void pausesKeepToTheLimitOfASmallQueue() {
    BatchingPause small = new BatchingPause(500);
    assertThat(small.pauseNanos()).isEqualTo(500);
    small.gathered(1_000);
    assertThat(small.pauseNanos()).isEqualTo(500);
  }

  private long[] pausesInMicros(LongToIntFunction tasksWithin) {
    return LongStream.generate(
            () -> {
              long nanos = batchingPause.pauseNanos();
              batchingPause.gathered(tasksWithin.applyAsInt(nanos));
              return nanos / 1000;
            })
        .limit(6)
        .toArray();
  }
}
