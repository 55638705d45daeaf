package io.phaseloop.internal.pool;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.testing.LogCapture;
import java.lang.ref.WeakReference;
import java.util.concurrent.Semaphore;
import java.util.function.IntSupplier;
import java.util.logging.LogRecord;
import org.junit.jupiter.api.Test;

class LaneThreadsTest {
  @Test
  void withdrawnJobsDoNotPileUpInAQueueThatStandsStill() {
    JobQueue queue = new JobQueue(10);
    Job stays = job(() -> {});
    queue.offer(stays);
    WeakReference<Job> first = offerAndWithdraw(queue);
    for (int i = 0; i < 200; i++) {
      offerAndWithdraw(queue);
    }

    System.gc();

    assertThat(first.get()).isNull();
    assertThat(queue.take()).isSameAs(stays);
    assertThat(queue.take()).isNull();
  }

  @Test
  void stallWithNoChildIsLoggedOnceAndKeepsTheLimit() {
    LaneThreads laneThreads = new LaneThreads("test", "stuck", 1, 10, HOURS.toNanos(1), false);
    Semaphore held = new Semaphore(0);
    laneThreads.submit(job(held::acquireUninterruptibly));
    laneThreads.submit(job(() -> {}));
    while (!laneThreads.areAllWaiting()) {
      Thread.onSpinWait();
    }

    DeadlockWatch watch = new DeadlockWatch(laneThreads);
    try (LogCapture log = new LogCapture()) {
      watch.inspect(0);
      watch.inspect(9_000_000_000L);
      assertThat(log.records()).isEmpty();
      watch.inspect(10_000_000_000L);
      watch.inspect(20_000_000_000L);
      assertThat(laneThreads.counts().threads()).isEqualTo(1);
      assertThat(log.records())
          .singleElement()
          .extracting(LogRecord::getMessage)
          .asString()
          .contains("\"stuck\" lane", "10 seconds");
    } finally {
      held.release();
    }
  }

  private static WeakReference<Job> offerAndWithdraw(JobQueue queue) {
    Job job = job(() -> {});
    assertThat(queue.offer(job) && queue.withdraw(job)).isTrue();
    return new WeakReference<>(job);
  }

  private static Job job(Runnable work) {
    return new Job() {
      @Override
      protected void work() {
        work.run();
      }

      @Override
      protected void handBack(IntSupplier backlog) {}

      @Override
      public void run() {}
    };
  }
}
