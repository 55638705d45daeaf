package io.phaseloop;

import static io.phaseloop.testing.Loops.ask;
import static io.phaseloop.testing.Loops.engine;
import static io.phaseloop.testing.Loops.hold;
import static io.phaseloop.testing.Loops.survivors;
import static io.phaseloop.testing.Loops.tell;
import static io.phaseloop.testing.Loops.turn;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.testing.EachTransport;
import io.phaseloop.testing.Loopback;
import io.phaseloop.testing.VirtualClock;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class TimerTest {
  private final VirtualClock clock = new VirtualClock();
  private final LoopBuilder virtual = Loop.builder().clock(clock);
  private final List<Long> times = new ArrayList<>();
  private final List<String> trace = new CopyOnWriteArrayList<>();

  private void everyHundredMillis(Loop loop, int runs, Runnable callback) {
    clock.stepWith(loop, ofMillis(1));
    Timer[] interval = new Timer[1];
    interval[0] =
        loop.setInterval(
            () -> {
              times.add(clock.millis());
              callback.run();
              if (times.size() == runs) {
                interval[0].cancel();
              }
            },
            ofMillis(100));
  }

  @Test
  void intervalCountsFromTheStartOfItsLastRun() {
    virtual.run(
        loop -> {
          everyHundredMillis(loop, 3, () -> clock.advance(ofMillis(30)));
          loop.setTimeout(() -> clock.advance(ofMillis(7)), ofMillis(199));
        });
    assertThat(times).containsExactly(100L, 207L, 307L);
  }

  @Test
  void intervalRunsOnceAfterAStall() {
    virtual.run(
        loop -> {
          everyHundredMillis(loop, 3, () -> {});
          loop.setTimeout(() -> clock.advance(ofMillis(899)), ofMillis(150));
        });
    assertThat(times).containsExactly(100L, 1050L, 1150L);
  }

  @Test
  void intervalThatThrowsGoesOn() {
    virtual
        .errorHandler(error -> trace.add(error.getMessage()))
        .run(
            loop -> {
              clock.stepWith(loop, ofMillis(1));
              Timer interval =
                  loop.setInterval(
                      () -> {
                        throw new IllegalStateException("at " + clock.millis());
                      },
                      ofMillis(10));
              loop.setTimeout(interval::cancel, ofMillis(25));
            });
    assertThat(trace).containsExactly("at 10", "at 20");
  }

  @Test
  void refreshInsideAnIntervalsOwnCallbackChangesNothingAsInNode() {
    virtual.run(
        loop -> {
          clock.stepWith(loop, ofMillis(1));
          Timer[] interval = new Timer[1];
          interval[0] =
              loop.setInterval(
                  () -> {
                    times.add(clock.millis());
                    clock.advance(ofMillis(30));
                    interval[0].refresh();
                  },
                  ofMillis(100));
          loop.setTimeout(interval[0]::refresh, ofMillis(250));
          loop.setTimeout(interval[0]::cancel, ofMillis(400));
        });
    assertThat(times).containsExactly(100L, 200L, 350L);
  }

  @Test
  void shortDelayIsRaisedToAMillisecondAndALongerOneKeepsItsFraction() {
    virtual.run(
        loop -> {
          clock.stepWith(loop, ofNanos(10_000));
          for (long micros : new long[] {1_550, 100, -5}) {
            loop.setTimeout(() -> times.add(clock.micros()), ofNanos(micros * 1_000));
          }
        });
    assertThat(times).containsExactly(1_000L, 1_000L, 1_550L);
  }

  @Test
  void slowIntervalAlternatesWithItsImmediates() {
    virtual.run(
        loop -> {
          Timer[] interval = new Timer[1];
          interval[0] =
              loop.setInterval(
                  () -> {
                    trace.add("tick");
                    clock.advance(ofMillis(5));
                    loop.setImmediate(() -> trace.add("immediate"));
                    if (trace.size() > 4) {
                      interval[0].cancel();
                    }
                  },
                  ofMillis(1));
          clock.advance(ofMillis(1));
        });
    assertThat(trace)
        .containsExactly("tick", "immediate", "tick", "immediate", "tick", "immediate");
  }

  @Test
  void timerThatUnrefsItselfFiresOnceAndUpsetsNoOther() {
    Loop.run(
        loop -> {
          loop.setTimeout(() -> trace.add("far"), ofHours(1)).unref();
          Timer[] timer = new Timer[1];
          timer[0] =
              loop.setTimeout(() -> trace.add("ref " + timer[0].unref().hasRef()), ofMillis(1));
          loop.setTimeout(() -> trace.add("later"), ofMillis(5));
        });
    assertThat(trace).containsExactly("ref false", "later");
  }

  @EachTransport
  void hugeDelaysStayPending(Transport transport) {
    try (Loop loop = Loopback.start(transport)) {
      Loopback.addIdleChannel(loop);
      Runnable huge = () -> trace.add("huge");
      var netty = loop.asNetty().schedule(huge, Long.MAX_VALUE, DAYS);
      loop.call(
              () -> {
                loop.setTimeout(huge, ofMillis(1L << 31));
                loop.setInterval(huge, Duration.ofSeconds(Long.MAX_VALUE));
                return loop.delay(ofMillis(10));
              })
          .join();

      assertThat(ask(loop, () -> engine(loop).timers().size())).isEqualTo(3);
      assertThat(netty.getDelay(DAYS)).isGreaterThan(100_000);
      assertThat(trace).isEmpty();
    }
  }

  @EachTransport
  void timerNeverFiresEarlyOnTheRealClock(Transport transport) {
    try (Loop loop = Loopback.start(transport)) {
      Loopback.addIdleChannel(loop);
      for (long micros : new long[] {1_000, 1_499, 2_900, 10_700, 15_999}) {
        long startNanos = System.nanoTime();
        loop.call(() -> loop.delay(ofNanos(micros * 1_000))).join();
        assertThat(System.nanoTime() - startNanos).isGreaterThanOrEqualTo(micros * 1_000);
      }
    }
  }

  @Test
  void cancelFreesTheCallbackAtOnceOnEitherThread() {
    List<Timer> timers = new ArrayList<>();
    List<WeakReference<byte[]>> payloads = new ArrayList<>();
    try (Loop loop = Loop.start("timers")) {
      tell(
          loop,
          () -> {
            for (int i = 0; i < 100_000; i++) {
              byte[] payload = new byte[1024];
              payloads.add(new WeakReference<>(payload));
              timers.add(loop.setTimeout(() -> payload[0]++, ofHours(1)));
            }
            timers.subList(0, 50_000).forEach(Timer::cancel);
          });
      CompletableFuture<Void> release = hold(loop);
      timers.subList(50_000, 100_000).forEach(Timer::cancel);
      long kept = survivors(payloads, timers);
      release.complete(null);
      turn(loop);

      assertThat(kept).isZero();
      assertThat(ask(loop, () -> engine(loop).timers().size())).isZero();
    }
  }

  @Test
  void virtualClockMovedFromAnotherThreadFiresTimersAtTheirDeadline() {
    try (Loop loop = virtual.start("virtual")) {
      tell(loop, () -> loop.setTimeout(() -> trace.add("fired"), ofHours(1)));
      clock.advance(ofHours(1).minusNanos(1));
      turn(loop);
      assertThat(trace).isEmpty();
      clock.advance(ofNanos(1));
      turn(loop);
      assertThat(trace).containsExactly("fired");
    }
  }
}
