package io.phaseloop.tck.schedulers;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.internal.probe.Probe;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.internal.watch.CallbackNames;
import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.rxjava.LoopRxSchedulers;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** A scheduler's task is named after the user's function in its pipeline. */
@SuppressWarnings({"CheckReturnValue", "RxReturnValueIgnored"})
class OperatorNamesTest {
  private static final String LAMBDA = "lambda in " + OperatorNamesTest.class.getName();
  private static final Duration SOON = Duration.ofMillis(1);

  @Test
  void reactor() {
    assertFirstTaskIsNamed(
        LAMBDA,
        LoopSchedulers::from,
        List.<Consumer<Scheduler>>of(
            on -> on.schedule(() -> {}),
            on -> on.createWorker().schedule(() -> {}, 1, MILLISECONDS),
            on -> Mono.delay(SOON, on).hide().map(n -> n).subscribe(),
            on -> Mono.fromCallable(() -> 1).subscribeOn(on).subscribe(),
            on -> Mono.fromRunnable(() -> {}).hide().subscribeOn(on).subscribe(),
            on -> Flux.range(1, 3).publishOn(on).filter(n -> true).subscribe(),
            on -> Flux.interval(SOON, on).take(1).subscribe(n -> {})));
  }

  @Test
  void rxJava() {
    assertFirstTaskIsNamed(
        LAMBDA,
        LoopRxSchedulers::from,
        List.<Consumer<io.reactivex.rxjava3.core.Scheduler>>of(
            on -> on.scheduleDirect(() -> {}),
            on -> Flowable.timer(1, MILLISECONDS, on).map(n -> n).subscribe(),
            on -> Single.fromCallable(() -> 1).subscribeOn(on).subscribe(),
            on -> Observable.fromCallable(() -> 1).subscribeOn(on).subscribe(),
            on -> Observable.just(1).observeOn(on).subscribe(n -> {})));
  }

  @Test
  void aPipelineWithNoFunctionIsNamedAfterItsOperator() {
    assertFirstTaskIsNamed(
        "reactor.core.publisher.MonoDelay$MonoDelayRunnable",
        LoopSchedulers::from,
        List.<Consumer<Scheduler>>of(on -> Mono.delay(SOON, on).subscribe()));
  }

  private static <S> void assertFirstTaskIsNamed(
      String name, Function<Loop, S> scheduler, List<Consumer<S>> programs) {
    List<String> firsts = new ArrayList<>();
    for (Consumer<S> program : programs) {
      List<String> names = new ArrayList<>();
      Loop.run(
          loop -> {
            Engines.of(loop)
                .probes()
                .attach(
                    new Probe(false) {
                      @Override
                      protected void begin(Kind kind, Object callback) {
                        names.add(CallbackNames.of(callback));
                      }
                    });
            program.accept(scheduler.apply(loop));
          });
      firsts.add(names.get(0));
    }
    assertThat(firsts).containsOnly(name);
  }
}
