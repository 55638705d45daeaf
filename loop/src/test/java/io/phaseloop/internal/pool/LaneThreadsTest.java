package io.phaseloop.internal.pool;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.internal.engine.SpinCredit;
import io.phaseloop.testing.LogCapture;
import java.lang.ref.WeakReference;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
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

  @Test
  void aBurstWakesOneThreadWhileJobsAreBrief() {
    LaneThreads lane = LaneThreads.standingIn("brief", 16, HOURS.toNanos(1));
    lane.noteJobTime(MILLISECONDS.toNanos(1));
    lane.noteJobTime(1_000);

    assertThat(threadsRightAfterABurst(lane)).isOne();
  }

  @Test
  void aBurstWakesAThreadForEachJobOnceOneHasBlocked() throws InterruptedException {
    LaneThreads lane = LaneThreads.standingIn("blocking", 16, HOURS.toNanos(1));
    BlockingQueue<Thread> ran = new LinkedBlockingQueue<>();
    lane.submit(
        job(
            () -> {
              SpinCredit.pause(MILLISECONDS.toNanos(1));
              ran.add(Thread.currentThread());
            }));
    Thread first = ran.take();
    while (LockSupport.getBlocker(first) != lane) {
      Thread.onSpinWait();
    }

    // The first thread may have taken a job and still count as searching.
    assertThat(threadsRightAfterABurst(lane)).isBetween(7, 9);
  }

  /** Submits 8 jobs that block. Under the lane's lock, no thread can wake or start another. */
  private static int threadsRightAfterABurst(LaneThreads lane) {
    Semaphore held = new Semaphore(0);
    try {
      synchronized (lane) {
        for (int i = 0; i < 8; i++) {
          lane.submit(job(held::acquireUninterruptibly));
        }
        return lane.counts().threads();
      }
    } finally {
      held.release(8);
      lane.close();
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
