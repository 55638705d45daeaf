package io.phaseloop.internal.netty;

import static io.phaseloop.testing.Loops.ask;
import static io.phaseloop.testing.Loops.engine;
import static io.phaseloop.testing.Loops.hold;
import static io.phaseloop.testing.Loops.survivors;
import static io.phaseloop.testing.Loops.tell;
import static io.phaseloop.testing.Loops.turn;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.IoEventLoop;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.ScheduledFuture;
import io.phaseloop.Loop;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.Transport;
import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loopback;
import io.phaseloop.testing.VirtualClock;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored") // The trace shows what became of them.
class NettyScheduleTest {
  private final VirtualClock clock = new VirtualClock();
  private final List<Object> trace = new CopyOnWriteArrayList<>();

  private Runnable log(Object label) {
    return () -> trace.add(label);
  }

  private void run(Transport transport, Duration step, Consumer<IoEventLoop> main) {
    Loop.builder()
        .transport(transport)
        .clock(clock)
        .run(
            loop -> {
              engine(loop).poller().setReferenced(Loopback.listen(loop, c -> {}).channel(), false);
              clock.stepWith(loop, step);
              main.accept(loop.asNetty());
            });
  }

  private Loop start(Transport transport) {
    Loop loop = Loop.builder().transport(transport).clock(clock).start("netty");
    Loopback.addIdleChannel(loop);
    return loop;
  }

  @Test
  void futureThatNobodyWatchedTellsHowFarItHasCome() {
    List<Future<?>> futures = new ArrayList<>();
    run(
        Transport.NIO,
        Duration.ZERO,
        netty -> {
          futures.add(netty.schedule(() -> {}, 0, SECONDS));
          futures.add(
              netty.schedule(
                  () -> {
                    Future<?> own = futures.get(1);
                    trace.add("done " + own.isDone() + ", cancelled " + own.cancel(false));
                    trace.add("cancellable " + own.isCancellable());
                    own.addListener(ended -> trace.add("success " + ended.isSuccess()));
                  },
                  0,
                  SECONDS));
        });
    assertThat(trace)
        .containsExactly("done false, cancelled false", "cancellable false", "success true");
    Future<?> unwatched = futures.get(0);
    assertThat(unwatched.isDone()).isTrue();
    assertThat(unwatched.cancel(false)).isFalse();
    assertThat(unwatched.isCancelled()).isFalse();
    assertThat(unwatched.isSuccess()).isTrue();
  }

  @EachTransport
  void negativeDelayIsZeroAndZeroStillWaitsForTheTimers(Transport transport) {
    run(
        transport,
        Duration.ZERO,
        netty ->
            netty.execute(
                () -> {
                  netty.schedule(log("zero"), 0, SECONDS);
                  netty.schedule(log("negative"), Long.MIN_VALUE, DAYS);
                  netty.execute(log("task"));
                }));
    assertThat(trace).containsExactly("task", "zero", "negative");
  }

  @EachTransport
  void delaysHaveNoFloorAndACancelUpsetsNoOther(Transport transport) {
    run(
        transport,
        ofNanos(10_000),
        netty -> {
          Runnable task = () -> trace.add(clock.micros());
          netty.schedule(task, 100, MICROSECONDS);
          ScheduledFuture<?> second = netty.schedule(task, 200, MICROSECONDS);
          netty.schedule(task, 300, MICROSECONDS);
          second.cancel(false);
        });
    assertThat(trace).containsExactly(100L, 300L);
  }

  @EachTransport
  void equalDeadlinesRunInTheOrderOfSubmissionFromEitherThread(Transport transport) {
    try (Loop loop = start(transport)) {
      ScheduledFuture<?> last = null;
      for (int i = 0; i < 300; i++) {
        Runnable task = log(i);
        ThrowingSupplier<ScheduledFuture<?>> schedule =
            () -> loop.asNetty().schedule(task, 1, HOURS);
        last = i % 3 == 0 ? ask(loop, schedule) : loop.asNetty().schedule(task, 1, HOURS);
      }
      clock.advance(ofHours(1));
      turn(loop);
      last.syncUninterruptibly();
    }
    assertThat(trace).isEqualTo(IntStream.range(0, 300).boxed().toList());
  }

  @EachTransport
  void timerFromAnotherThreadWakesALoopThatSleepsPastIt(Transport transport) {
    try (Loop loop = Loopback.start(transport)) {
      Loopback.addIdleChannel(loop);
      loop.asNetty().schedule(log("far"), 1, HOURS);
      for (int micros = 0; micros < 100; micros++) {
        int value = micros;
        assertThat(
                loop.asNetty()
                    .schedule(() -> value, micros, MICROSECONDS)
                    .syncUninterruptibly()
                    .getNow())
            .isEqualTo(value);
      }
    }
  }

