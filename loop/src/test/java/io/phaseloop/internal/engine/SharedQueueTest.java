package io.phaseloop.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.support.Engines;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** What a loop's siblings and spares learn from its shared queue. */
class SharedQueueTest implements SharedQueue.Helpers {
  private final AtomicInteger backlogs = new AtomicInteger();
  private final SharedQueue queue = new SharedQueue(this, backlogs);
  private final List<Integer> seen = new ArrayList<>();

  @Test
  void tasksThatWaitInARowAreABacklogUntilTheLoopIsIdle() {
    runLate(3);

    assertThat(seen).containsExactly(1, 1, 1, 0);
  }

  @Test
  void oneLateTaskIsNoBacklog() {
    runLate(1);

    assertThat(seen).containsExactly(0, 0);
  }

  @Test
  void onlyTheTasksThatWaitedBehindALongOneStayOpenToSpares() {
    queue.add(look(), System.nanoTime());
    assertThat(queue.isOldestStuck()).isFalse();
    queue.markStuck();
    queue.add(look(), System.nanoTime() + 1);

    assertThat(queue.isOldestStuck()).isTrue();
    queue.poll();
    assertThat(queue.isOldestStuck()).isFalse();
  }

  private LoopTask look() {
    return new LoopTask() {
      @Override
      public void run() {
        seen.add(backlogs.get());
      }
    };
  }

  /** Notes the count in each task, and once more when the loop has been idle. */
  private void runLate(int tasks) {
    Loop.run(
        loop -> {
          Engines.of(loop).scheduling().join(queue);
          for (int i = 0; i < tasks; i++) {
            queue.add(look(), System.nanoTime());
          }
          SpinCredit.pause(100_000);
          loop.setTimeout(() -> lookOnceIdle(loop), Duration.ofMillis(1));
        });
  }

  /** The second timer is set after the tasks, and the loop has nothing to do but wait for it. */
  private void lookOnceIdle(Loop loop) {
    loop.setTimeout(
        queue.isEmpty() ? () -> seen.add(backlogs.get()) : () -> lookOnceIdle(loop),
        Duration.ofMillis(1));
  }

  @Override
  public boolean areAvailable() {
    return false;
  }

  @Override
  public void recruit() {}
}
