package io.phaseloop.bench.streams;

import io.phaseloop.Loop;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.reactor.LoopFlux;
import io.phaseloop.rxjava.LoopFlowable;
import io.phaseloop.stream.Buffers;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.stream.WritableStream;
import io.reactivex.rxjava3.core.Flowable;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import reactor.core.publisher.Flux;

/**
 * A source, three synchronous stages and a sink, per chunk. Through an adapter, a chunk crosses the
 * bridge into and out of every stage. The twins for Node are in streams.js.
 */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters.
public class StageBench {
  private static final int CHUNKS = 20_000;

  @Param("pipeTo")
  public String api;

  @Param("1024")
  public int size;

  /** Node's stages copy nothing. */
  @Param("KEEP")
  public Buffers buffers;

  private final Loop loop = Loop.builder().daemon(true).start("phaseloop");

  private interface Stage<T> extends ThrowingSupplier<TransformStream<T, T>> {}

  @Benchmark
  @OperationsPerInvocation(CHUNKS)
  public void objects() {
    List<Stage<Item>> stages =
        List.of(
            () -> TransformStream.of((item, push) -> push.accept(new Item(item.value() + 1))),
            () -> TransformStream.of((item, push) -> push.accept(new Item(item.value() * 2))),
            () -> TransformStream.of((item, push) -> push.accept(new Item(item.value() - 1))));
    Tally tally = new Tally();
    run(Item::new, HighWaterMark.objects(), stages, item -> tally.add(item.value()));
    tally.expect((long) CHUNKS * CHUNKS);
  }

  @Benchmark
  @OperationsPerInvocation(CHUNKS)
  public void bytes() {
    ByteBuffer bytes = ByteBuffer.allocate(size);
    Stage<ByteBuffer> stage = TransformStream::passThrough;
    Tally tally = new Tally();
    run(
        index -> bytes.duplicate(),
        HighWaterMark.bytes(),
        List.of(stage, stage, stage),
        chunk -> tally.add(chunk.remaining()));
    tally.expect((long) CHUNKS * size);
  }

  private <T> void run(
      IntFunction<T> chunks,
      HighWaterMark<? super T> mark,
      List<Stage<T>> stages,
      Consumer<T> sink) {
    switch (api) {
      case "pipeTo" ->
          loop.call(
                  () -> {
                    ReadableStream<T> stream = new Source<>(chunks, mark);
                    for (Stage<T> stage : stages) {
                      stream = stream.pipeThrough(stage.get());
                    }
                    return stream.pipeTo(WritableStream.<T>of(sink::accept));
                  })
              .join();
      case "LoopFlux" -> {
        Flux<T> flux = Flux.range(0, CHUNKS).map(chunks::apply);
        for (Stage<T> stage : stages) {
          flux = flux.transform(LoopFlux.<T, T>through(loop, stage, buffers));
        }
        flux.doOnNext(sink).then().block();
      }
      case "LoopFlowable" -> {
        Flowable<T> flowable = Flowable.range(0, CHUNKS).map(chunks::apply);
        for (Stage<T> stage : stages) {
          flowable = flowable.compose(LoopFlowable.<T, T>through(loop, stage, buffers));
        }
        flowable.doOnNext(sink::accept).ignoreElements().blockingAwait();
      }
      default -> throw new IllegalArgumentException(api);
    }
  }

  private static final class Source<T> extends ReadableStream<T> {
    private final IntFunction<T> chunks;
    private int index;

    Source(IntFunction<T> chunks, HighWaterMark<? super T> mark) {
      super(mark);
      this.chunks = chunks;
    }

    @Override
    protected void doRead() {
      while (index < CHUNKS) {
        if (!push(chunks.apply(index++))) {
          return;
        }
      }
      pushEnd();
    }
  }
}
