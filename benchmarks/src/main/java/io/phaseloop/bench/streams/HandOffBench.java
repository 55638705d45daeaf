package io.phaseloop.bench.streams;

import io.phaseloop.Loop;
import io.phaseloop.reactor.LoopFlux;
import io.phaseloop.rxjava.LoopFlowable;
import io.phaseloop.stream.HighWaterMark;
import io.reactivex.rxjava3.core.Flowable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/**
 * Small objects from a stock scheduler's thread to a consumer on another, per object: through a
 * stream on a loop, or through the library's own operator with a prefetch equal to the mark.
 */
@State(Scope.Benchmark)
public class HandOffBench {
  private static final int ITEMS = 50_000;
  private static final long SUM = (long) ITEMS * (ITEMS - 1) / 2;

  @Param("false")
  public boolean stock;

  @Param("256")
  public int mark;

  private final Loop loop = Loop.builder().daemon(true).start("phaseloop");

  @Benchmark
  @OperationsPerInvocation(ITEMS)
  public void flux() {
    Flux<Item> source = Flux.range(0, ITEMS).map(Item::new).subscribeOn(Schedulers.single());
    Flux<Item> moved =
        stock
            ? source.publishOn(Schedulers.parallel(), mark)
            : source.transform(LoopFlux.publishOn(loop, HighWaterMark.objects(mark)));
    Tally tally = new Tally();
    moved.doOnNext(item -> tally.add(item.value())).then().block();
    tally.expect(SUM);
  }

  @Benchmark
  @OperationsPerInvocation(ITEMS)
  public void flowable() {
    Flowable<Item> source =
        Flowable.range(0, ITEMS)
            .map(Item::new)
            .subscribeOn(io.reactivex.rxjava3.schedulers.Schedulers.single());
    Flowable<Item> moved =
        stock
            ? source.observeOn(io.reactivex.rxjava3.schedulers.Schedulers.computation(), true, mark)
            : source.compose(LoopFlowable.observeOn(loop, HighWaterMark.objects(mark)));
    Tally tally = new Tally();
    moved.doOnNext(item -> tally.add(item.value())).ignoreElements().blockingAwait();
    tally.expect(SUM);
  }
}
