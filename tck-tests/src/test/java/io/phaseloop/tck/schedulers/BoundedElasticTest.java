package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.phaseloop.internal.support.ElasticLane;
import io.phaseloop.internal.support.FailureRule;
import io.phaseloop.internal.support.LaneGroup;
import io.phaseloop.internal.support.LaneTask;
import io.phaseloop.internal.support.TimedTask;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.scheduler.Schedulers;

/** {@code boundedElastic()} on a lane. */
final class BoundedElasticTest {
  private static final int CAP = Schedulers.DEFAULT_BOUNDED_ELASTIC_SIZE;

  @AutoClose private final Fixture fixture = new Fixture();
  private final Tasks.Pool elastic;

  BoundedElasticTest() {
    fixture.keep(Library.REACTOR.install());
    elastic = Library.REACTOR.elastic();
  }

  @Test
  void atTheCapATaskGoesToTheFirstThreadThatIsFree() {
    List<Disposable> held = Stream.generate(() -> fixture.occupy(elastic)).limit(CAP).toList();
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    CountDownLatch ran = new CountDownLatch(4 * CAP);
    for (int i = 0; i < 4 * CAP; i++) {
      Tasks tasks = i % 2 == 0 ? elastic : fixture.keep(elastic.worker());
      tasks.now(
          () -> {
            threads.add(Thread.currentThread());
            ran.countDown();
          });
    }

    held.get(CAP / 2).dispose();

    Waits.until(ran);
    assertThat(threads).singleElement().matches(t -> t.getName().startsWith("boundedElastic-"));
  }

  @Test
  void aWorkerKeepsItsThreadForLocksAndBelowTheCapHasItToItself() {
    Tasks worker = fixture.keep(elastic.worker());
    ReentrantLock lock = new ReentrantLock();
    Waits.on(worker::now, lock::tryLock);
    Thread home = Waits.threadOf(worker::now);

    for (int i = 1; i < CAP; i++) {
      Thread other = Waits.threadOf(elastic::now);
      assertThat(other).isNotSameAs(home);
      Waits.until("time until it rests", () -> other.getState() == Thread.State.TIMED_WAITING);
      fixture.occupy(elastic);
    }

    assertThat(Waits.on(task -> worker.after(task, 1, MILLISECONDS), lock::isHeldByCurrentThread))
        .isTrue();
    assertThat(Waits.threadOf(elastic::now)).as("at the cap").isSameAs(home);
  }

  @Test
  void moreWorkersThanThreadsEachKeepTheirOrderAndThread() {
    SplittableRandom random = new SplittableRandom(14);
    List<Tasks> workers = Stream.generate(elastic::worker).limit(3L * CAP).toList();
    Thread[] homes = new Thread[workers.size()];
    int[] submitted = new int[workers.size()];
    int[] ran = new int[workers.size()];
    AtomicInteger faults = new AtomicInteger();
    CountDownLatch done = new CountDownLatch(20_000);
    for (int i = 0; i < 10_000; i++) {
      int which = random.nextInt(workers.size());
      int number = submitted[which]++;
      workers
          .get(which)
          .now(
              () -> {
                homes[which] = number == 0 ? Thread.currentThread() : homes[which];
                boolean right =
                    ran[which]++ == number && homes[which].equals(Thread.currentThread());
                faults.addAndGet(right ? 0 : 1);
                done.countDown();
              });
      elastic.now(done::countDown);
    }

    Waits.until(done);
    assertThat(faults).hasValue(0);
    assertThat(Stream.of(homes).distinct()).hasSizeLessThanOrEqualTo(CAP);
    workers.forEach(Disposable::dispose);
  }

  @Test
  void workersBeyondTheCapAreSpreadEvenly() {
    Map<Thread, Integer> workers = new HashMap<>();
    for (int i = 0; i < 5 * CAP; i++) {
      Thread home = Waits.threadOf(fixture.keep(elastic.worker())::now);
      workers.merge(home, 1, Integer::sum);
      Waits.until("time until it rests", () -> home.getState() == Thread.State.WAITING);
    }

    assertThat(workers.values()).containsOnly(5);
  }

  @Test
  void aWorkerThatIsDisposedWhileAllThreadsAreBusyIsFreed() {
    List<Reference<?>> early = new ArrayList<>();
    LaneGroup group = lane(Duration.ofMinutes(1));
    CountDownLatch release = new CountDownLatch(1);
    fixture.keep(release::countDown);
    for (int i = 0; i < 1000; i++) {
      LaneGroup worker = group.newWorker();
      submit(worker, 0, () -> Waits.uninterruptibly(release));
      if (i >= 2) {
        worker.dispose();
      }
      if (i / 100 == 1) {
        early.add(new WeakReference<>(worker));
      }
    }

    Waits.untilCollected(early);
  }

