package io.phaseloop.tck.schedulers;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.internal.config.Setting;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.reactor.LoopSchedulers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

/** An install beside the other users of Reactor's scheduler factory. */
@ParameterizedClass
@ValueSource(booleans = {false, true})
final class ReactorFactoryTest {
  @AutoClose private final Fixture fixture = new Fixture();
  private final boolean onOwnGroup;

  ReactorFactoryTest(boolean onOwnGroup) {
    this.onOwnGroup = onOwnGroup;
  }

  @Test
  void virtualTimeTakesOverAndHandsBack() {
    install();
    Mono<Long> assembled = Mono.delay(Duration.ofMillis(1));
    Scheduler elastic = Schedulers.boundedElastic();
    StepVerifier.withVirtualTime(() -> Flux.interval(Duration.ofDays(1)).take(2))
        .expectSubscription()
        .expectNoEvent(Duration.ofDays(1))
        .expectNext(0L)
        .thenAwait(Duration.ofDays(1))
        .expectNext(1L)
        .expectComplete()
        .verify(Waits.LIMIT);
    assertThat(isOnLoops(Schedulers.parallel())).isTrue();
    assertThat(isOnLoops(elastic)).isFalse();
    assertThat(assembled.block(Waits.LIMIT)).isZero();
  }

  @Test
  void afterShutdownNowNewSchedulersAreOnLoopsAgain() {
    install();
    List<Scheduler> old = List.of(Schedulers.parallel(), Schedulers.single());
    Schedulers.shutdownNow();
    assertThat(old).allMatch(Scheduler::isDisposed);
    assertThat(List.of(Schedulers.parallel(), Schedulers.single())).allMatch(this::isOnLoops);
    assertThat(isOnLoops(Schedulers.boundedElastic())).isFalse();
  }

  @Test
  void shutdownNowStillStopsBoundedElastic() throws InterruptedException {
    Scheduler fromBefore = Schedulers.boundedElastic();
    CountDownLatch blocked = new CountDownLatch(1);
    CountDownLatch interrupted = new CountDownLatch(1);
    fromBefore.schedule(
        () -> {
          blocked.countDown();
          try {
            new CountDownLatch(1).await();
          } catch (InterruptedException e) {
            interrupted.countDown();
          }
        });
    blocked.await();
    Disposable undo = install();

    Schedulers.shutdownNow();

    assertThat(fromBefore.isDisposed()).isTrue();
    interrupted.await();
    Scheduler next = Schedulers.boundedElastic();
    assertThat(isOnLoops(next)).isFalse();
    undo.dispose();
    assertThat(List.of(next, Schedulers.boundedElastic(), Schedulers.parallel()))
        .noneMatch(this::isOnLoops);
  }

  @Test
  void disposingASharedSchedulerDoesNothing() {
    install();
    Schedulers.parallel().dispose();
    assertThat(isOnLoops(Schedulers.parallel())).isTrue();
  }

  @Test
  void losingTheRaceForFirstUseHarmsNobody() {
    Scheduler rival = fixture.keep(Schedulers.newSingle("rival"));
    for (int round = 0; round < 50; round++) {
      Disposable undo = install();
      List<Scheduler> won =
          RaceTest.race(rival::schedule, Schedulers::parallel, Schedulers::parallel);
      assertThat(won).allMatch(this::isOnLoops);
      undo.dispose();
    }
  }

  @Test
  void privateSchedulersKeepTheirThreadsEvenUnderTheSharedNames() {
    install();
    List<Scheduler> own =
        List.of(
            Schedulers.newParallel("own"),
            Schedulers.newParallel("parallel"),
            Schedulers.newParallel("parallel", Schedulers.DEFAULT_POOL_SIZE, true),
            Schedulers.newParallel(2, Thread::new),
            Schedulers.newSingle("own", true),
            Schedulers.newSingle("single"),
            Schedulers.newSingle("single", true));
    own.forEach(fixture::keep);
    assertThat(own).noneMatch(this::isOnLoops);
  }

  @Test
  void aPrivateElasticSchedulerKeepsItsLimitEvenUnderTheSharedName() {
    install();
    Scheduler own = fixture.keep(Schedulers.newBoundedElastic(3, 5, "boundedElastic", 60, true));
    assertThat(Scannable.from(own).scan(Scannable.Attr.CAPACITY)).isEqualTo(3);
  }