  @Test
  void dueTimerDoesNotOvertakeATaskThatWasQueuedInTime() {
    run(
        Transport.NIO,
        Duration.ZERO,
        netty ->
            Loop.current()
                .setImmediate(
                    () -> {
                      ScheduledFuture<?> timeout = netty.schedule(log("timeout"), 1, SECONDS);
                      netty.schedule(log("other timer"), 1, SECONDS);
                      netty.execute(() -> trace.add("in time " + timeout.cancel(false)));
                      clock.advance(ofSeconds(2));
                    }));
    assertThat(trace).containsExactly("in time true", "other timer");
  }

  @EachTransport
  void futureHasTheValueOrTheErrorAndAThrowEndsAPeriodicTask(Transport transport) {
    RuntimeException boom = new RuntimeException("boom");
    Runnable failing =
        () -> {
          trace.add("ran");
          throw boom;
        };
    List<ScheduledFuture<?>> futures = new ArrayList<>();
    run(
        transport,
        ofMillis(1),
        netty -> {
          futures.add(netty.schedule(() -> "value", 1, MILLISECONDS));
          futures.add(netty.schedule(failing, 1, MILLISECONDS));
          futures.add(netty.scheduleAtFixedRate(failing, 1, 1, MILLISECONDS));
          futures.add(netty.scheduleWithFixedDelay(failing, 1, 1, MILLISECONDS));
        });
    assertThat(futures.get(0).getNow()).isEqualTo("value");
    assertThat(futures.get(0).cancel(false)).isFalse();
    assertThat(futures).extracting(ScheduledFuture::cause).containsExactly(null, boom, boom, boom);
    assertThat(trace).hasSize(3);
  }

  @Test
  void fixedRateKeepsItsGridAfterALateRun() {
    everyHundredMillis(true, 30, 199, 7, 350);
    assertThat(trace).containsExactly(100L, 207L, 300L);
  }

  @Test
  void fixedDelayCountsFromTheEndOfTheLastRun() {
    everyHundredMillis(false, 30, 1, 0, 400);
    assertThat(trace).containsExactly(100L, 230L, 360L);
  }

  @Test
  void fixedRateCatchesUpAfterAStall() {
    everyHundredMillis(true, 0, 150, 899, 1150);
    assertThat(trace).hasSize(11).startsWith(100L, 1050L).endsWith(1100L);
  }

  private void everyHundredMillis(
      boolean fixedRate, long workMillis, long stallAt, long stallMillis, long endAt) {
    run(
        Transport.NIO,
        ofMillis(1),
        netty -> {
          Runnable task =
              () -> {
                trace.add(clock.millis());
                clock.advance(ofMillis(workMillis));
              };
          ScheduledFuture<?> periodic =
              fixedRate
                  ? netty.scheduleAtFixedRate(task, 100, 100, MILLISECONDS)
                  : netty.scheduleWithFixedDelay(task, 100, 100, MILLISECONDS);
          netty.schedule(() -> clock.advance(ofMillis(stallMillis)), stallAt, MILLISECONDS);
          netty.schedule(() -> periodic.cancel(false), endAt, MILLISECONDS);
        });
  }

  @Test
  void periodicTaskThatIsAlwaysDueLetsOtherPhasesRun() {
    run(
        Transport.NIO,
        Duration.ZERO,
        netty -> {
          ScheduledFuture<?> periodic =
              netty.scheduleAtFixedRate(() -> clock.advance(ofMillis(1)), 0, 1, NANOSECONDS);
          Loop loop = Loop.current();
          loop.immediate()
              .thenCompose(none -> loop.immediate())
              .thenRun(() -> trace.add(periodic.cancel(false)));
        });
    assertThat(trace).containsExactly(true);
  }

  @Test
  void periodicTaskThatCannotKeepUpDelaysNoOtherTimer() {
    run(
        Transport.NIO,
        Duration.ZERO,
        netty -> {
          ScheduledFuture<?> periodic =
              netty.scheduleAtFixedRate(() -> clock.advance(ofMillis(10)), 0, 1, MILLISECONDS);
          netty.schedule(() -> trace.add(clock.millis()), 95, MILLISECONDS);
          netty.schedule(() -> periodic.cancel(false), 200, MILLISECONDS);
        });
    assertThat(trace).singleElement().isIn(100L, 110L);
  }