  @Test
  void aThreadThatADelayStartsHasTheClassLoaderOfThisUse() throws IOException {
    Waits.threadOf(task -> elastic.after(task, 1, MILLISECONDS));
    Schedulers.shutdownNow();
    Thread self = Thread.currentThread();
    ClassLoader own = self.getContextClassLoader();
    try (URLClassLoader loader = new URLClassLoader(new URL[0], own)) {
      self.setContextClassLoader(loader);

      Thread thread =
          Waits.threadOf(task -> Library.REACTOR.elastic().after(task, 1, MILLISECONDS));

      assertThat(thread.getContextClassLoader()).isSameAs(loader);
    } finally {
      self.setContextClassLoader(own);
    }
  }

  @Test
  void aNewFactoryEndsTheLane() {
    Disposable ticking = elastic.every(Waits.NOTHING, 1, 1, HOURS);
    Thread thread = Waits.threadOf(elastic::now);

    Schedulers.resetFactory();

    assertThat(ticking.isDisposed()).isTrue();
    Waits.untilEnded(thread);
  }

  @Test
  void theQueueHoldsItsCapacityInTotalAndACancelMakesRoom() {
    LaneGroup group = lane(Duration.ofMinutes(1));
    CountDownLatch started = new CountDownLatch(2);
    CountDownLatch release = new CountDownLatch(1);
    fixture.keep(release::countDown);
    for (int i = 0; i < 2; i++) {
      submit(
          group,
          0,
          () -> {
            started.countDown();
            Waits.uninterruptibly(release);
          });
    }
    Waits.until(started);
    List<LaneTask> waiting = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      waiting.add(
          submit(i < 3 ? group : group.newWorker(), i % 2 * HOURS.toNanos(1), Waits.NOTHING));
    }

    assertThatExceptionOfType(RejectedExecutionException.class)
        .isThrownBy(() -> submit(group, 0, Waits.NOTHING))
        .withMessageStartingWith("Task capacity of bounded elastic scheduler reached");
    waiting.get(0).dispose();
    assertThat(submit(group, 0, Waits.NOTHING).isDisposed()).isFalse();
  }

  @Test
  void aThreadEndsAfterItsIdleTimeUnlessAWorkerHasIt() {
    LaneGroup group = lane(Duration.ofMillis(1));
    LaneGroup worker = group.newWorker();
    Thread home = Waits.threadOf(task -> submit(worker, 0, task));

    Waits.untilEnded(Waits.threadOf(task -> submit(group, 0, task)));
    assertThat(Waits.threadOf(task -> submit(worker, 0, task))).isSameAs(home);
    worker.dispose();
    Waits.untilEnded(home);
  }

  @Test
  void theTimersThreadSleepsBetweenDelayedTasksAndEndsAfterAnUndo() {
    LaneGroup group = lane(Duration.ofHours(1));
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    // A task that is due by the time it is dispatched needs no timer, so the delay is not tiny.
    Waits.threadOf(task -> submit(group, MILLISECONDS.toNanos(200), task));
    Thread clock =
        Thread.getAllStackTraces().keySet().stream()
            .filter(each -> !before.contains(each) && each.getName().endsWith("lane-timers"))
            .findFirst()
            .orElseThrow();

    Waits.until("it sleeps", () -> clock.getState() == Thread.State.WAITING);
    group.retire(() -> false);
    Waits.untilEnded(clock);
  }

  @Test
  void anExecutorDecoratorSeesTheTasksThatFollowIt() {
    AtomicInteger decorated = new AtomicInteger();
    fixture.keep(Schedulers::shutdownNow);
    Schedulers.shutdownNow();
    Tasks.Pool early = Library.REACTOR.elastic();
    Schedulers.addExecutorServiceDecorator(
        "test",
        (scheduler, executor) -> {
          decorated.addAndGet(scheduler.toString().startsWith("boundedElastic") ? 1 : 0);
          return executor;
        });
    fixture.keep(() -> Schedulers.removeExecutorServiceDecorator("test"));

    assertThat(Waits.threadOf(early::now).getName()).doesNotContain("phaseloop");
    assertThat(decorated).hasValue(1);
  }

  private LaneGroup lane(Duration idleTime) {
    LaneGroup group =
        new LaneGroup(new ElasticLane("test", 2, 6, idleTime), new FailureRule(error -> {}, true));
    fixture.keep(group::dispose);
    return group;
  }

  private static LaneTask submit(LaneGroup group, long delayNanos, Runnable body) {
    LaneTask task = new LaneTask(group, body, TimedTask.ONCE) {};
    assertThat(group.submit(task, delayNanos)).isTrue();
    return task;
  }
}
