package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.MDC;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.util.context.Context;
import reactor.util.retry.Retry;

/** A request's values follow it over hops and timers, and stay behind on no thread. */
@ParameterizedClass
@EnumSource(Setup.class)
final class ContextTest {
  private static final ThreadLocal<String> USER = new ThreadLocal<>();
  private static final Duration SOON = Duration.ofMillis(1);
  private static final String NO_VALUES = "null/null";
  private static final int REQUESTS = 20;

  @AutoClose private final Fixture fixture = new Fixture();
  private final Setup setup;

  ContextTest(Setup setup) {
    this.setup = setup;
  }

  @BeforeEach
  void registerThreadLocals() {
    ContextRegistry registry = ContextRegistry.getInstance();
    registry.registerThreadLocalAccessor("user", USER);
    registry.registerThreadLocalAccessor(new Slf4jThreadLocalAccessor());
    fixture.keep(() -> registry.removeThreadLocalAccessor("user"));
    fixture.keep(() -> registry.removeThreadLocalAccessor(Slf4jThreadLocalAccessor.KEY));
  }

  @Test
  void reactorsContextArrivesAndThreadLocalsDoNotUnlessAsked() {
    Tasks.Pool pool = setup.open(Library.REACTOR, fixture);
    Mono<String> read =
        Mono.deferContextual(context -> Mono.just(context.get("user") + " " + threadLocals()));
    assertEachRequestSees(pool, read, "%d " + NO_VALUES);
  }

  @Test
  void automaticPropagationRestoresThreadLocalsAndTheMdcFromReactorsContext() {
    propagateAutomatically();
    Tasks.Pool pool = setup.open(Library.REACTOR, fixture);
    assertEachRequestSees(pool, Mono.fromCallable(ContextTest::threadLocals), "%1$d/trace-%1$d");
    assertNothingStaysOn(pool);
  }

  @Test
  void automaticPropagationCarriesThemIntoPlainReactorTasks() {
    propagateAutomatically();
    assertTasksSeeTheSubmittersValues(setup.open(Library.REACTOR, fixture));
  }

  @Test
  void aScheduleHandlerCarriesThemIntoPlainRxJavaTasks() {
    propagateInRxJava();
    assertTasksSeeTheSubmittersValues(setup.open(Library.RXJAVA, fixture));
  }

  @Test
  void aScheduleHandlerCarriesThemThroughRxJavaOperators() {
    propagateInRxJava();
    RxPool pool = (RxPool) setup.open(Library.RXJAVA, fixture);
    var scheduler = pool.scheduler();
    Flowable<String> seen =
        Flowable.interval(1, MILLISECONDS, scheduler)
            .onBackpressureBuffer()
            .skip(2)
            .take(1)
            .subscribeOn(scheduler)
            .observeOn(scheduler)
            .delay(1, MILLISECONDS, scheduler)
            .concatMapSingle(tick -> Single.timer(1, MILLISECONDS, scheduler))
            .concatMap(
                tick -> Flowable.never().timeout(1, MILLISECONDS, scheduler, Flowable.just(1)))
            .map(item -> threadLocals());
    List<String> perRequest =
        Waits.all(Flux.range(0, REQUESTS).flatMapSequential(id -> subscribedAs(id, seen)));
    assertThat(perRequest)
        .isEqualTo(Waits.all(Flux.range(0, REQUESTS).map("%1$d/trace-%1$d"::formatted)));
    assertNothingStaysOn(pool);
  }

  /** Runs many requests at once, and reads after every kind of hop and timer. */
  private static void assertEachRequestSees(Tasks.Pool pool, Mono<String> read, String format) {
    Scheduler scheduler = ((ReactorPool) pool).scheduler();
    List<Mono<?>> hops =
        List.of(
            Mono.just(1).publishOn(scheduler),
            Mono.just(1).hide().subscribeOn(scheduler),
            Flux.range(0, 3).publishOn(scheduler).last(),
            Flux.range(0, 8).parallel(2).runOn(scheduler).sequential().last(),
            Mono.delay(SOON, scheduler),
            Mono.just(1).delayElement(SOON, scheduler),
            Flux.just(1).delaySequence(SOON, scheduler).last(),
            Flux.interval(SOON, scheduler).elementAt(2),
            Flux.just(1).concatWith(Mono.never()).bufferTimeout(2, SOON, scheduler).next(),
            Mono.never().timeout(SOON, Mono.just(1), scheduler),
            Mono.error(IllegalStateException::new)
                .retryWhen(Retry.fixedDelay(2, SOON).scheduler(scheduler))
                .onErrorReturn(1));
    Flux<String> request = Flux.fromIterable(hops).concatMap(hop -> hop.flatMap(item -> read));
    List<List<String>> seen =
        Waits.all(
            Flux.range(0, REQUESTS)
                .flatMapSequential(id -> request.collectList().contextWrite(contextOf(id))));
    for (int id = 0; id < REQUESTS; id++) {
      assertThat(seen.get(id)).hasSameSizeAs(hops).containsOnly(format.formatted(id));
    }
  }

  private void assertTasksSeeTheSubmittersValues(Tasks.Pool pool) {
    for (Tasks tasks : List.of(pool, pool.worker())) {
      List<Executor> kinds =
          List.of(
              tasks::now,
              task -> tasks.after(task, 1, MILLISECONDS),
              task -> fixture.keep(tasks.every(task, 1, 1, MILLISECONDS)));
      for (Executor kind : kinds) {
        Disposable values = setThreadLocals(7);
        assertThat(Waits.on(kind, ContextTest::threadLocals)).isEqualTo("7/trace-7");
        values.dispose();
      }
    }
    assertNothingStaysOn(pool);
  }

  /** With the hooks gone, a task sees whatever was left on its thread. */
  private static void assertNothingStaysOn(Tasks.Pool pool) {
    Hooks.disableAutomaticContextPropagation();
    Library.RXJAVA.onSchedule(UnaryOperator.identity()).dispose();
    for (int i = 0; i < 3 * Runtime.getRuntime().availableProcessors(); i++) {
      assertThat(Waits.on(pool::now, ContextTest::threadLocals)).isEqualTo(NO_VALUES);
    }
  }

  private void propagateAutomatically() {
    Hooks.enableAutomaticContextPropagation();
    fixture.keep(Hooks::disableAutomaticContextPropagation);
  }

  private void propagateInRxJava() {
    ContextSnapshotFactory snapshots = ContextSnapshotFactory.builder().build();
    fixture.keep(Library.RXJAVA.onSchedule(task -> snapshots.captureAll().wrap(task)));
  }

  private static Mono<String> subscribedAs(int id, Flowable<String> source) {
    Disposable values = setThreadLocals(id);
    Mono<String> result = Mono.fromCompletionStage(source.singleOrErrorStage());
    values.dispose();
    return result;
  }

  private static Context contextOf(int id) {
    return Context.of("user", "" + id, Slf4jThreadLocalAccessor.KEY, Map.of("id", "trace-" + id));
  }

  private static Disposable setThreadLocals(int id) {
    USER.set("" + id);
    MDC.put("id", "trace-" + id);
    return () -> {
      USER.remove();
      MDC.clear();
    };
  }

  private static String threadLocals() {
    return USER.get() + "/" + MDC.get("id");
  }
}