  @Test
  void timersCancelledWhileTheLoopIsBusyDoNotPileUpAndTheRestKeepTheirOrder() {
    List<WeakReference<?>> cancelled = new ArrayList<>();
    try (Loop loop = Loop.builder().clock(clock).start("busy")) {
      IoEventLoop netty = loop.asNetty();
      ScheduledFuture<?> stored = ask(loop, () -> netty.schedule(log("stored"), 1, HOURS));
      CompletableFuture<Void> release = hold(loop);
      long survivors;
      try {
        stored.cancel(false);
        ArrayDeque<ScheduledFuture<?>> inFlight = new ArrayDeque<>();
        for (int i = 0; i < 1_000_000; i++) {
          inFlight.add(netty.schedule(log("cancelled"), 1, HOURS));
          if (i % 1000 == 0) {
            cancelled.add(new WeakReference<>(inFlight.getLast()));
          }
          if (inFlight.size() > 20_000) {
            inFlight.remove().cancel(false);
          }
          if (i % 250_000 == 0) {
            netty.schedule(log(i), 0, HOURS);
          }
        }
        inFlight.forEach(timer -> timer.cancel(false));
        inFlight.clear();
        survivors = survivors(cancelled);
      } finally {
        release.complete(null);
      }
      turn(loop);
      assertThat(survivors).isLessThan(150);
      assertThat(trace).containsExactly(0, 250_000, 500_000, 750_000);
      assertThat(ask(loop, () -> engine(loop).timers().size())).isZero();
    }
  }

  @Test
  void longBacklogOfTimersIsCancelledByClose() {
    Loop loop = Loop.start("busy");
    CompletableFuture<Void> release = hold(loop);
    List<ScheduledFuture<?>> timers = new ArrayList<>();
    for (int i = 0; i < 50_000; i++) {
      timers.add(loop.asNetty().schedule(log(i), 1, HOURS));
    }
    loop.asNetty().shutdownGracefully(0, 0, SECONDS);
    release.complete(null);
    loop.close();
    assertThat(timers.stream().filter(ScheduledFuture::isCancelled).count()).isEqualTo(50_000);
  }

  @Test
  void periodMustBePositiveAndTheTaskNotNull() {
    run(
        Transport.NIO,
        Duration.ZERO,
        netty -> {
          assertThatIllegalArgumentException()
              .isThrownBy(() -> netty.scheduleAtFixedRate(log(0), 0, 0, SECONDS));
          assertThatIllegalArgumentException()
              .isThrownBy(() -> netty.scheduleWithFixedDelay(log(0), 0, -1, SECONDS));
          assertThatIllegalArgumentException()
              .isThrownBy(() -> netty.scheduleAtFixedRate(log(0), -1, 1, SECONDS));
          assertThatNullPointerException()
              .isThrownBy(() -> netty.schedule((Runnable) null, 0, SECONDS));
        });
  }

  @EachTransport
  void cancelFromEitherThreadTellsListenersAndFreesTheTask(Transport transport) {
    try (Loop loop = start(transport)) {
      List<WeakReference<Object>> tasks = new ArrayList<>();
      List<ScheduledFuture<?>> futures = new ArrayList<>();
      Runnable schedule =
          () -> {
            Runnable task = log("ran");
            tasks.add(new WeakReference<>(task));
            futures.add(loop.asNetty().schedule(task, 1, HOURS));
          };
      for (int i = 0; i < 2; i++) {
        schedule.run();
        tell(loop, schedule);
      }
      futures.forEach(future -> future.addListener(done -> trace.add(loop.inLoop())));
      futures.subList(0, 2).forEach(future -> future.cancel(true));
      tell(loop, () -> futures.subList(2, 4).forEach(future -> future.cancel(true)));
      turn(loop);

      assertThat(ask(loop, () -> engine(loop).timers().size())).isZero();
      assertThat(survivors(tasks)).isZero();
      assertThat(futures).allMatch(ScheduledFuture::isCancelled);
      assertThat(trace).containsExactly(true, true, true, true);
      assertThatThrownBy(futures.get(0)::get).isInstanceOf(CancellationException.class);
    }
  }

  @Test
  void delaysAndTheTickerFollowTheLoopsClock() {
    try (Loop loop = start(Transport.NIO)) {
      long startNanos = loop.asNetty().ticker().nanoTime();
      ScheduledFuture<?> later = loop.asNetty().schedule(log("later"), 3, HOURS);
      ScheduledFuture<?> sooner = loop.asNetty().schedule(log("sooner"), 2, HOURS);
      clock.advance(ofHours(1));

      assertThat(loop.asNetty().ticker().nanoTime() - startNanos).isEqualTo(HOURS.toNanos(1));
      assertThat(later.getDelay(NANOSECONDS)).isEqualTo(HOURS.toNanos(2));
      assertThat(sooner.compareTo(later)).isNegative();
    }
  }
}
