package io.phaseloop.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.phaseloop.AbortController;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Processor;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

class BridgeTest extends StreamFixture {
  private static Iterable<Integer> count(int limit) {
    return () -> IntStream.range(0, limit).iterator();
  }

  /** Runs an action on another thread and waits for it, so that the loop is busy meanwhile. */
  private static void elsewhere(Runnable action) {
    CompletableFuture.runAsync(action, task -> new Thread(task).start()).join();
  }

  @Test
  void aProcessorThatEndsEarlyCancelsItsSource() {
    List<String> calls = new ArrayList<>();
    List<Integer> output =
        Loop.runAndGet(
            loop -> {
              Processor<Integer, Integer> first =
                  new TransformStream<Integer, Integer>(
                      HighWaterMark.objects(), HighWaterMark.objects()) {
                    @Override
                    protected void doTransform(Integer chunk, Callback done) {
                      push(chunk);
                      pushEnd();
                      done.done();
                    }
                  }.toProcessor();
              Source<Integer> source = new Source<>(HighWaterMark.objects());
              source.onClose(() -> calls.add("source closed"));
              source.toPublisher().subscribe(first);
              source.unshift(1);
              return ReadableStream.from(first).toList();
            });

    assertThat(output).containsExactly(1);
    assertThat(calls).containsExactly("source closed");
  }

  @Test
  void demandOnTheLoopIsServedWithinTheSameDrain() {
    Loop.run(
        loop -> {
          var reader = new Reader<String>();
          watch(ended("a", "b", "c")).toPublisher().subscribe(reader);
          later(
              () -> expect(""),
              () -> reader.request(2),
              () -> expect("next a, next b"),
              () -> reader.request(1),
              () -> expect("next c, end, close, complete"));
        });
  }

  @Test
  void cancelOnTheLoopClosesEveryStageAtOnceAndQuietly() {
    Loop.run(
        loop -> {
          var reader = new Reader<Integer>();
          var source = watch("src ", ReadableStream.from(count(1000)));
          var stage = TransformStream.<Integer>passThrough(HighWaterMark.objects());
          source.pipeThrough(stage).toPublisher().subscribe(reader);
          later(
              () -> {
                reader.cancel();
                log(source.isDestroyed() && stage.isDestroyed());
                reader.request(5);
              });
        });
    expect("true, src close");
  }

  @Test
  void aSubscriberOnAnotherThreadKeepsTheLoopAlive() {
    var reader = new Reader<String>();
    Loop.run(
        loop -> {
          Publisher<String> publisher = ended("a", "b").toPublisher();
          Runnable slowly =
              () -> {
                publisher.subscribe(reader);
                reader.request(1);
                loop.call(loop::immediate).join();
                reader.request(1);
              };
          later(() -> new Thread(slowly).start());
        });
    expect("next a, next b, complete");
  }

  @Test
  void cancelFromAnotherThreadStopsASourceThatNeverPauses() {
    Loop.run(
        loop -> {
          var reader =
              new Reader<Integer>() {
                @Override
                public void onNext(Integer element) {
                  if (element == 5) {
                    elsewhere(this::cancel);
                  }
                }
              };
          watch(ReadableStream.from(count(Integer.MAX_VALUE))).toPublisher().subscribe(reader);
          reader.request(Long.MAX_VALUE);
          reader.request(Long.MAX_VALUE);
        });
    expect("close");
  }

  @Test
  void timersRunWhileAnEndlessSourceFlowsThroughTheBridge() {
    Loop.run(
        loop -> {
          Iterable<Integer> endless = () -> IntStream.generate(() -> 1).iterator();
          var stream = ReadableStream.from(ReadableStream.from(endless).toPublisher());
          watch(stream).resume();
          var eager = watch(ReadableStream.<Integer>from(new Eager()));
          eager.resume();
          var reader =
              new Reader<Integer>() {
                @Override
                public void onNext(Integer element) {}
              };
          watch(ReadableStream.from(endless)).toPublisher().subscribe(reader);
          reader.request(Long.MAX_VALUE);
          for (Runnable stop : List.<Runnable>of(stream::destroy, eager::destroy, reader::cancel)) {
            loop.setTimeout(stop, Duration.ofMillis(1));
          }
        });
    expect("close, close, close");
  }

