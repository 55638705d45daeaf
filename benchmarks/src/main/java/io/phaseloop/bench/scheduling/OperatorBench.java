package io.phaseloop.bench.scheduling;

import io.phaseloop.reactor.LoopSchedulers;
import io.phaseloop.rxjava.LoopRxSchedulers;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** Whole pipelines on the shared schedulers, with and without {@code install()}, per element. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls the set-up.
public class OperatorBench {
  private static final int HOPS = 2_000;
  private static final int ELEMENTS = 50_000;

  @Param("reactor")
  public String api;

  @Param("phaseloop")
  public String engine;

  private boolean isReactor;
  private Scheduler parallel;
  private io.reactivex.rxjava3.core.Scheduler computation;

  @Setup
  @SuppressWarnings("CheckReturnValue") // The fork ends installed.
  public void open() {
    isReactor = api.equals("reactor");
    if (engine.equals("phaseloop") && isReactor) {
      LoopSchedulers.install();
    } else if (engine.equals("phaseloop")) {
      LoopRxSchedulers.install();
    }
    boolean overNetty = engine.equals("netty");
    parallel = overNetty ? Lanes.reactor(engine) : Schedulers.parallel();
    computation =
        overNetty ? Lanes.rxJava(engine) : io.reactivex.rxjava3.schedulers.Schedulers.computation();
  }

  @Benchmark
  @OperationsPerInvocation(HOPS)
  public @Nullable Integer concatMapSubscribeOn() {
    return isReactor
        ? Flux.range(0, HOPS).concatMap(i -> Mono.just(i).subscribeOn(parallel)).blockLast()
        : Flowable.range(0, HOPS)
            .concatMapSingle(i -> Single.just(i).subscribeOn(computation))
            .blockingLast();
  }

  @Benchmark
  @OperationsPerInvocation(ELEMENTS)
  public @Nullable Integer timeout() {
    return isReactor
        ? Flux.range(0, ELEMENTS).timeout(Duration.ofSeconds(30), parallel).blockLast()
        : Flowable.range(0, ELEMENTS).timeout(30, TimeUnit.SECONDS, computation).blockingLast();
  }

  @Benchmark
  @OperationsPerInvocation(ELEMENTS)
  public @Nullable Integer publishOn() {
    return isReactor
        ? Flux.range(0, ELEMENTS).hide().subscribeOn(parallel).publishOn(parallel).blockLast()
        : Flowable.range(0, ELEMENTS)
            .subscribeOn(computation)
            .observeOn(computation)
            .blockingLast();
  }
}
