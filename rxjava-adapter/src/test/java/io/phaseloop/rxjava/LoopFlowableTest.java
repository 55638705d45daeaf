package io.phaseloop.rxjava;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.AbortController;
import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TextStreams;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.stream.WritableStream;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LoopFlowableTest {
  private final Loop loop = Loop.start("flowable");
  private final RuntimeException failure = new RuntimeException("X");

  @AfterEach
  void closeLoop() {
    loop.close();
  }

  @Test
  void signalDisposesWhatAPromiseWaitsFor() {
    List<String> events = new ArrayList<>();
    Single<String> never = Single.<String>never().doOnDispose(() -> events.add("disposed"));
    Loop.run(
        own -> {
          AbortController controller = new AbortController();
          AbortSignal signal = controller.signal();
          for (Promise<?> each :
              List.of(
                  LoopFlowable.toPromise(never, signal),
                  LoopFlowable.toPromise(never.toMaybe(), signal),
                  LoopFlowable.toPromise(never.ignoreElement(), signal))) {
            each.thenRun(() -> {})
                .catchAccept(error -> events.add(error.getClass().getSimpleName()));
          }
          LoopFlowable.toPromise(Single.just("value"), signal)
              .thenAccept(events::add)
              .thenRun(controller::abort);
        });
    assertThat(events.stream().sorted())
        .containsExactly(
            "AbortException",
            "AbortException",
            "AbortException",
            "disposed",
            "disposed",
            "disposed",
            "value");
  }

  @Test
  void repeatReopensAndTakeCloses() {
    AtomicInteger opens = new AtomicInteger();
    CompletableFuture<Void> secondClosed = new CompletableFuture<>();
    Flowable<Integer> numbers =
        LoopFlowable.read(
            loop,
            () -> {
              ReadableStream<Integer> stream = ReadableStream.from(List.of(1, 2, 3));
              if (opens.incrementAndGet() == 2) {
                stream.onClose(() -> secondClosed.complete(null));
              }
              return stream;
            });
    assertThat(opens).hasValue(0);
    assertThat(numbers.repeat().take(4).toList().blockingGet()).containsExactly(1, 2, 3, 1);
    secondClosed.join();
    assertThat(opens).hasValue(2);
  }

  @Test
  void writeTakesASourceOnAnotherThreadAtTheSinksPace() {
    List<Integer> written = new ArrayList<>();
    AtomicInteger made = new AtomicInteger();
    Flowable<Integer> source = Flowable.range(0, 2000);
    LoopFlowable.write(
            source.doOnNext(number -> made.incrementAndGet()).subscribeOn(Schedulers.io()),
            loop,
            () ->
                WritableStream.<Integer>ofAsync(
                    number -> {
                      assertThat(made.get() - written.size()).isLessThanOrEqualTo(16);
                      written.add(number);
                      return loop.immediate();
                    }))
        .blockingAwait();
    assertThat(written).isEqualTo(source.toList().blockingGet());
  }

  @Test
  void errorsArriveAsThemselves() {
    assertThatThrownBy(
            LoopFlowable.write(Flowable.error(failure), loop, () -> WritableStream.of(any -> {}))
                ::blockingAwait)
        .isSameAs(failure);
    assertThatThrownBy(LoopFlowable.single(loop, () -> Promise.reject(failure))::blockingGet)
        .isSameAs(failure);
    assertThatThrownBy(LoopFlowable.completable(loop, () -> Promise.reject(failure))::blockingAwait)
        .isSameAs(failure);
  }

  @Test
  void aSingleNeedsAValueAndACompletableDoesNot() {
    assertThat(LoopFlowable.single(loop, () -> Promise.resolve(7)).blockingGet()).isEqualTo(7);
    assertThatThrownBy(LoopFlowable.single(loop, () -> loop.immediate())::blockingGet)
        .isInstanceOf(NoSuchElementException.class);
    LoopFlowable.completable(loop, () -> loop.immediate()).blockingAwait();
  }

  @Test
  void disposingAbortsTheWork() {
    CompletableFuture<Void> begun = new CompletableFuture<>();
    CompletableFuture<Throwable> aborted = new CompletableFuture<>();
    Disposable waiting =
        LoopFlowable.completable(
                loop,
                disposed -> {
                  begun.complete(null);
                  return loop.delay(Duration.ofHours(1), disposed)
                      .whenSettled(done -> {}, aborted::complete);
                })
            .subscribe();
    begun.join();
    waiting.dispose();
    assertThat(aborted.join()).hasMessageContaining("aborted");
  }

  @Test
  void batchesOfLinesAreParsedInParallel() {
    ByteBuffer chunk = ByteBuffer.wrap("1\n2\n3\n".getBytes(UTF_8));
    int sum =
        Flowable.fromIterable(Collections.nCopies(500, chunk))
            .compose(LoopFlowable.through(loop, TextStreams::lineBatches))
            .parallel()
            .runOn(Schedulers.computation())
            .map(lines -> lines.stream().mapToInt(Integer::parseInt).sum())
            .reduce(Integer::sum)
            .blockingSingle();
    assertThat(sum).isEqualTo(3000);
  }

  @Test
  void observeOnMovesToTheLoopAndBoundsItsBufferInBytes() {
    AtomicInteger made = new AtomicInteger();
    Flowable<Boolean> onLoop =
        Flowable.range(0, 300)
            .map(number -> ByteBuffer.allocate(1000))
            .doOnNext(block -> made.incrementAndGet())
            .subscribeOn(Schedulers.io())
            .compose(LoopFlowable.observeOn(loop, HighWaterMark.bytes(4000)))
            .map(block -> loop.inLoop());
    AtomicInteger taken = new AtomicInteger();
    onLoop.blockingSubscribe(
        moved -> {
          assertThat(moved).isTrue();
          assertThat(made.get() - taken.incrementAndGet()).isLessThanOrEqualTo(4 + 8);
        },
        error -> taken.set(-1),
        1);
    assertThat(taken).hasValue(300);
  }

  @Test
  void bytesAreCopiedBetweenStreamsOnlyIfAnOperatorStandsInBetween() {
    ByteBuffer bytes = ByteBuffer.allocate(8);
    Flowable<ByteBuffer> chunks =
        LoopFlowable.<ByteBuffer>read(loop, () -> ReadableStream.from(List.of(bytes)))
            .compose(LoopFlowable.through(loop, TransformStream::passThrough))
            .compose(LoopFlowable.observeOn(loop, HighWaterMark.bytes()));
    List<ByteBuffer> written = new CopyOnWriteArrayList<>();
    for (Flowable<ByteBuffer> source : List.of(chunks, chunks.map(ByteBuffer::slice))) {
      LoopFlowable.<ByteBuffer>write(source, loop, () -> WritableStream.of(written::add))
          .blockingAwait();
    }

    bytes.put(0, (byte) 1);
    assertThat(written).map(chunk -> (int) chunk.get(0)).containsExactly(1, 0);
  }
}
