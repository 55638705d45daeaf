package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.support.Engines;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Timeouts that do not fire: they cost no wake-up, leave nothing behind and win no race. */
@ParameterizedClass
@EnumSource(Library.class)
final class TimeoutTest {
  private static final int MANY = 100_000;

  @AutoClose private final Fixture fixture = new Fixture();

  /** Stands still unless a test moves it. */
  private final AtomicLong clock = new AtomicLong();

  private final Library library;
  private final Loop loop;
  private final Engine engine;

  TimeoutTest(Library library) {
    this.library = library;
    LoopGroup one = fixture.builder().clock(clock::get).startGroup("timeouts", 1);
    loop = fixture.closeLater(one.next());
    engine = Engines.of(loop);
    fixture.keep(library.install(one));
  }

  @Test
  void onTheLoopTheyNeedNoWakeUp() {
    Disposable busy = fixture.occupy(library.parallel());
    long before = engine.wakeUps();
    CompletableFuture<Integer> completed = CompletableFuture.supplyAsync(this::completeMany, loop);
    CompletableFuture<List<Long>> afterwards =
        CompletableFuture.supplyAsync(
            () -> List.of(engine.wakeUps(), (long) engine.timers().size()), loop);
    busy.dispose();
    assertThat(Waits.valueOf(completed)).isEqualTo(MANY);
    assertThat(Waits.valueOf(afterwards)).containsExactly(before, 0L);
  }

  @Test
  void fromAnotherThreadTheyNeedFewWakeUps() {
    LoopGroup onRealTime = fixture.group(1);
    fixture.keep(library.install(onRealTime));
    assertThat(completeMany()).isEqualTo(MANY);
    assertThat(Engines.of(onRealTime.next()).wakeUps()).isLessThan(100);
    assertThat(Waits.timersOf(onRealTime.next())).isZero();
  }

  @Test
  void cancellingFreesEveryPayloadThoughTheHandlesAreKept() {
    Tasks.Pool pool = library.parallel();
    Tasks worker = pool.worker();
    List<Reference<?>> payloads = new ArrayList<>();
    List<Disposable> timers = new ArrayList<>();
    for (int i = 0; i < MANY; i++) {
      timers.add((i % 2 == 0 ? pool : worker).after(Payload.watchedBy(payloads), 1, HOURS));
    }
    assertThat(Waits.timersOf(loop)).isEqualTo(MANY);
    loop.execute(() -> timers.subList(0, MANY / 2).forEach(Disposable::dispose));
    Disposable busy = fixture.occupy(pool);
    timers.subList(MANY / 2, MANY).forEach(Disposable::dispose);
    Waits.untilCollected(payloads);
    busy.dispose();
    Waits.threadOf(task -> loop.execute(() -> loop.setImmediate(() -> loop.execute(task))));
    assertThat(Waits.on(loop, engine.timers()::size)).isZero();
    assertThat(timers).allMatch(Disposable::isDisposed);
  }

  @Test
  void aResultThatWasQueuedInTimeWinsHoweverLateTheLoopIs() {
    Duration limit = Duration.ofMillis(10);
    Disposable busy = fixture.occupy(library.parallel());
    // More than one poll phase can run, so timers come due with results still waiting.
    for (int i = 0; i < MANY; i++) {
      loop.execute(Waits.NOTHING);
    }
    Publisher<Integer> result = library.timeout(library.hop(Mono.just(1)), limit);
    CompletableFuture<Long> results = Flux.range(0, 200).flatMap(i -> result).count().toFuture();
    CompletableFuture<Object> late = Mono.from(library.timeout(Mono.never(), limit)).toFuture();
    clock.addAndGet(Duration.ofSeconds(1).toNanos());
    busy.dispose();
    assertThat(Waits.valueOf(results)).isEqualTo(200);
    assertThat(late)
        .failsWithin(Waits.LIMIT)
        .withThrowableThat()
        .withCauseInstanceOf(TimeoutException.class);
  }

  /** Returns how many sources completed under their timeout. */
  private int completeMany() {
    AtomicInteger completed = new AtomicInteger();
    for (int i = 0; i < MANY; i++) {
      Sinks.One<Integer> source = Sinks.one();
      Flux.from(library.timeout(source.asMono(), Duration.ofSeconds(30)))
          .subscribe(completed::addAndGet);
      source.tryEmitValue(1).orThrow();
    }
    return completed.get();
  }
}
