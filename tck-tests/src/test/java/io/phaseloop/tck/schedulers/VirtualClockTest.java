package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.Disposable;

/** When timed tasks run, to the instant, on a clock that starts just short of overflow. */
@ParameterizedClass
@CsvSource({"REACTOR, false", "REACTOR, true", "RXJAVA, false", "RXJAVA, true"})
final class VirtualClockTest {
  private static final long ORIGIN_NANOS = Long.MAX_VALUE - 150_000;

  private final List<Object> events = new ArrayList<>();
  private final Library library;
  private final boolean onWorker;
  private long now;
  private int eventsSeen;

  VirtualClockTest(Library library, boolean onWorker) {
    this.library = library;
    this.onWorker = onWorker;
  }

  @Test
  void aLateTickDoesNotShiftTheNext() {
    Runnable slowTick =
        () -> {
          events.add(now);
          now += 30;
        };
    run(MILLISECONDS, jump(199, 207), 399, tasks -> tasks.every(slowTick, 100, 100, MILLISECONDS));
    assertThat(events).containsExactly(100L, 207L, 300L);
  }

  @Test
  void ticksMissedInAStallAreMadeUp() {
    Runnable tick = () -> events.add(now);
    run(MILLISECONDS, jump(150, 1050), 1199, tasks -> tasks.every(tick, 100, 100, MILLISECONDS));
    assertThat(events)
        .containsExactly(
            100L, 1050L, 1050L, 1050L, 1050L, 1050L, 1050L, 1050L, 1050L, 1050L, 1100L);
  }

  @Test
  void missedTicksHoldUpTheSchedulersLaterTimersButNotTheLoopsOwn() {
    run(
        MILLISECONDS,
        jump(50, 450),
        499,
        tasks -> {
          tasks.every(note("tick"), 100, 100, MILLISECONDS);
          tasks.after(note("timer"), 350, MILLISECONDS);
          Disposable cancelled = tasks.after(note("cancelled"), 360, MILLISECONDS);
          Loop loop = Loop.current();
          loop.setTimeout(note("node"), Duration.ofMillis(370));
          loop.setTimeout(cancelled::dispose, Duration.ofMillis(380));
          var unused = loop.asNetty().schedule(note("netty"), 390, MILLISECONDS);
        });
    assertThat(events)
        .containsExactly(
            "tick@450", "node@450", "netty@450", "tick@450", "tick@450", "timer@450", "tick@450");
  }

  @Test
  void withNoInitialDelayThePeriodCountsFromTheCall() {
    for (long delay : new long[] {0, -50}) {
      run(
          MILLISECONDS,
          time -> time + 1,
          250,
          tasks -> tasks.every(() -> events.add(now), delay, 100, MILLISECONDS));
      assertThat(events).containsExactly(0L, 100L, 200L);
    }
  }

  @Test
  void delaysBelowAMillisecondAreKeptAndCancelledOneByOne() {
    run(
        MICROSECONDS,
        time -> time + 1,
        1000,
        tasks -> {
          tasks.after(note("A"), 100, MICROSECONDS);
          Disposable b = tasks.after(note("B"), 200, MICROSECONDS);
          tasks.after(note("C"), 300, MICROSECONDS);
          b.dispose();
          tasks.after(() -> tasks.now(note("alive")), 400, MICROSECONDS);
        });
    assertThat(events).containsExactly("A@100", "C@300", "alive@400");
  }

  @Test
  void hugeDelaysStayPending() {
    List<Disposable> huge = new ArrayList<>();
    run(
        MILLISECONDS,
        jump(20, DAYS.toMillis(36_500)),
        DAYS.toMillis(36_500) + 5,
        tasks -> {
          huge.add(tasks.after(note("huge"), Long.MAX_VALUE, DAYS));
          huge.add(tasks.every(note("once"), 5, Long.MAX_VALUE, MILLISECONDS));
          tasks.after(note("short"), 10, MILLISECONDS);
          Runnable look = () -> huge.forEach(task -> events.add(task.isDisposed()));
          tasks.after(look, 36_500, DAYS);
        });
    assertThat(events).containsExactly("once@5", "short@10", false, false);
  }

  @Test
  void anHourEndsAtTheHourAlsoWhenSetByAnotherThread() {
    long hour = HOURS.toMillis(1);
    run(
        MILLISECONDS,
        jump(0, hour - 1),
        hour + 1,
        tasks -> {
          CompletableFuture.runAsync(() -> tasks.after(note("outside"), 1, HOURS)).join();
          tasks.after(note("inside"), 1, HOURS);
        });
    assertThat(events).containsExactly("outside@" + hour, "inside@" + hour);
  }

  @Test
  void aTimeoutDoesNotBeatAResultThatWasQueuedInTime() {
    run(
        MILLISECONDS,
        time -> time + 1,
        100,
        tasks -> {
          Disposable timeout = tasks.after(note("timeout"), 10, MILLISECONDS);
          tasks.now(() -> now = 50);
          tasks.now(
              () -> {
                timeout.dispose();
                note("result").run();
              });
          now = 20;
        });
    assertThat(events).containsExactly("result@50");
  }

  private Runnable note(String name) {
    return () -> events.add(name + "@" + now);
  }

  private static LongUnaryOperator jump(long from, long to) {
    return time -> time == from ? to : time + 1;
  }

  /** Runs a loop whose clock takes a step whenever it has noted nothing for an iteration. */
  private void run(TimeUnit unit, LongUnaryOperator step, long end, Consumer<Tasks> main) {
    events.clear();
    now = 0;
    eventsSeen = -1;
    Loop.builder()
        .clock(() -> ORIGIN_NANOS + unit.toNanos(now))
        .run(
            loop -> {
              Tasks.Pool pool = library.from(loop);
              main.accept(onWorker ? pool.worker() : pool);
              loop.onIdle(() -> advance(loop, step, end));
            });
  }

  private void advance(Loop loop, LongUnaryOperator step, long end) {
    if (now >= end) {
      loop.close();
    } else if (eventsSeen == events.size()) {
      now = step.applyAsLong(now);
      eventsSeen = -1;
    } else {
      eventsSeen = events.size();
    }
  }
}
