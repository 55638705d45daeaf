package io.phaseloop.tck.schedulers;

import static io.phaseloop.tck.schedulers.InstallTest.threadsOf;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.phaseloop.LoopGroup;
import io.phaseloop.internal.engine.Engine;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.SchedulerRunnableIntrospection;
import io.reactivex.rxjava3.schedulers.Schedulers;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import io.reactivex.rxjava3.subscribers.TestSubscriber;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;

/** An install beside the other users of RxJava's plugins. */
final class RxJavaPluginsTest {
  private static final Library RXJAVA = Library.RXJAVA;

  @AutoClose private final Fixture fixture = new Fixture();
  private final TestScheduler virtual = new TestScheduler();

  @BeforeEach
  void resetAfterwards() {
    fixture.keep(RxJavaPlugins::reset);
  }

  @Test
  void aTestSchedulerTakesOverAndHandsBack() {
    fixture.keep(RXJAVA.install());
    var ours = RxJavaPlugins.getComputationSchedulerHandler();
    RxJavaPlugins.setComputationSchedulerHandler(stock -> virtual);
    TestSubscriber<Long> ticks = Flowable.interval(1, DAYS).take(2).test();
    ticks.assertEmpty();
    virtual.advanceTimeBy(2, DAYS);
    ticks.assertResult(0L, 1L);
    RxJavaPlugins.setComputationSchedulerHandler(ours);
    assertThat(threadsOf(RXJAVA.parallel())).allMatch(Engine::isLoopThread);
  }

  @Test
  void undoingRestoresTheUsersHandlers() {
    RxJavaPlugins.setComputationSchedulerHandler(stock -> virtual);
    RxJavaPlugins.setSingleSchedulerHandler(stock -> Schedulers.trampoline());
    Disposable first = RXJAVA.install();
    Disposable second = RXJAVA.install();
    first.dispose();
    second.dispose();
    assertThat(Schedulers.computation()).isSameAs(virtual);
    assertThat(Schedulers.single()).isSameAs(Schedulers.trampoline());
  }

  @Test
  void undoingLeavesAHandlerThatWasSetSince() {
    Disposable undo = RXJAVA.install();
    RxJavaPlugins.setComputationSchedulerHandler(stock -> virtual);
    undo.dispose();
    assertThat(Schedulers.computation()).isSameAs(virtual);
    assertThat(RxJavaPlugins.getSingleSchedulerHandler()).isNull();
  }

  @Test
  void theOtherSchedulersAreTheSameInstances() {
    var io = Schedulers.io();
    var newThread = Schedulers.newThread();
    fixture.keep(RXJAVA.install());
    assertThat(Schedulers.io()).isSameAs(io);
    assertThat(Schedulers.newThread()).isSameAs(newThread);
  }

  @Test
  void restartingAllSchedulersLeavesTheLoopsRunning() {
    LoopGroup loops = fixture.group(2);
    fixture.keep(RXJAVA.install(loops));
    Disposable pending = RXJAVA.parallel().after(Waits.NOTHING, 1, DAYS);
    Schedulers.shutdown();
    Schedulers.start();
    assertThat(pending.isDisposed()).isTrue();
    assertThat(loops.loops()).extracting(Waits::timersOf).containsOnly(0);
    assertThat(threadsOf(RXJAVA.parallel())).isEqualTo(threadsOf(loops));
    assertThat(threadsOf(RXJAVA.single())).allMatch(Engine::isLoopThread);
  }

  @Test
  void theUsersCheckBeforeBlockingIsStillAsked() {
    RxJavaPlugins.setFailOnNonBlockingScheduler(true);
    RxJavaPlugins.setOnBeforeBlocking(() -> true);
    fixture.keep(RXJAVA.install());
    assertThatIllegalStateException()
        .isThrownBy(Single.timer(Waits.LIMIT.toMillis(), MILLISECONDS)::blockingGet);
  }

  @Test
  void theUsersHandlerIsGivenOurSchedulerAndHasTheLastWord() {
    List<Scheduler> given = new ArrayList<>();
    RxJavaPlugins.setSingleSchedulerHandler(
        scheduler -> {
          given.add(scheduler);
          return virtual;
        });
    fixture.keep(RXJAVA.install());

    assertThat(Schedulers.single()).isSameAs(virtual);
    assertThat(Waits.threadOf(given.get(0)::scheduleDirect)).matches(Engine::isLoopThread);
  }

  @Test
  void aDirectTaskTellsItsRunnable() {
    fixture.keep(RXJAVA.install());
    Scheduler loops = Schedulers.computation();
    for (var handle :
        List.of(
            loops.scheduleDirect(Waits.NOTHING),
            loops.scheduleDirect(Waits.NOTHING, 1, DAYS),
            loops.schedulePeriodicallyDirect(Waits.NOTHING, 1, 1, DAYS))) {
      fixture.keep(handle::dispose);

      assertThat(((SchedulerRunnableIntrospection) handle).getWrappedRunnable())
          .isSameAs(Waits.NOTHING);
    }
  }

  @Test
  void blockingIsRefusedOnRxJavasOwnLoopsAndNotOnReactors() {
    RxJavaPlugins.setFailOnNonBlockingScheduler(true);
    fixture.keep(RXJAVA.install());
    fixture.keep(Library.REACTOR.install());

    assertThat(Waits.on(RXJAVA.parallel()::now, RxJavaPlugins::onBeforeBlocking)).isTrue();
    assertThat(Waits.on(Library.REACTOR.parallel()::now, RxJavaPlugins::onBeforeBlocking))
        .isFalse();
  }
}
