package io.phaseloop.tck.schedulers;

import static io.phaseloop.tck.schedulers.Waits.NOTHING;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.Disposable;
import reactor.core.Disposables;

/** Disposal against scheduling: whichever wins, no timer is left and no task is lost. */
@ParameterizedClass
@EnumSource(Library.class)
final class RaceTest {
  private static final int ROUNDS = 300;

  @AutoClose private final Fixture fixture = new Fixture();
  private final LoopGroup loops = fixture.group(2);
  private final Loop outsider = fixture.loop();
  private final Library library;
  private final BlockingQueue<Throwable> errors;

  RaceTest(Library library) {
    this.library = library;
    errors = fixture.errors(library);
  }

  @Test
  void disposingAWorkerAgainstSettingItsTimers() {
    Tasks.Pool pool = library.from(loops);
    for (int round = 0; round < ROUNDS; round++) {
      raceDisposalAgainstTimers(pool.worker(), round);
    }
    assertNoTimers();
    assertThat(errors).isEmpty();
  }

  @Test
  void shuttingDownAgainstSettingTimers() {
    for (int round = 0; round < ROUNDS; round++) {
      raceDisposalAgainstTimers(library.from(loops), round);
    }
    assertNoTimers();
  }

  @Test
  void disposingAPeriodicTaskAgainstItsNextRun() {
    Tasks.Pool pool = library.from(loops);
    AtomicInteger runs = new AtomicInteger();
    for (int round = 0; round < ROUNDS; round++) {
      Tasks worker = pool.worker();
      Disposable periodic = worker.every(runs::incrementAndGet, 0, round % 3, MICROSECONDS);
      Waits.threadOf(worker::now);
      periodic.dispose();
      int atDisposal = runs.get();
      // The run that had begun may finish.
      assertThat(Waits.on(worker::now, runs::get)).isBetween(atDisposal, atDisposal + 1);
    }
    assertNoTimers();
  }

  @Test
  void twoLoopsRacingToGiveAWorkerItsFirstTaskAgreeOnItsHome() {
    Tasks.Pool pool = library.from(loops);
    for (int round = 0; round < ROUNDS; round++) {
      Tasks worker = pool.worker();
      Supplier<CompletableFuture<Thread>> submit =
          () ->
              CompletableFuture.supplyAsync(
                  Thread::currentThread, task -> worker.after(task, 1, MICROSECONDS));
      List<CompletableFuture<Thread>> homes =
          Waits.on(loops.loops().get(0), () -> race(loops.loops().get(1), submit, submit));
      assertThat(Waits.valueOf(homes.get(0))).isSameAs(Waits.valueOf(homes.get(1)));
    }
  }

  @Test
  void closingTheLoopAgainstSchedulingEitherRunsOrRefusesEachTask() {
    for (int round = 0; round < 30; round++) {
      Loop loop = fixture.loop();
      Tasks worker = library.from(loop).worker();
      AtomicInteger ran = new AtomicInteger();
      AtomicInteger thrown = new AtomicInteger();
      Runnable submit =
          () -> {
            for (int i = 0; i < 50; i++) {
              try {
                worker.now(ran::incrementAndGet);
              } catch (RejectedExecutionException e) {
                thrown.incrementAndGet();
              }
            }
          };
      runTogether(outsider, loop::close, submit);
      loop.close();
      assertThat(ran.get() + thrown.get() + errors.size()).isEqualTo(50);
      errors.clear();
    }
  }

  /** Starts two functions together, on the executor and on this thread, and returns the results. */
  static <T> List<T> race(Executor executor, Supplier<T> there, Supplier<T> here) {
    AtomicInteger absent = new AtomicInteger(2);
    CompletableFuture<T> theirs =
        CompletableFuture.supplyAsync(() -> whenBothAreThere(absent, there), executor);
    T mine = whenBothAreThere(absent, here);
    return List.of(Waits.valueOf(theirs), mine);
  }

  private static void runTogether(Executor executor, Runnable there, Runnable here) {
    race(executor, returning(there), returning(here));
  }

  private static Supplier<Runnable> returning(Runnable action) {
    return () -> {
      action.run();
      return action;
    };
  }

  private static <T> T whenBothAreThere(AtomicInteger absent, Supplier<T> function) {
    absent.decrementAndGet();
    Waits.until("time until the rival starts", () -> absent.get() == 0);
    return function.get();
  }

  /** Each side takes turns at being on one of the scheduler's loops. */
  private void raceDisposalAgainstTimers(Tasks tasks, int round) {
    List<Disposable> timers = new ArrayList<>();
    Runnable set =
        () -> {
          for (int i = 0; i < 3; i++) {
            timers.add(unlessRejected(() -> tasks.after(NOTHING, 1, HOURS)));
            timers.add(unlessRejected(() -> tasks.every(NOTHING, 0, 1, HOURS)));
          }
        };
    Runnable dispose = tasks::dispose;
    switch (round % 3) {
      case 0 -> runTogether(loops.next(), set, dispose);
      case 1 -> runTogether(loops.next(), dispose, set);
      default -> runTogether(outsider, set, dispose);
    }
    assertThat(timers).allMatch(Disposable::isDisposed);
  }

  private static Disposable unlessRejected(Supplier<Disposable> submission) {
    try {
      return submission.get();
    } catch (RejectedExecutionException e) {
      return Disposables.disposed();
    }
  }

  private void assertNoTimers() {
    assertThat(loops.loops()).extracting(Waits::timersOf).containsOnly(0);
  }
}
