package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.SpinCredit;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.Disposable;

/** What the loops that {@code install()} starts do beyond the loops that a user passes in. */
@ParameterizedClass
@EnumSource(Library.class)
final class OwnLoopsTest {
  private static final int LOOPS = Runtime.getRuntime().availableProcessors();

  @AutoClose private final Fixture fixture = new Fixture();
  private final Tasks.Pool parallel;
  private final Tasks.Pool single;

  OwnLoopsTest(Library library) {
    fixture.keep(library.install());
    parallel = library.parallel();
    single = library.single();
  }

  @Test
  void aTaskDoesNotWaitBehindALongOneWhileALoopIsFree() {
    assumeTrue(LOOPS > 1);
    for (int i = 1; i < LOOPS; i++) {
      fixture.occupy(i % 2 == 0 ? parallel.worker() : parallel);
    }

    for (int i = 0; i < 1000; i++) {
      Waits.threadOf(parallel::now);
    }
  }

  @Test
  void tasksThatCameWhileAllLoopsWereBusyRunOnceOneIsFree() {
    List<Disposable> held = new ArrayList<>();
    for (int i = 0; i < LOOPS; i++) {
      held.add(fixture.occupy(parallel));
    }
    CountDownLatch ran = new CountDownLatch(10 * LOOPS);
    for (int i = 0; i < 10 * LOOPS; i++) {
      parallel.now(ran::countDown);
    }

    held.get(0).dispose();

    Waits.until(ran);
  }

  @Test
  void anOverdueTimerMovesToAFreeLoopButAWorkersStays() {
    assumeTrue(LOOPS > 1);
    Tasks worker = parallel.worker();
    Disposable busy = fixture.occupy(worker);
    CountDownLatch own = new CountDownLatch(1);
    worker.after(own::countDown, 1, MILLISECONDS);

    for (int i = 0; i < 2 * LOOPS; i++) {
      Waits.threadOf(task -> parallel.after(task, 2, MILLISECONDS));
    }

    assertThat(own.getCount()).isOne();
    busy.dispose();
    Waits.until(own);
  }

  @Test
  void inABurstOfTimersTheOverdueOnesMoveWithoutTheWatchdog() {
    assumeTrue(LOOPS > 1);
    leaveNewLoopsUnwatched();
    fixture.occupy(parallel.worker());
    CountDownLatch first = new CountDownLatch(LOOPS);
    for (int i = 0; i < LOOPS; i++) {
      parallel.after(first::countDown, 1, MILLISECONDS);
    }

    Waits.until(
        "time until the held loop's timer has fired",
        () -> {
          parallel.after(Waits.NOTHING, 1, MILLISECONDS);
          return first.getCount() == 0;
        });
  }

  @Test
  void aBurstOfTimersMovesNoneAheadOfAWorkersTask() {
    assumeTrue(LOOPS > 1);
    leaveNewLoopsUnwatched();
    Tasks worker = parallel.worker();
    Disposable busy = fixture.occupy(worker);
    worker.now(Waits.NOTHING);
    int each = 300;
    AtomicInteger fired = new AtomicInteger();
    for (int round = 1; round <= 3; round++) {
      for (int i = 0; i < each * LOOPS; i++) {
        parallel.after(fired::incrementAndGet, 1, MILLISECONDS);
      }
      int onFreeLoops = round * each * (LOOPS - 1);
      Waits.until("time until the free loops' have fired", () -> fired.get() >= onFreeLoops);
    }

    assertThat(fired).hasValue(3 * each * (LOOPS - 1));
    busy.dispose();
    Waits.until("time until all have fired", () -> fired.get() == 3 * each * LOOPS);
  }

  @Test
  void aSteadyFlowOfTasksHoldsNoTimerBack() {
    CountDownLatch fired = new CountDownLatch(LOOPS);
    Runnable flow =
        new Runnable() {
          @Override
          public void run() {
            if (fired.getCount() > 0) {
              parallel.now(this);
              SpinCredit.pause(10_000);
            }
          }
        };
    for (int i = 0; i < 1000 * LOOPS; i++) {
      parallel.now(flow);
    }

    for (int i = 0; i < LOOPS; i++) {
      fixture.keep(parallel.worker()).after(fired::countDown, 1, MILLISECONDS);
    }

    Waits.until(fired);
  }

