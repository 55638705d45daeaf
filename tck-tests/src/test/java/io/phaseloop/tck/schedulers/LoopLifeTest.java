package io.phaseloop.tck.schedulers;

import static io.phaseloop.tck.schedulers.SharedContractTest.throwing;
import static io.phaseloop.tck.schedulers.Waits.NOTHING;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.phaseloop.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.Disposable;

/** How a scheduler's tasks bear on the life of its loop, and the other way round. */
@ParameterizedClass
@EnumSource(Library.class)
final class LoopLifeTest {
  /** Each sets a timer of an hour, and returns something whose disposal cancels it. */
  private static final List<Function<Tasks.Pool, Disposable>> FAR_TIMERS =
      List.of(
          pool -> pool.after(NOTHING, 1, HOURS),
          pool -> pool.every(NOTHING, 0, 1, HOURS),
          pool -> pool.worker().after(NOTHING, 1, HOURS),
          pool -> withTimers(pool.worker()),
          LoopLifeTest::withTimers);

  @AutoClose private final Fixture fixture = new Fixture();
  private final List<Object> events = new ArrayList<>();
  private final Library library;

  LoopLifeTest(Library library) {
    this.library = library;
  }

  @Test
  void tasksAndTimersKeepRunGoing() {
    Loop.run(
        loop -> {
          Tasks.Pool pool = library.from(loop);
          Tasks worker = pool.worker();
          Runnable last = () -> worker.now(() -> events.add(Thread.currentThread()));
          pool.now(() -> pool.after(() -> worker.after(last, 2, MILLISECONDS), 2, MILLISECONDS));
        });
    assertThat(events).containsExactly(Thread.currentThread());
  }

  @Test
  void aPeriodicTaskKeepsRunGoingUntilItIsDisposed() {
    for (long period : new long[] {0, 1}) {
      events.clear();
      Loop.run(
          loop -> {
            Tasks worker = library.from(loop).worker();
            Runnable tick =
                () -> {
                  events.add("tick");
                  if (events.size() == 3) {
                    worker.dispose();
                  }
                };
            worker.every(tick, 0, period, MILLISECONDS);
          });
      assertThat(events).hasSize(3);
    }
  }

  @Test
  void disposingOnTheLoopLetsRunEnd() {
    for (Function<Tasks.Pool, Disposable> far : FAR_TIMERS) {
      Loop.run(
          loop -> {
            Disposable timer = far.apply(library.from(loop));
            Runnable dispose =
                () -> {
                  events.add(timer.isDisposed());
                  timer.dispose();
                };
            loop.setTimeout(dispose, Duration.ofMillis(2)).unref();
          });
    }
    assertThat(events).hasSameSizeAs(FAR_TIMERS).containsOnly(false);
  }

  @Test
  void disposingOnAnotherThreadWakesRunToEnd() throws InterruptedException {
    for (Function<Tasks.Pool, Disposable> far : FAR_TIMERS) {
      CompletableFuture<Disposable> timer = new CompletableFuture<>();
      Thread main =
          new Thread(() -> Loop.run(loop -> timer.complete(far.apply(library.from(loop)))));
      main.setDaemon(true);
      main.start();
      Disposable set = Waits.valueOf(timer);
      Waits.until("time until it sleeps", () -> main.getState() == Thread.State.TIMED_WAITING);
      set.dispose();
      main.join(Waits.LIMIT.toMillis());
      assertThat(main.isAlive()).isFalse();
    }
  }

  @Test
  void aTimerSetByAnotherThreadKeepsRunGoing() {
    Loop.run(
        loop -> {
          Tasks.Pool pool = library.from(loop);
          CompletableFuture.runAsync(() -> pool.after(() -> events.add("fired"), 2, MILLISECONDS))
              .join();
        });
    assertThat(events).containsExactly("fired");
  }

  @Test
  void eachErrorReachesItsOwnHookOnce() {
    BlockingQueue<Throwable> hooked = fixture.errors(library);
    IllegalStateException fromTask = new IllegalStateException("task");
    IllegalStateException fromTimer = new IllegalStateException("timer");
    Loop.run(
        loop -> {
          loop.onUncaughtException(events::add);
          library.from(loop).now(throwing(fromTask));
          loop.setTimeout(throwing(fromTimer), Duration.ofMillis(1));
        });
    assertThat(hooked).containsExactly(fromTask);
    assertThat(events).containsExactly(fromTimer);
  }

  @Test
  void aTasksErrorNeitherEndsRunNorChangesTheCallersThread() {
    BlockingQueue<Throwable> hooked = fixture.errors(library);
    Thread.UncaughtExceptionHandler before = Thread.currentThread().getUncaughtExceptionHandler();
    Loop.run(
        loop -> {
          Tasks.Pool pool = library.from(loop);
          pool.now(throwing(new IllegalStateException("expected")));
          pool.now(() -> events.add("next"));
        });
    assertThat(hooked).hasSize(1);
    assertThat(events).containsExactly("next");
    assertThat(Thread.currentThread().getUncaughtExceptionHandler()).isSameAs(before);
  }

  @Test
  void ticksRunBetweenTasks() {
    Loop.run(
        loop -> {
          Tasks worker = library.from(loop).worker();
          worker.now(() -> loop.nextTick(() -> events.add("tick")));
          worker.now(() -> events.add("task"));
        });
    assertThat(events).containsExactly("tick", "task");
  }

  @Test
  void shuttingDownASchedulerLeavesTheLoopAndItsOtherSchedulers() {
    Loop loop = fixture.loop();
    Disposable others = library.from(loop).after(NOTHING, 1, HOURS);
    withTimers(library.from(loop)).dispose();
    assertThat(Waits.timersOf(loop)).isEqualTo(1);
    assertThat(others.isDisposed()).isFalse();
  }

  @Test
  void manySchedulersMayBeShutDownWhileTheLoopIsBusy() {
    Loop loop = fixture.loop();
    Disposable busy = fixture.occupy(library.from(loop));
    for (int i = 0; i < 20_000; i++) {
      library.from(loop).dispose();
    }
    busy.dispose();
    assertThat(Waits.timersOf(loop)).isZero();
  }

  @Test
  void aClosedLoopDisposesItsTimersAndNamesItselfInTheRefusal() {
    BlockingQueue<Throwable> hooked = fixture.errors(library);
    Loop loop = fixture.loop();
    Tasks.Pool pool = library.from(loop);
    Disposable timer = pool.after(NOTHING, 1, HOURS);
    loop.close();
    assertThat(timer.isDisposed()).isTrue();
    for (Tasks tasks : List.of(pool, pool.worker())) {
      for (long delay : new long[] {0, 1}) {
        Throwable thrown = catchThrowable(() -> tasks.after(NOTHING, delay, HOURS));
        assertThat(library == Library.REACTOR ? thrown : hooked.remove())
            .hasStackTraceContaining("RejectedExecutionException: Loop \"own\" is closed");
      }
    }
  }

  private static Tasks withTimers(Tasks tasks) {
    tasks.after(NOTHING, 1, HOURS);
    tasks.every(NOTHING, 1, 1, HOURS);
    tasks.after(NOTHING, 2, HOURS);
    return tasks;
  }
}
