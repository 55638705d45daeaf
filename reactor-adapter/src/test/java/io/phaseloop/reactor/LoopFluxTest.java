package io.phaseloop.reactor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TextStreams;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.stream.WritableStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;
import reactor.util.context.Context;

class LoopFluxTest {
  private final Loop loop = Loop.start("flux");
  private final RuntimeException failure = new RuntimeException("X");
  private final List<Object> seen = new CopyOnWriteArrayList<>();

  @AfterEach
  void closeLoop() {
    loop.close();
  }

  /** Waits until the loop has run what it was handed, and what that queued in turn. */
  private void settle() {
    for (int i = 0; i < 3; i++) {
      loop.call(loop::immediate).join();
    }
  }

  private static <T> WritableStream<T> stuck(int mark) {
    return WritableStream.ofAsync(
        HighWaterMark.objects(mark), chunk -> Promise.withResolvers().promise());
  }

  @Test
  void operatorRefusesANullLoopAtTheCall() {
    assertThatThrownBy(() -> LoopFlux.through(null, TextStreams::lines))
        .hasMessage("loop must not be null");
    assertThatThrownBy(() -> LoopFlux.publishOn(null, HighWaterMark.objects()))
        .hasMessage("loop must not be null");
  }

  @Test
  void eachSubscriptionOpensTheStreamAgainAfterTheLastHasClosed() {
    Flux<Integer> numbers =
        LoopFlux.read(
            loop,
            () -> {
              seen.add("open " + loop.inLoop());
              if (seen.size() == 1) {
                throw failure;
              }
              ReadableStream<Integer> stream = ReadableStream.from(List.of(1, 2));
              stream.onClose(() -> seen.add("close"));
              return stream;
            });
    assertThat(seen).isEmpty();
    assertThat(numbers.retry(1).repeat(1).collectList().block()).containsExactly(1, 2, 1, 2);
    assertThat(seen).containsExactly("open true", "open true", "close", "open true", "close");
  }

  @Test
  void cancellingDiscardsWhatWasBufferedAndCancelsTheSource() {
    Flux<Integer> source = Flux.range(0, 100).doOnCancel(() -> seen.add("cancel"));
    Flux<Integer> numbers =
        source
            .transform(LoopFlux.publishOn(loop, HighWaterMark.objects(4)))
            .doOnDiscard(Integer.class, seen::add);
    StepVerifier.create(numbers, 0).then(this::settle).thenCancel().verify();
    settle();
    assertThat(seen).containsExactly(0, 1, 2, 3, "cancel");
  }

  @Test
  void writeCompletesOnceEverythingIsWrittenAndShowsTheSourceItsContext() {
    Flux<Integer> source = Flux.deferContextual(context -> Flux.range(0, context.get("count")));
    LoopFlux.write(
            source.subscribeOn(Schedulers.boundedElastic()),
            loop,
            () -> WritableStream.ofAsync(chunk -> loop.immediate().thenRun(() -> seen.add(chunk))))
        .contextWrite(Context.of("count", 500))
        .block();
    assertThat(seen).isEqualTo(Flux.range(0, 500).collectList().block());
  }

  @Test
  void aFailureOnEitherSideOfWriteArrivesAsItself() {
    Mono<Void> failingSink =
        LoopFlux.write(
            Flux.range(0, 100).doOnCancel(() -> seen.add("cancel")),
            loop,
            () -> WritableStream.ofAsync(chunk -> Promise.reject(failure)));
    assertThatThrownBy(failingSink::block).isSameAs(failure);
    assertThat(seen).containsExactly("cancel");
    assertThatThrownBy(LoopFlux.write(Flux.error(failure), loop, () -> stuck(1))::block)
        .isSameAs(failure);
  }

