package io.phaseloop.bench.scheduling;

import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Whole pipelines on the shared schedulers, per element. */
public class OperatorBench extends SharedSchedulers {
  private static final int HOPS = 2_000;
  private static final int ELEMENTS = 50_000;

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
