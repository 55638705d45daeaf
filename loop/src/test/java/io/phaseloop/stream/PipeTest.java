package io.phaseloop.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.AbortController;
import io.phaseloop.Loop;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PipeTest extends StreamFixture {
  private HeldSink<String> held() {
    return new HeldSink<>(HighWaterMark.objects(2));
  }

  private SyncSink<String> sync() {
    return new SyncSink<>(HighWaterMark.objects(2));
  }

  @Test
  void dataPassesAChainTooLongForTheStack() {
    List<Integer> numbers =
        Loop.runAndGet(
            loop -> {
              ReadableStream<Integer> tail = ReadableStream.from(List.of(1, 2, 3));
              for (int i = 0; i < 20_000; i++) {
                tail = tail.pipeThrough(TransformStream.passThrough(HighWaterMark.objects()));
              }
              return tail.toList();
            });

    assertThat(numbers).containsExactly(1, 2, 3);
  }

  private static Source<String> open() {
    return new Source<>(HighWaterMark.objects());
  }

  private static TransformStream<String, String> stage() {
    return TransformStream.passThrough(HighWaterMark.objects());
  }

  @Test
  void theSourcePausesAtTheSinksMarkAndResumesOnDrain() {
    Loop.run(
        loop -> {
          var source = watch("src ", ended("a", "b", "c"));
          var sink = watch(held());
          source.onPause(() -> log("pause at " + source.readableLength()));
          sink.onUnpipe(() -> log("unpipe"));
          outcome(source.pipeTo(sink));
          later(sink::ack, sink::ack, () -> log("ack"), sink::ack);
        });
    expect(
        "write(a), pause at 1, write(b), drain, write(c), src end, src close, ack, finish, unpipe,"
            + " close, done");
  }

  @Test
  void aSinkThatIsKeptOpenTakesAnotherSourceAndOutlivesAFailure() {
    Loop.run(
        loop -> {
          var sink = watch(sync());
          var broken = open();
          outcome(
              ended("a")
                  .pipeTo(sink, AtEnd.KEEP_SINK_OPEN)
                  .thenCompose(done -> ended("b").pipeTo(sink, AtEnd.KEEP_SINK_OPEN))
                  .thenCompose(done -> broken.pipeTo(sink, AtEnd.KEEP_SINK_OPEN)));
          later(() -> broken.destroy(failure), () -> sink.end("c"));
        });
    expect("write(a), write(b), failed X, write(c), finish, close");
  }

  @Test
  void theSlowestSinkSetsThePace() {
    Loop.run(
        loop -> {
          var source = ended("a", "b", "c", "d", "e");
          var slow = held();
          var slower = held();
          source.pipeTo(WritableStream.of(chunk -> log("fast " + chunk)));
          source.pipeTo(slow);
          source.pipeTo(slower);
          later(
              () -> expect("fast a, write(a), write(a), fast b"),
              slow::ack,
              slow::ack,
              () -> expect("write(b)"),
              () -> source.unpipe(slower));
        });
    expect("fast c, write(c), fast d");
  }

  @Test
  void unpipingTheOnlySinkPausesTheSourceAndEndsNothing() {
    Loop.run(
        loop -> {
          var source = watch(open());
          var sink = watch(sync());
          sink.onUnpipe(() -> log("unpipe"));
          outcome(source.pipeTo(sink));
          later(
              () -> source.push("a"),
              source::unpipe,
              () -> source.push("b"),
              () -> log(source.readableLength() + " " + source.isFlowing()));
        });
    expect("write(a), unpipe, done, 1 false");
  }

  @Test
  void aSourceThatHasEndedAlreadyEndsTheSink() {
    Loop.run(
        loop -> {
          var source = ended();
          source.resume();
          later(() -> outcome(source.pipeTo(watch(sync()))));
        });
    expect("finish, close, done");
  }

  @Test
  void aPipelineClosesInNodesOrder() {
    Loop.run(
        loop ->
            outcome(
                watch("src ", ended("a"))
                    .pipeThrough(watch("mid ", stage()))
                    .pipeTo(watch("dst ", sync()))));
    expect(
        "write(a), src end, mid end, mid finish, src close, dst finish, mid close, dst close,"
            + " done");
  }

  @ParameterizedTest
  @CsvSource({"0, src, mid, dst", "1, mid, src, dst", "2, dst, src, mid"})
  void aFailureClosesItsStageAndThenTheOthersSourceFirst(
      int stage, String first, String second, String third) {
    threeStages(stages -> stages.get(stage).destroy(failure));
    expect(
        "%1$s error X, %1$s close, %2$s error X, %2$s close, %3$s error X, %3$s close, failed X"
            .formatted(first, second, third));
  }

  @ParameterizedTest
  @CsvSource({"0, src, mid, dst", "1, mid, src, dst", "2, dst, src, mid"})
  void anEarlyCloseFailsTheOthers(int stage, String first, String second, String third) {
    threeStages(stages -> stages.get(stage).destroy());
    expect(
        "%1$s close, %2$s error %4$s, %2$s close, %3$s error %4$s, %3$s close, failed %4$s"
            .formatted(first, second, third, "PREMATURE_CLOSE"));
  }

  @Test
  void aFailureClosesThousandsOfStages() {
    int[] closed = {0};
    Loop.run(
        loop -> {
          ReadableStream<String> tail = new Source<>(HighWaterMark.objects());
          for (int i = 0; i < 20_000; i++) {
            tail = tail.pipeThrough(TransformStream.<String>passThrough(HighWaterMark.objects()));
            tail.onClose(() -> closed[0]++);
          }
          tail.toList().whenSettled(this::log, error -> log(name(error) + " " + closed[0]));
          tail.destroy(failure);
        });
    expect("X 20000");
  }

  @Test
  void theFirstOfTwoErrorsWins() {
    threeStages(
        stages -> {
          stages.get(2).destroy(failure);
          stages.get(0).destroy(new RuntimeException("Y"));
        });
    assertThat(events).containsOnlyOnce("failed X").endsWith("failed X");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSignalFailsEveryStage(boolean abortedBefore) {
    AbortController controller = new AbortController();
    Loop.run(
        loop -> {
          if (abortedBefore) {
            controller.abort();
          }
          outcome(
              watch("src ", open())
                  .pipeThrough(watch("mid ", stage()))
                  .pipeTo(watch("dst ", sync()), controller.signal()));
          later(controller::abort);
        });
    expect(
        "src error ABORT_ERR, src close, mid error ABORT_ERR, mid close, dst error ABORT_ERR,"
            + " dst close, failed ABORT_ERR");
  }

  @Test
  void aClosedSinkClosesTheSource() {
    Loop.run(
        loop -> {
          var sink = sync();
          sink.end();
          later(() -> outcome(watch(ended("a")).pipeTo(sink)));
        });
    expect("error UNABLE_TO_PIPE, close, failed UNABLE_TO_PIPE");
  }

  @Test
  void aSinkThatSomeoneElseEndsStillWritesWhatItHadTaken() {
    Loop.run(
        loop -> {
          var source = watch("src ", open());
          var sink = watch(held());
          outcome(source.pipeTo(sink));
          later(() -> sink.end("a"), () -> source.push("b"), source::pushEnd, sink::ack);
        });
    expect("write(a), src end, src close, finish, close, failed PREMATURE_CLOSE");
  }

  @Test
  void aThrowingReadStopsThePipelineOnce() {
    Loop.run(
        loop -> {
          var source =
              new Source<String>(HighWaterMark.objects()) {
                @Override
                protected void doRead() {
                  log("read " + ++reads);
                  if (reads == 3) {
                    throw failure;
                  }
                  push("a");
                }
              };
          outcome(watch(source).pipeTo(sync()));
        });
    expect("read 1, write(a), read 2, write(a), read 3, error X, close, failed X");
  }

  @ParameterizedTest
  @ValueSource(strings = {"src", "mid", "dst"})
  void theOutcomeWaitsForEveryStageToCloseHoweverSlowly(String failing) {
    List<Callback> closing = new ArrayList<>();
    Consumer<String> step =
        name -> {
          if (name.equals(failing + 3)) {
            throw failure;
          }
        };
    Loop.run(
        loop -> {
          var source =
              new Source<Integer>(HighWaterMark.objects()) {
                @Override
                protected void doRead() {
                  step.accept("src" + ++reads);
                  push(reads);
                }

                @Override
                protected void doDestroy(Throwable error, Callback done) {
                  closeLater("src", closing, done);
                }
              };
          var middle =
              new TransformStream<Integer, Integer>(
                  HighWaterMark.objects(), HighWaterMark.objects()) {
                @Override
                protected void doTransform(Integer chunk, Callback done) {
                  step.accept("mid" + chunk);
                  push(chunk);
                  done.done();
                }

                @Override
                protected void doDestroy(Throwable error, Callback done) {
                  closeLater("mid", closing, done);
                }
              };
          var sink =
              new AbstractWritableStream<Integer>(HighWaterMark.objects()) {
                @Override
                protected void doWrite(Integer chunk, Callback done) {
                  step.accept("dst" + chunk);
                  done.done();
                }

                @Override
                protected void doDestroy(Throwable error, Callback done) {
                  closeLater("dst", closing, done);
                }
              };
          outcome(source.pipeThrough(middle).pipeTo(sink));
        });
    assertThat(closing).hasSize(3);
    assertThat(events).containsExactlyInAnyOrder("src", "mid", "dst", "failed X");
    assertThat(events).startsWith(failing).endsWith("failed X");
  }

  @Test
  void aStuckSinkHoldsItsMarkAndAChunkUntilItIsUnpiped() {
    int chunkBytes = 65_536;
    long[] received = {0};
    Loop.run(
        loop -> {
          var source =
              ReadableStream.from(Collections.nCopies(1600, ByteBuffer.allocate(chunkBytes)));
          var stuck =
              new AbstractWritableStream<ByteBuffer>(HighWaterMark.bytes(100_000)) {
                @Override
                protected void doWrite(ByteBuffer chunk, Callback done) {}
              };
          source.pipeTo(stuck);
          outcome(
              source.pipeTo(WritableStream.<ByteBuffer>of(chunk -> received[0] += chunk.limit())));
          later(
              () -> {
                assertThat(source.isFlowing()).isFalse();
                assertThat(stuck.writableLength())
                    .isEqualTo(2L * chunkBytes)
                    .isEqualTo(received[0]);
                source.unpipe(stuck);
              });
        });
    expect("done");
    assertThat(received[0]).isEqualTo(100L << 20);
  }

  @Test
  void aStageWithNoPipeAfterItReportsAFailureOnce() {
    Loop.run(
        loop -> {
          loop.onUncaughtException(error -> log("uncaught " + name(error)));
          var source = open();
          logData(source.pipeThrough(stage()).pipeThrough(stage()));
          later(() -> source.destroy(failure));
        });
    expect("uncaught X");
  }

  @Test
  void aSourceThatFailsToCloseFailsThePipelineHoweverLate() {
    Loop.run(
        loop -> {
          var source =
              new Source<String>(HighWaterMark.objects()) {
                @Override
                protected void doDestroy(Throwable error, Callback done) {
                  later(() -> done.done(failure));
                }
              };
          source.pushEnd();
          outcome(source.pipeThrough(stage()).pipeTo(watch(sync())));
        });
    expect("finish, close, failed X");
  }

  @Test
  void aDuplexCanBePipedToItself() {
    Loop.run(
        loop -> {
          var socket = watch(new Socket());
          outcome(socket.pipeTo(socket));
          later(() -> socket.push("a"), socket::pushEnd);
        });
    expect("sent a, end, fed true, finish, close, done");
  }

  @Test
  void aDuplexStaysOpenForItsOtherSide() {
    Loop.run(
        loop -> {
          var socket = watch(new Socket());
          outcome(ended("a").pipeTo(socket));
          later(() -> outcome(socket.pipeTo(sync())), () -> socket.push("b"), socket::pushEnd);
        });
    expect("sent a, finish, done, write(b), end, fed false, close, done");
  }

  @Test
  void aSinkCanFetchAnUnreadSourceByItself() {
    Loop.run(
        loop -> {
          var source = watch("src ", open());
          var sink =
              new HeldSink<String>(HighWaterMark.objects()) {
                @Override
                protected boolean doTransfer(ReadableStream<? extends String> from, Callback done) {
                  take("transfer", done);
                  return true;
                }
              };
          outcome(source.pipeTo(watch(sink)));
          later(
              () -> assertThat(source.reads).isZero(),
              sink::ack,
              () -> assertThat(source.reads).isOne(),
              source::pushEnd);
        });
    expect("transfer, src end, finish, src close, close, done");
  }

  @Test
  void readingPastAPipeIsRefused() {
    Loop.run(
        loop -> {
          var source = open();
          source.pipeTo(sync());
          assertThatThrownBy(source::read).hasMessageContaining("unpipe");
        });
  }

  private void closeLater(String name, List<Callback> closing, Callback done) {
    closing.add(done);
    later(() -> log(name), done::done);
  }

  private void threeStages(Consumer<List<LoopStream>> action) {
    Loop.run(
        loop -> {
          var source = watch("src ", open());
          var middle = watch("mid ", stage());
          var sink = watch("dst ", sync());
          outcome(source.pipeThrough(middle).pipeTo(sink));
          later(() -> action.accept(List.of(source, middle, sink)));
        });
  }

  private final class Socket extends DuplexStream<String, String> {
    Socket() {
      super(HighWaterMark.objects(), HighWaterMark.objects());
    }

    @Override
    protected void doRead() {}

    @Override
    protected void doWrite(String chunk, Callback done) {
      log("sent " + chunk);
      done.done();
    }

    @Override
    protected void afterEnd() {
      log("fed " + isFed());
    }
  }
}