  @Test
  void cancellingWriteDestroysTheSinkAndDiscardsItsQueue() {
    AtomicReference<WritableStream<Integer>> sink = new AtomicReference<>();
    Disposable writing =
        LoopFlux.write(Flux.range(0, 100), loop, () -> sink.updateAndGet(none -> stuck(3)))
            .doOnDiscard(Integer.class, seen::add)
            .subscribe();
    settle();
    writing.dispose();
    settle();
    assertThat(sink.get().isDestroyed()).isTrue();
    assertThat(seen).containsExactly(1, 2);
    loop.call(() -> sink.get().finished().catchError(aborted -> null)).join();
    assertThat(sink.get().isClosed()).isTrue();
  }

  @Test
  void aMonoHasThePromisesOutcome() {
    assertThat(LoopFlux.mono(loop, () -> Promise.resolve("a")).block()).isEqualTo("a");
    assertThat(LoopFlux.mono(loop, () -> loop.immediate()).blockOptional()).isEmpty();
    assertThatThrownBy(LoopFlux.mono(loop, () -> Promise.reject(failure))::block).isSameAs(failure);
  }

  @Test
  void aMonoThatIsCancelledWhileTheLoopIsBusyNeverBegins() {
    CompletableFuture<Void> busy = new CompletableFuture<>();
    loop.execute(busy::join);
    LoopFlux.mono(loop, () -> Promise.resolve(seen.add("begun"))).subscribe().dispose();
    busy.complete(null);
    settle();
    assertThat(seen).isEmpty();
  }

  @Test
  void cancellingAMonoAbortsItsSignalAndDiscardsALateValue() {
    AtomicReference<AbortSignal> signal = new AtomicReference<>();
    AtomicReference<Resolvers<String>> result = new AtomicReference<>();
    Disposable waiting =
        LoopFlux.<String>mono(
                loop,
                cancelled -> {
                  signal.set(cancelled);
                  return result.updateAndGet(none -> Promise.withResolvers()).promise();
                })
            .doOnDiscard(String.class, seen::add)
            .subscribe();
    settle();
    assertThat(signal.get().isAborted()).isFalse();
    waiting.dispose();
    loop.execute(() -> result.get().resolve("late"));
    settle();
    assertThat(signal.get().isAborted()).isTrue();
    assertThat(seen).containsExactly("late");
  }

  @Test
  void throughRunsARecycledBufferThroughAStage() {
    ByteBuffer recycled = ByteBuffer.allocate(8);
    Flux<String> lines =
        Flux.just("one\ntw", "o\nthr", "ee\n")
            .map(text -> recycled.clear().put(text.getBytes(UTF_8)).flip())
            .subscribeOn(Schedulers.boundedElastic())
            .transform(LoopFlux.through(loop, TextStreams::lines));
    assertThat(lines.repeat(1).collectList().block())
        .containsExactly("one", "two", "three", "one", "two", "three");
  }

  @Test
  void anErrorFollowsTheElementsBeforeIt() {
    Flux<Integer> source = Flux.range(0, 1030).concatWith(Mono.error(failure));
    HighWaterMark<Object> mark = HighWaterMark.objects(64);
    for (Flux<Integer> moved :
        List.of(
            source.transform(LoopFlux.publishOn(loop, mark)),
            source.transform(
                LoopFlux.through(loop, () -> TransformStream.<Integer>passThrough(mark))))) {
      StepVerifier.create(moved, 1000)
          .expectNextCount(1000)
          .then(this::settle)
          .thenRequest(30)
          .expectNextCount(30)
          .verifyErrorSatisfies(error -> assertThat(error).isSameAs(failure));
    }
  }

  @Test
  void publishOnHoldsItsWeightAndOneBatchWhateverTheCount() {
    for (int size : new int[] {10, 10_000}) {
      AtomicInteger made = new AtomicInteger();
      Flux<byte[]> blocks =
          Flux.<byte[]>generate(sink -> sink.next(new byte[size]))
              .doOnNext(block -> made.incrementAndGet())
              .transform(
                  LoopFlux.publishOn(
                      loop, HighWaterMark.<byte[]>weighed(5000, block -> block.length)));
      StepVerifier.create(blocks, 0).then(this::settle).thenCancel().verify();
      assertThat(made.get()).isBetween(5000 / size, 5000 / size + 8);
    }
  }

