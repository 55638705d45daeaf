package io.phaseloop.bench.scheduling;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import java.time.Duration;
import java.util.ArrayList;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.infra.Blackhole;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Pipelines that use several loops or many timers at once, per element. */
public class PipelineBench extends SharedSchedulers {
  private static final int ELEMENTS = 20_000;
  private static final int CALLS = 500;
  private static final int AT_ONCE = 256;

  /** About a microsecond. */
  private static final int WORK_TOKENS = 500;

  @Benchmark
  @OperationsPerInvocation(ELEMENTS)
  public @Nullable Integer fanOut() {
    return isReactor
        ? Flux.range(0, ELEMENTS)
            .flatMap(i -> Mono.fromCallable(() -> i).hide().subscribeOn(parallel), AT_ONCE)
            .blockLast()
        : Flowable.range(0, ELEMENTS)
            .flatMapSingle(i -> Single.just(i).subscribeOn(computation), false, AT_ONCE)
            .blockingLast();
  }

  @Benchmark
  @OperationsPerInvocation(ELEMENTS)
  public @Nullable Integer rails() {
    return isReactor
        ? Flux.range(0, ELEMENTS)
            .parallel()
            .runOn(parallel)
            .map(PipelineBench::work)
            .sequential()
            .blockLast()
        : Flowable.range(0, ELEMENTS)
            .parallel()
            .runOn(computation)
            .map(PipelineBench::work)
            .sequential()
            .blockingLast();
  }

  @Benchmark
  @OperationsPerInvocation(ELEMENTS)
  public @Nullable Long delays() {
    return isReactor
        ? Flux.range(0, ELEMENTS)
            .flatMap(i -> Mono.delay(Duration.ofMillis(1 + i % 3), parallel), ELEMENTS)
            .blockLast()
        : Flowable.range(0, ELEMENTS)
            .flatMapSingle(i -> Single.timer(1 + i % 3, MILLISECONDS, computation))
            .blockingLast();
  }

  @Benchmark
  @OperationsPerInvocation(ELEMENTS)
  public @Nullable Object batches() {
    return isReactor
        ? Flux.range(0, ELEMENTS).bufferTimeout(10, Duration.ofSeconds(1), parallel).blockLast()
        : Flowable.range(0, ELEMENTS)
            .buffer(1, SECONDS, computation, 10, ArrayList::new, true)
            .blockingLast();
  }

  /** A thread that blocks for each answer, as a servlet would. */
  @Benchmark
  @OperationsPerInvocation(CALLS)
  public void blockingCalls(Blackhole sink) {
    for (int i = 0; i < CALLS; i++) {
      sink.consume(
          isReactor
              ? Mono.just(i).subscribeOn(parallel).timeout(Duration.ofSeconds(5), parallel).block()
              : Single.just(i)
                  .subscribeOn(computation)
                  .timeout(5, SECONDS, computation)
                  .blockingGet());
    }
  }

  private static Integer work(Integer element) {
    Blackhole.consumeCPU(WORK_TOKENS);
    return element;
  }
}