  @Test
  void withItsSettingOffBoundedElasticIsStillTheSamePool() {
    fixture.keep(Setting.override(Map.of("phaseloop.bounded-elastic", "false"))::run);
    Scheduler before = Schedulers.boundedElastic();
    install();
    assertThat(innermost(Schedulers.boundedElastic())).isSameAs(innermost(before));
    Mono<Long> blocking = Mono.fromCallable(() -> Mono.delay(Duration.ofMillis(1)).block());
    assertThat(blocking.subscribeOn(Schedulers.boundedElastic()).block(Waits.LIMIT)).isZero();
  }

  @Test
  void undoingRestoresTheUsersFactory() {
    Schedulers.Snapshot stock =
        Schedulers.setFactoryWithSnapshot(
            new Schedulers.Factory() {
              @Override
              public Scheduler newSingle(ThreadFactory threads) {
                return Schedulers.immediate();
              }
            });
    fixture.keep(() -> Schedulers.resetFrom(stock));
    install().dispose();
    assertThat(Schedulers.newSingle("any")).isSameAs(Schedulers.immediate());
  }

  @Test
  void installingRenewsTheRefusalToBlockAfterAReset() {
    Schedulers.resetNonBlockingThreadPredicate();
    install();
    assertThat(Waits.on(Schedulers.parallel()::schedule, Schedulers::isInNonBlockingThread))
        .isTrue();
  }

  @Test
  void theUsersFactoryStillMakesWhatItHasAWayToMake() {
    Scheduler own = fixture.keep(Schedulers.newSingle("own"));
    Schedulers.Snapshot stock =
        Schedulers.setFactoryWithSnapshot(
            new Schedulers.Factory() {
              @Override
              public Scheduler newSingle(ThreadFactory threads) {
                return own;
              }
            });
    fixture.keep(() -> Schedulers.resetFrom(stock));

    install();

    assertThat(Schedulers.newSingle("private")).isSameAs(own);
    assertThat(innermost(Schedulers.single())).isSameAs(own);
    assertThat(isOnLoops(Schedulers.parallel())).isTrue();
  }

  @Test
  void anExecutorDecoratorKeepsTheStockSchedulerUnlessLoopsWereNamed() {
    install();
    List<Scheduler> decorated = new CopyOnWriteArrayList<>();
    Schedulers.addExecutorServiceDecorator(
        "test",
        (scheduler, executor) -> {
          decorated.add(scheduler);
          return executor;
        });
    fixture.keep(() -> Schedulers.removeExecutorServiceDecorator("test"));
    fixture.keep(Schedulers::shutdownNow);

    assertThat(innermost(Schedulers.single())).isIn(decorated);
    assertThat(isOnLoops(Schedulers.parallel())).isEqualTo(onOwnGroup);
  }

  @Test
  void shutdownNowAfterTheUndoStopsWhatStillRunsOnTheLoops() {
    Disposable undo = install();
    Scheduler single = Schedulers.single();
    Disposable ticking = single.schedulePeriodically(Waits.NOTHING, 1, 1, TimeUnit.HOURS);
    Thread thread = Waits.threadOf(single::schedule);

    undo.dispose();
    Schedulers.shutdownNow();

    Waits.untilEnded(thread);
    assertThat(ticking.isDisposed()).isTrue();
  }

  @Test
  void aWorkerCanBeScanned() {
    install();
    Scheduler.Worker worker = Schedulers.parallel().createWorker();
    Scannable scanned = Scannable.from(worker);
    worker.schedule(Waits.NOTHING, 1, TimeUnit.HOURS);
    Waits.until("time until it counts", () -> scanned.scan(Scannable.Attr.BUFFERED) == 1);
    assertThat(scanned.scan(Scannable.Attr.CANCELLED)).isFalse();

    worker.dispose();

    assertThat(scanned.scan(Scannable.Attr.BUFFERED)).isZero();
    assertThat(scanned.scan(Scannable.Attr.CANCELLED)).isTrue();
  }

  private Disposable install() {
    return fixture.keep(
        onOwnGroup ? LoopSchedulers.install(fixture.group(1)) : LoopSchedulers.install());
  }

  private boolean isOnLoops(Scheduler scheduler) {
    return Engine.isLoopThread(Waits.threadOf(scheduler::schedule));
  }

  private static Object innermost(Object scheduler) {
    return scheduler instanceof Supplier<?> wrapper && wrapper.get() instanceof Scheduler inner
        ? innermost(inner)
        : scheduler;
  }
}