  @Test
  void publishOnKeepsTheOrderOfAnotherThreadsElements() {
    AtomicInteger next = new AtomicInteger();
    Flux.range(0, 200_000)
        .subscribeOn(Schedulers.boundedElastic())
        .transform(LoopFlux.publishOn(loop, HighWaterMark.objects(256)))
        .publishOn(Schedulers.single(), 7)
        .doOnNext(number -> assertThat(number).isEqualTo(next.getAndIncrement()))
        .blockLast();
    assertThat(next).hasValue(200_000);
  }

  @Test
  void aPipelineKeepsLoopRunAlive() {
    Loop.run(
        own ->
            LoopFlux.write(
                    Flux.interval(Duration.ofMillis(1)).take(3),
                    own,
                    () -> WritableStream.of(seen::add))
                .subscribe(null, null, () -> seen.add("done")));
    assertThat(seen).containsExactly(0L, 1L, 2L, "done");
  }

  @Test
  void cancellingDiscardsWhatEveryStageOfAPipelineHeld() {
    AtomicInteger made = new AtomicInteger();
    Flux<Integer> numbers =
        LoopFlux.read(
            loop,
            () ->
                ReadableStream.<Integer>generate(() -> Promise.resolve(made.incrementAndGet()))
                    .pipeThrough(TransformStream.<Integer>passThrough(HighWaterMark.objects(2)))
                    .pipeThrough(TransformStream.<Integer>passThrough(HighWaterMark.objects(2))));
    StepVerifier.create(numbers.doOnDiscard(Integer.class, seen::add), 0)
        .then(this::settle)
        .thenCancel()
        .verify();
    settle();
    assertThat(seen).doesNotHaveDuplicates().hasSize(made.get());
  }

  @Test
  void aStageThatEndsBeforeItsSourceCancelsThat() {
    Flux<String> first =
        Flux.just("a")
            .concatWith(Flux.never())
            .doOnCancel(() -> seen.add("cancelled"))
            .transform(LoopFlux.<String, String>through(loop, FirstChunk::new));
    assertThat(first.collectList().block()).containsExactly("a");
    assertThat(seen).containsExactly("cancelled");
  }

  @Test
  void retryingOnALoopThatIsClosingEndsInAnError() {
    Mono<Object> stuck = LoopFlux.mono(loop, () -> Promise.withResolvers().promise());
    CompletableFuture<Object> outcome = stuck.retry(10).toFuture();
    Disposable endless = stuck.retry().subscribe();
    settle();
    loop.close();
    endless.dispose();
    assertThatThrownBy(() -> outcome.getNow("no signal"))
        .hasCauseInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void aClosedLoopIsAnErrorSignal() {
    loop.close();
    StepVerifier.create(LoopFlux.read(loop, () -> ReadableStream.from(List.of(1))))
        .verifyError(RejectedExecutionException.class);
  }

  @Test
  void bytesAreCopiedBetweenStreamsOnlyIfAnOperatorStandsInBetween() {
    ByteBuffer bytes = ByteBuffer.allocate(8);
    Flux<ByteBuffer> chunks =
        LoopFlux.<ByteBuffer>read(loop, () -> ReadableStream.from(List.of(bytes)))
            .transform(LoopFlux.through(loop, TransformStream::passThrough))
            .transform(LoopFlux.publishOn(loop, HighWaterMark.bytes()));
    List<ByteBuffer> written = new CopyOnWriteArrayList<>();
    for (Flux<ByteBuffer> source : List.of(chunks, chunks.map(ByteBuffer::slice))) {
      LoopFlux.<ByteBuffer>write(source, loop, () -> WritableStream.of(written::add)).block();
    }

    bytes.put(0, (byte) 1);
    assertThat(written).map(chunk -> (int) chunk.get(0)).containsExactly(1, 0);
  }

  private static final class FirstChunk extends TransformStream<String, String> {
    FirstChunk() {
      super(HighWaterMark.objects(), HighWaterMark.objects());
    }

    @Override
    protected void doTransform(String chunk, Callback done) {
      push(chunk);
      pushEnd();
      done.done();
    }
  }
}