  @Test
  void anErrorArrivesOnceAsTheSameExceptionEvenAfterTheLoopHasEnded() {
    Publisher<String> publisher =
        Loop.runAndGet(
            loop -> {
              var source = ended("a");
              source.destroy(failure);
              return Promise.resolve(source.toPublisher());
            });
    var reader = new Reader<String>();
    publisher.subscribe(reader);
    assertThat(reader.error).isSameAs(failure);
    expect("error X");
    publisher.subscribe(reader);
    assertThat(reader.error).hasMessageContainingAll("only once", "Publishers.defer");
  }

  @Test
  void aRequestOfZeroFailsTheSubscriberAndClosesTheSource() {
    var reader = new Reader<String>();
    Loop.run(
        loop -> {
          watch(ended("a")).toPublisher().subscribe(reader);
          reader.request(0);
        });
    assertThat(reader.error)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("3.9");
    assertThat(events).hasSize(2).endsWith("close");
  }

  @Test
  void closingTheLoopFailsItsSubscribersAndCancelsItsPublishers() {
    var reader = new Reader<String>();
    var writer = new Writer<String>();
    Loop loop = Loop.start("closing");
    Publisher<String> publisher =
        Publishers.defer(loop, () -> ReadableStream.from(writer, HighWaterMark.objects(3)));
    publisher.subscribe(reader);
    loop.call(loop::immediate).join();
    loop.close();
    assertThat(reader.error).isInstanceOf(RejectedExecutionException.class);
    assertThat(events).hasSize(3).contains("request 3", "cancel");

    var late = new Reader<String>();
    publisher.subscribe(late);
    assertThat(late.error).isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void aFatalErrorOfTheLoopReachesBothEndsToo() {
    var reader = new Reader<String>();
    assertThatThrownBy(
            () ->
                Loop.run(
                    loop -> {
                      ReadableStream.from(new Writer<String>()).toPublisher().subscribe(reader);
                      throw failure;
                    }))
        .isSameAs(failure);
    assertThat(reader.error).isInstanceOf(RejectedExecutionException.class);
    assertThat(events).hasSize(2).contains("cancel");
  }

  @Test
  void aStreamRequestsOnlyOnceItIsReadAndOnlyWhatFits() {
    Loop.run(
        loop -> {
          var writer = new Writer<String>();
          var stream = watch(ReadableStream.from(writer, HighWaterMark.objects(4)));
          later(
              () -> expect(""),
              () -> stream.read(0),
              () -> List.of("a", "b", "c", "d").forEach(writer::send),
              () -> expect("request 4"),
              () -> log(stream.read()),
              stream::destroy);
        });
    expect("request 1, a, cancel, close");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aMarkOfBytesBoundsAPublisherByTheMarkAndOneBatch(boolean onLoop) {
    Loop.run(
        loop -> {
          var writer = new Writer<ByteBuffer>();
          var stream = ReadableStream.from(writer, HighWaterMark.bytes(100_000));
          Runnable flood =
              () -> {
                while (writer.demand.get() > 0) {
                  writer.send(ByteBuffer.allocate(1000));
                }
              };
          stream.read(0);
          (onLoop ? flood : (Runnable) () -> elsewhere(flood)).run();
          later(
              () -> {
                assertThat(stream.readableLength()).isBetween(100_000L, 108_000L);
                assertThat(writer.demand).hasValue(0);
                stream.destroy();
              });
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPublisherThatIgnoresDemandFailsTheStreamAndIsNotBuffered(boolean onLoop) {
    AtomicLong discarded = new AtomicLong();
    Loop.run(
        loop -> {
          var writer = new Writer<Integer>();
          var stream = ReadableStream.from(writer, HighWaterMark.objects(2));
          stream.onDiscard(element -> discarded.incrementAndGet());
          stream.read(0);
          Runnable flood = () -> count(100_000).forEach(writer::send);
          (onLoop ? flood : (Runnable) () -> elsewhere(flood)).run();
          assertThat(discarded).hasValue(99_998);
          outcome(stream.pipeTo(WritableStream.of(this::log)));
        });
    expect("request 2, cancel, 0, 1, failed DEMAND_EXCEEDED");
  }

  @Test
  void buffersThatThePublisherRecyclesStayIntact() {
    List<ByteBuffer> kept =
        Loop.runAndGet(
            loop -> {
              var writer = new Writer<ByteBuffer>();
              var stream = ReadableStream.from(writer);
              stream.read(0);
              elsewhere(
                  () -> {
                    for (int i = 0; i < 10; i++) {
                      ByteBuf pooled = PooledByteBufAllocator.DEFAULT.directBuffer(4).writeInt(i);
                      writer.send(pooled.nioBuffer());
                      pooled.setInt(0, -1).release();
                    }
                    writer.subscriber.onComplete();
                  });
              return stream.toList();
            });
    assertThat(kept).map(ByteBuffer::getInt).containsExactlyElementsOf(count(10));
    assertThat(kept).noneMatch(ByteBuffer::isDirect);
  }

  @Test
  void buffersAreKeptWhenThePublisherGivesThemUp() {
    ByteBuffer given = bytes("a");
    Loop.run(
        loop -> {
          var writer = new Writer<ByteBuffer>();
          var stream = ReadableStream.from(writer, HighWaterMark.bytes(), Buffers.KEEP);
          stream.read(0);
          writer.send(given);
          assertThat(stream.read()).isSameAs(given);
          stream.destroy();
        });
  }

  @Test
  void aSinkCancelsItsPublisherWhenItFailsAndIsDestroyedWhenThatFails() {
    Loop.run(
        loop -> {
          var writer = new Writer<String>();
          var sink = new HeldSink<String>(HighWaterMark.objects(2));
          outcome(sink.pipeFrom(writer));
          later(() -> writer.send("a"), sink::fail);
        });
    expect("request 2, write(a), cancel, failed X");
    Loop.run(
        loop -> {
          var writer = new Writer<String>();
          writer.subscribe(watch(new HeldSink<String>(HighWaterMark.objects(2))).toSubscriber());
          writer.send("a");
          elsewhere(() -> writer.subscriber.onError(failure));
        });
    expect("request 2, write(a), error X, close");
  }

  @Test
  void aPublishersErrorRejectsPipeFromWhileTheStageIsStillUnread() {
    var writer = new Writer<String>();
    Loop.run(
        loop -> {
          TransformStream<String, String> stage =
              TransformStream.passThrough(HighWaterMark.objects());
          outcome(stage.pipeFrom(writer));
          writer.subscriber.onNext("a");
          writer.subscriber.onError(failure);
          later(() -> expect("request 16, failed X"), () -> logData(watch(stage)));
        });
    expect("data a, error X, close");
  }

  @Test
  void aSinkThatHasEndedAlreadyIsNoSuccess() {
    Loop.run(
        loop -> {
          var sink = new SyncSink<String>(HighWaterMark.objects());
          sink.end();
          outcome(sink.pipeFrom(new Writer<>()));
        });
    expect("cancel, failed PREMATURE_CLOSE");
  }

  @Test
  void aProcessorPassesAnErrorOnAfterTheElementsBeforeIt() {
    Loop.run(
        loop -> {
          Processor<String, String> processor =
              TransformStream.<String>passThrough(HighWaterMark.objects(2)).toProcessor();
          var writer = new Writer<String>();
          var reader = new Reader<String>();
          writer.subscribe(processor);
          processor.subscribe(reader);
          List.of("a", "b", "c").forEach(writer::send);
          writer.subscriber.onError(failure);
          events.clear();
          later(() -> reader.request(3));
        });
    expect("next a, next b, next c, error X");
  }

  @Test
  void flowPublishersSitOnEitherSide() {
    List<Integer> numbers =
        Loop.runAndGet(
            loop -> {
              SubmissionPublisher<Integer> publisher = new SubmissionPublisher<>();
              var processor =
                  TransformStream.<Integer>passThrough(HighWaterMark.objects()).toFlowProcessor();
              publisher.subscribe(processor);
              new Thread(
                      () -> {
                        count(20_000).forEach(publisher::submit);
                        publisher.close();
                      })
                  .start();
              return ReadableStream.fromFlow(processor).toList();
            });
    assertThat(numbers).isEqualTo(IntStream.range(0, 20_000).boxed().toList());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 100, 65_536})
  void bytesCrossBetweenLoopsInOrder(int mark) {
    int total = 20_000;
    List<ByteBuffer> chunks = new ArrayList<>();
    count(total).forEach(i -> chunks.add(ByteBuffer.allocate(4 + i % 50).putInt(0, i)));
    List<Integer> seen = new ArrayList<>();
    try (Loop far = Loop.start("far")) {
      Publisher<ByteBuffer> publisher = Publishers.defer(far, () -> ReadableStream.from(chunks));
      Loop.run(
          loop ->
              WritableStream.<ByteBuffer>ofAsync(
                      HighWaterMark.bytes(mark), chunk -> Promise.resolve(seen.add(chunk.getInt())))
                  .pipeFrom(publisher));
    }
    assertThat(seen).isEqualTo(IntStream.range(0, total).boxed().toList());
  }

  @Test
  void aPromiseServesEverySubscriber() {
    Loop.run(
        loop -> {
          Publisher<String> value = Publishers.from(Promise.resolve("a"));
          Publisher<String> failed = Publishers.from(Promise.<String>reject(failure));
          Publisher<Void> empty = Publishers.from(Promise.resolve());
          for (Publisher<?> publisher : List.of(value, value, failed, empty)) {
            later(
                () ->
                    Publishers.toPromise(publisher)
                        .whenSettled(this::log, error -> log(name(error))));
          }
        });
    expect("a, a, X, null");
  }

  @Test
  void aPromiseOfAPublisherRefusesASecondElementAndCanBeAborted() {
    assertThatThrownBy(
            () ->
                Loop.runAndGet(
                    loop ->
                        Publishers.toPromise(
                            ReadableStream.from(Collections.nCopies(2, "a")).toPublisher())))
        .hasMessageContaining("second");
    Loop.run(
        loop -> {
          AbortController controller = new AbortController();
          outcome(Publishers.toPromise(new Writer<String>(), controller.signal()));
          later(controller::abort);
        });
    expect("request 16, cancel, failed ABORT_ERR");
  }

  /** A subscriber that requests when the test says so. */
  private class Reader<T> implements Subscriber<T> {
    private volatile Subscription subscription;
    volatile Throwable error;

    void request(long n) {
      subscription.request(n);
    }

    void cancel() {
      subscription.cancel();
    }

    @Override
    public void onSubscribe(Subscription given) {
      subscription = given;
    }

    @Override
    public void onNext(T element) {
      log("next " + text(element));
    }

    @Override
    public void onError(Throwable thrown) {
      error = thrown;
      log("error " + name(thrown));
    }

    @Override
    public void onComplete() {
      log("complete");
    }
  }

  /** A publisher that sends when the test says so. */
  private class Writer<T> implements Publisher<T>, Subscription {
    final AtomicLong demand = new AtomicLong();
    volatile Subscriber<? super T> subscriber;

    void send(T element) {
      demand.decrementAndGet();
      subscriber.onNext(element);
    }

    @Override
    public void subscribe(Subscriber<? super T> given) {
      subscriber = given;
      given.onSubscribe(this);
    }

    @Override
    public void request(long n) {
      demand.addAndGet(n);
      log("request " + n);
    }

    @Override
    public void cancel() {
      log("cancel");
    }
  }

  /** An endless publisher that sends inside {@code request}. */
  private final class Eager extends Writer<Integer> {
    @Override
    public void request(long n) {
      for (long i = 0; i < n; i++) {
        send(1);
      }
    }

    @Override
    public void cancel() {}
  }
}
