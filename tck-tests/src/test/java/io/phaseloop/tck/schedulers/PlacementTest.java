package io.phaseloop.tck.schedulers;

import static io.phaseloop.tck.schedulers.InstallTest.threadsOf;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Which loop of a group gets a task. */
@ParameterizedClass
@EnumSource(Library.class)
final class PlacementTest {
  @AutoClose private final Fixture fixture = new Fixture();
  private final LoopGroup loops = fixture.group(4);
  private final Loop second = loops.loops().get(1);
  private final Library library;
  private final Tasks.Pool pool;

  PlacementTest(Library library) {
    this.library = library;
    fixture.keep(library.install(loops));
    pool = library.parallel();
  }

  @Test
  void timersAskedForOnALoopFireThere() {
    Flux<Thread> fired =
        Flux.range(0, 100).flatMap(i -> threadOfFirst(library.timer(Duration.ofMillis(5))));
    assertThat(subscribeOnSecond(fired)).hasSize(100).containsOnly(Waits.threadOf(second));
  }

  @Test
  void intervalsAskedForOnALoopTickThere() {
    Flux<Thread> ticked =
        Flux.range(0, 8).flatMap(i -> threadOfFirst(library.interval(Duration.ofMillis(1))));
    assertThat(subscribeOnSecond(ticked)).hasSize(8).containsOnly(Waits.threadOf(second));
  }

  @Test
  void railsStartedOnOneLoopUseThemAll() {
    assertThat(subscribeOnSecond(library.threadsOfRails(4, 1000)))
        .hasSize(1000)
        .hasSameElementsAs(threadsOf(loops));
  }

  @Test
  void immediateTasksAreSpreadWhoeverAsks() {
    assertSpread(second, pool::now);
    assertSpread(second, task -> pool.after(task, 0, MILLISECONDS));
    assertSpread(second, task -> pool.worker().now(task));
    assertSpread(Runnable::run, pool::now);
  }

  @Test
  void timersAskedForElsewhereAreSpread() {
    for (Executor caller : List.<Executor>of(Runnable::run, fixture.loop())) {
      assertSpread(caller, task -> pool.after(task, 1, MILLISECONDS));
      assertSpread(caller, task -> pool.worker().after(task, 1, MILLISECONDS));
    }
  }

  @Test
  void aWorkerSettlesAtItsFirstTask() {
    for (int i = 0; i < loops.size(); i++) {
      Tasks timedFirst = pool.worker();
      assertThat(place(second, task -> timedFirst.after(task, 1, MILLISECONDS), 1))
          .containsExactly(Waits.threadOf(second));
      assertThat(Waits.threadOf(timedFirst::now)).isSameAs(Waits.threadOf(second));
    }
    for (int i = 0; i < loops.size(); i++) {
      Tasks immediateFirst = pool.worker();
      Thread home = Waits.threadOf(immediateFirst::now);
      assertThat(place(second, task -> immediateFirst.after(task, 1, MILLISECONDS), 1))
          .containsExactly(home);
    }
  }

  @Test
  void aSchedulerOfOneLoopIsAlwaysThatLoop() {
    Loop own = loops.loops().get(3);
    Tasks.Pool one = library.from(own);
    assertThat(place(second, task -> one.after(task, 1, MILLISECONDS), 4))
        .containsOnly(Waits.threadOf(own));
    assertThat(place(second, task -> one.worker().now(task), 4)).containsOnly(Waits.threadOf(own));
  }

  @Test
  void thePlainInstallSpreadsTimersEvenFromItsOwnLoops() {
    fixture.keep(library.install());
    Tasks.Pool shared = library.parallel();
    int size = Runtime.getRuntime().availableProcessors();
    assertThat(place(shared::now, task -> shared.after(task, 1, MILLISECONDS), size))
        .containsExactlyInAnyOrderElementsOf(threadsOf(shared));
  }

  @Test
  void tasksThatHaveProvedLongLeaveTheSharedLoopsUntilTheyAreShortAgain() {
    Set<Thread> shared = threadsOf(loops);
    for (int i = 0; i < 3; i++) {
      assertThat(threadOfWork(pool, 2)).isIn(shared);
    }
    loops.loops().forEach(Waits::threadOf); // Each has learnt from its last task by now.

    Tasks worker = fixture.keep(pool.worker());
    Thread spare = threadOfWork(worker, 2);

    assertThat(List.of(spare, threadOfWork(pool, 2))).doesNotContainAnyElementsOf(shared);
    assertThat(Waits.threadOf(task -> worker.after(task, 1, MILLISECONDS))).isSameAs(spare);
    assertThat(Waits.threadOf(pool::now)).isIn(shared);
    Waits.until("time until it is back", () -> shared.contains(threadOfWork(pool, 0)));
  }

  @Test
  void twoLambdasOfOneClassAreToldApart() {
    Set<Thread> shared = threadsOf(loops);
    Executor slow = task -> pool.now(() -> new Work(MILLISECONDS.toNanos(2), task).run());
    Executor quick = task -> pool.now(() -> task.run());
    Waits.until("time until it has left", () -> !shared.contains(Waits.threadOf(slow)));

    assertThat(Waits.threadOf(quick)).isIn(shared);
  }

  @Test
  void aFunctionThatIsLongNowAndThenStaysAwayAndDoesNotWaitBehindItself() {
    Set<Thread> shared = threadsOf(loops);
    Waits.until("time until it has left", () -> !shared.contains(threadOfWork(pool, 5)));
    AtomicBoolean overdue = new AtomicBoolean();
    CountDownLatch started = new CountDownLatch(1);
    CountDownLatch release = new CountDownLatch(1);
    fixture.keep(release::countDown);
    pool.now(
        new Work(
            0,
            () -> {
              started.countDown();
              Waits.uninterruptibly(release);
              overdue.set(true);
            }));
    Waits.until(started);

    for (int i = 0; i < 100; i++) {
      assertThat(threadOfWork(pool, 0)).isNotIn(shared);
    }
    assertThat(overdue).as("the long task has given up").isFalse();
  }

  private static Thread threadOfWork(Tasks tasks, long millis) {
    return Waits.threadOf(task -> tasks.now(new Work(MILLISECONDS.toNanos(millis), task)));
  }

  private record Work(long nanos, Runnable then) implements Runnable {
    @Override
    public void run() {
      long startNanos = System.nanoTime();
      while (System.nanoTime() - startNanos < nanos) {
        Thread.onSpinWait();
      }
      then.run();
    }
  }

  private void assertSpread(Executor caller, Executor scheduler) {
    assertThat(place(caller, scheduler, loops.size()))
        .containsExactlyInAnyOrderElementsOf(threadsOf(loops));
  }

  /** Has the caller submit tasks in one go, and returns where each ran. */
  private static List<Thread> place(Executor caller, Executor scheduler, int count) {
    List<CompletableFuture<Thread>> ran =
        Waits.on(
            caller,
            () ->
                Stream.generate(
                        () -> CompletableFuture.supplyAsync(Thread::currentThread, scheduler))
                    .limit(count)
                    .toList());
    return ran.stream().map(Waits::valueOf).toList();
  }

  private List<Thread> subscribeOnSecond(Publisher<Thread> threads) {
    return Waits.valueOf(Waits.on(second, Flux.from(threads).collectList()::toFuture));
  }

  private static Publisher<Thread> threadOfFirst(Publisher<?> source) {
    return Flux.from(source).map(item -> Thread.currentThread()).next();
  }
}