  private void leaveNewLoopsUnwatched() {
    for (String setting : List.of("phaseloop.stall-threshold", "phaseloop.stall-limit")) {
      String before = System.setProperty(setting, "off");
      fixture.keep(
          () -> {
            if (before == null) {
              System.clearProperty(setting);
            } else {
              System.setProperty(setting, before);
            }
          });
    }
  }

  @Test
  void aTaskMayWaitForATimeoutThatItSetOnItsOwnLoop() {
    assumeTrue(LOOPS > 1);
    CountDownLatch fired = new CountDownLatch(LOOPS);

    Waits.on(
        parallel::now,
        () -> {
          for (int i = 0; i < LOOPS; i++) {
            parallel.after(fired::countDown, 1, MILLISECONDS);
          }
          Waits.until(fired);
          return true;
        });
  }

  @Test
  void aTaskMayWaitForTheWorkerMadeJustBeforeOrAfterIt() {
    assumeTrue(LOOPS > 1);
    for (int round = 0; round < 300; round++) {
      parallel.now(Waits.NOTHING); // It leaves a loop awake.
      Tasks before = round % 2 == 0 ? parallel.worker() : null;

      Waits.on(
          parallel::now,
          () -> {
            Tasks worker = before != null ? before : parallel.worker();
            Waits.threadOf(worker::now);
            worker.dispose();
            return true;
          });
    }
  }

  @Test
  void aTaskThatLeavesABusyLoopBlocksNoWorkerOfAnother() {
    assumeTrue(LOOPS > 1);
    fixture.occupy(parallel.worker());
    List<Tasks> others = Stream.generate(parallel::worker).limit(LOOPS - 1).toList();

    Waits.on(
        parallel::now, () -> others.stream().map(worker -> Waits.threadOf(worker::now)).toList());
  }

  @Test
  void periodicTasksThatAreCancelledBeforeTheirFirstRunAreFreedWhileTheLoopIsHeld() {
    fixture.occupy(single);
    List<Reference<?>> late = new ArrayList<>();
    long startNanos = System.nanoTime();
    // The first tasks, until the loop is found stuck, stay in its queue.
    for (int i = 0; i < 2000 || System.nanoTime() - startNanos < MILLISECONDS.toNanos(5); i++) {
      single.every(Waits.NOTHING, 0, 1, MILLISECONDS).dispose();
    }
    for (int i = 0; i < 1000; i++) {
      Tasks worker = single.worker();
      worker.every(i / 100 == 6 ? Payload.watchedBy(late) : Waits.NOTHING, 0, 1, MILLISECONDS);
      worker.dispose();
    }

    Waits.untilCollected(late);
  }

  @Test
  void anInterruptNeverReachesTheNextTask() {
    AtomicInteger stray = new AtomicInteger();
    for (int round = 0; round < 3000; round++) {
      AtomicBoolean began = new AtomicBoolean();
      Disposable task = single.now(() -> began.set(true));
      CompletableFuture<Void> cancelled = new CompletableFuture<>();
      single.now(
          () -> {
            cancelled.join();
            stray.addAndGet(Thread.currentThread().isInterrupted() ? 1 : 0);
          });
      if (round % 2 == 0) {
        Waits.until("time until it begins", began::get);
      }
      task.dispose();
      cancelled.complete(null);
    }
    Waits.threadOf(single::now);

    assertThat(stray).hasValue(0);
  }

  @Test
  void aLoopWithAChannelIsNotInterrupted() {
    Loop loop = Waits.on(single::now, Loop::current);
    Server server = Waits.on(single::now, () -> Net.createServer(socket -> socket.pipeTo(socket)));
    Waits.valueOf(loop.call(() -> server.listen(0, "127.0.0.1")));
    fixture.keep(() -> Waits.valueOf(loop.call(server::close)));
    CountDownLatch started = new CountDownLatch(1);
    CompletableFuture<Void> cancelled = new CompletableFuture<>();
    CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
    Disposable task =
        single.now(
            () -> {
              started.countDown();
              cancelled.join();
              interrupted.complete(Thread.currentThread().isInterrupted());
            });
    Waits.until(started);

    task.dispose();
    cancelled.complete(null);

    assertThat(Waits.valueOf(interrupted)).isFalse();
  }
}
