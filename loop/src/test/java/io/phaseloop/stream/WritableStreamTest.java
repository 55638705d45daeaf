package io.phaseloop.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class WritableStreamTest extends StreamFixture {
  private HeldSink<ByteBuffer> held(int mark) {
    return watch(new HeldSink<>(HighWaterMark.bytes(mark)));
  }

  private SyncSink<ByteBuffer> sync(int mark) {
    return watch(new SyncSink<>(HighWaterMark.bytes(mark)));
  }

  private SyncSink<ByteBuffer> vectored(int mark) {
    return watch(
        new SyncSink<ByteBuffer>(HighWaterMark.bytes(mark)) {
          @Override
          protected void doWritev(List<ByteBuffer> chunks, Callback done) {
            takeAll(chunks, done);
          }
        });
  }

  private boolean write(WritableStream<ByteBuffer> sink, String text) {
    return sink.write(bytes(text), callback("cb " + text));
  }

  @Test
  void defaultMarksAreNodes() {
    Loop.run(
        loop -> {
          var stage = TransformStream.passThrough();
          assertThat(stage.readableHighWaterMark()).isEqualTo(65_536);
          assertThat(stage.writableHighWaterMark()).isEqualTo(65_536);
          assertThat(WritableStream.of(chunk -> {}).writableHighWaterMark()).isEqualTo(16);
          assertThat(ReadableStream.from(List.of(1)).readableHighWaterMark()).isEqualTo(1);
        });
    assertThatThrownBy(() -> HighWaterMark.bytes(-1)).hasMessageContaining("-1");
  }

  @Test
  void writeSaysNoAtTheMarkButRefusesNothing() {
    Loop.run(
        loop -> {
          var sink = held(4);
          assertThat(List.of(write(sink, "abc"), write(sink, "d"), write(sink, "e")))
              .containsExactly(true, false, false);
          write(sink, "€");
          assertThat(sink.writableLength()).isEqualTo(8);

          var objects = new HeldSink<Integer>(HighWaterMark.objects());
          for (int i = 1; i <= 16; i++) {
            assertThat(objects.write(i)).isEqualTo(i < 16);
          }
        });
  }

  @Test
  void emptyChunksReachTheMarkByTheirCount() {
    Loop.run(
        loop -> {
          var sink = held(65_536);
          for (int i = 1; i <= 4096; i++) {
            assertThat(sink.write(bytes(""))).isEqualTo(i < 4096);
          }
        });
  }

  @Test
  void aSinkThatKeepsUpNeverSaysNo() {
    Loop.run(
        loop -> {
          log(write(sync(4), "0123456789"));
          log(sync(0).write(bytes("a")));
          log(held(0).write(bytes("b")));
        });
    expect("write(0123456789), true, write(a), true, write(b), false, cb 0123456789");
  }

  @Test
  void drainWaitsForAnEmptyBufferAndPrecedesTheLastCallback() {
    Loop.run(
        loop -> {
          var sink = held(2);
          List.of("a", "b", "c").forEach(text -> write(sink, text));
          later(sink::ack, sink::ack, sink::ack, () -> write(sink, "d"), sink::ack);
        });
    expect("write(a), write(b), cb a, write(c), cb b, drain, cb c, write(d), cb d");
  }

  @Test
  void noDrainFollowsEnd() {
    Loop.run(
        loop -> {
          var sink = held(1);
          write(sink, "a");
          sink.end(callback("endCb"));
          later(sink::ack);
        });
    expect("write(a), cb a, endCb, finish, close");
  }

  @Test
  void destroyClosesAtOnceAndFailsWhatWasQueuedAfterTheAck() {
    Loop.run(
        loop -> {
          var sink = held(1);
          write(sink, "a");
          write(sink, "b");
          sink.destroy();
          later(sink::ack);
        });
    expect("write(a), close, cb a, cb b DESTROYED");
    Loop.run(
        loop -> {
          var sink = held(1);
          sink.onDiscard(chunk -> log("discard " + text(chunk)));
          write(sink, "a");
          write(sink, "b");
          sink.end(callback("endCb"));
          sink.destroy(failure);
          later(sink::ack);
        });
    expect("write(a), discard b, error X, close, cb a, cb b X, endCb X");
  }

  @Test
  void theLastUncorkWritesEverythingAsOne() {
    Loop.run(
        loop -> {
          var sink = vectored(3);
          sink.cork();
          sink.cork();
          List.of("a", "b", "c").forEach(text -> log(write(sink, text)));
          sink.uncork();
          log("once");
          sink.uncork();
          log("twice");
        });
    expect("true, true, false, once, writev(a b c), twice, drain, cb a, cb b, cb c");
  }

  @Test
  void oneCorkedChunkOrAPlainSinkGetsPlainWritesAndEndUncorks() {
    Loop.run(
        loop -> {
          var plain = sync(9);
          plain.cork();
          plain.write(bytes("a"));
          plain.write(bytes("b"));
          plain.uncork();
          var sink = vectored(9);
          sink.cork();
          sink.write(bytes("c"));
          sink.uncork();
          sink.cork();
          sink.cork();
          sink.write(bytes("d"));
          sink.end(bytes("e"));
        });
    expect("write(a), write(b), write(c), writev(d e), finish, close");
  }

  @Test
  void writesThatGatherBehindOneInFlightGoAsOne() {
    Loop.run(
        loop -> {
          var sink =
              new HeldSink<ByteBuffer>(HighWaterMark.bytes()) {
                @Override
                protected void doWritev(List<ByteBuffer> chunks, Callback done) {
                  takeAll(chunks, done);
                }
              };
          List.of("a", "b", "c").forEach(text -> write(sink, text));
          later(sink::ack, sink::ack);
        });
    expect("write(a), writev(b c), cb a, cb b, cb c");
  }

  @Test
  void finalRunsAfterTheLastWriteAndDestroyAfterFinish() {
    Loop.run(
        loop -> {
          var sink = watch(new Hooked(false));
          write(sink, "a");
          sink.end(callback("endCb"));
          sink.end(callback("again"));
          later(sink::ack);
        });
    expect("write(a), cb a, final, endCb, again, finish, destroy, close");
    Loop.run(
        loop -> {
          var sink = watch(new Hooked(true));
          write(sink, "a");
          sink.end(callback("endCb"));
          log("returned");
        });
    expect("write(a), final, returned, cb a, endCb, finish, destroy, close");
  }

  @Test
  void aWriteAfterEndDestroysTheStream() {
    Loop.run(
        loop -> {
          var sink = sync(9);
          sink.end(callback("endCb"));
          log(write(sink, "a"));
          log(sink.isDestroyed());
        });
    expect(
        "false, true, cb a WRITE_AFTER_END, endCb WRITE_AFTER_END, error WRITE_AFTER_END, close");
  }

  @Test
  void afterTheCloseOnlyCallbacksHearOfMisuse() {
    Loop.run(
        loop -> {
          var sink = sync(9);
          sink.end();
          later(() -> log(write(sink, "a")), () -> sink.end(callback("endCb")));
        });
    expect("finish, close, false, cb a WRITE_AFTER_END, endCb ALREADY_FINISHED");
    Loop.run(
        loop -> {
          var sink = sync(9);
          sink.destroy();
          log(write(sink, "a"));
        });
    expect("false, close, cb a DESTROYED");
  }

  @Test
  void aFailedWriteFailsEveryCallbackBeforeTheErrorEvent() {
    Loop.run(
        loop -> {
          var sink = held(9);
          write(sink, "a");
          write(sink, "b");
          sink.end(callback("endCb"));
          later(sink::fail);
        });
    expect("write(a), cb a X, cb b X, endCb X, error X, close");
  }

  @Test
  void aFailedFinalPreventsFinish() {
    Loop.run(
        loop ->
            watch(
                    new SyncSink<ByteBuffer>(HighWaterMark.bytes()) {
                      @Override
                      protected void doFinal(Callback done) {
                        done.done(failure);
                      }
                    })
                .end(callback("endCb")));
    expect("error X, close, endCb X");
  }

  @Test
  void onlyTheFirstDestroyCounts() {
    Loop.run(
        loop -> {
          var sink = watch(new Hooked(true));
          sink.destroy(failure);
          sink.destroy(new RuntimeException("Y"));
          log("returned");
        });
    expect("destroy, returned, error X, close");
  }

  @Test
  void anErrorThatNobodyHandlesIsUncaught() {
    assertThatThrownBy(() -> Loop.run(loop -> new Hooked(true).destroy(failure))).isSameAs(failure);
  }

  @Test
  void misuseThrowsAtTheCallAndLeavesTheStreamWorking() {
    Loop.run(
        loop -> {
          var sink =
              watch(
                  new SyncSink<ByteBuffer>(HighWaterMark.bytes()) {
                    @Override
                    protected void doWrite(ByteBuffer chunk, Callback done) throws Exception {
                      if (text(chunk).equals("bad")) {
                        throw failure;
                      }
                      super.doWrite(chunk, done);
                    }
                  });
          assertThatThrownBy(() -> sink.write(null)).isInstanceOf(NullPointerException.class);
          assertThatThrownBy(() -> write(sink, "bad")).isSameAs(failure);
          write(sink, "a");
        });
    expect("write(a), cb a");
  }

  @Test
  void aCheckedExceptionOfTheSinkFailsTheStream() {
    Loop.run(
        loop -> {
          var sink =
              new SyncSink<ByteBuffer>(HighWaterMark.bytes()) {
                @Override
                protected void doWrite(ByteBuffer chunk, Callback done) throws IOException {
                  throw new IOException("full");
                }
              };
          log(write(watch(sink), "a"));
        });
    expect("false, cb a full, error full, close");
  }

  @Test
  void aSecondAckFailsTheStream() {
    Loop.run(
        loop -> {
          var sink = held(9);
          sink.write(bytes("a"));
          later(sink::ack, sink::ack);
        });
    expect("write(a), error ERR_MULTIPLE_CALLBACK, close");
  }

  @Test
  void writingFromTheDrainListenerGivesOneDrainPerRound() {
    List<Integer> seen = new ArrayList<>();
    int[] drains = {0};
    Loop.run(
        loop -> {
          WritableStream<ByteBuffer> sink =
              WritableStream.ofAsync(
                  HighWaterMark.bytes(4),
                  chunk -> {
                    assertThat(chunk.remaining()).isEqualTo(10);
                    seen.add(chunk.getInt());
                    return loop.immediate();
                  });
          Runnable round =
              () -> {
                int before = drains[0];
                sink.write(ByteBuffer.allocate(10).putInt(0, 2 * before));
                sink.write(ByteBuffer.allocate(10).putInt(0, 2 * before + 1));
                assertThat(drains[0]).isEqualTo(before);
              };
          sink.onDrain(
              () -> {
                if (++drains[0] < 100) {
                  round.run();
                } else {
                  sink.end();
                }
              });
          outcome(sink.finished());
          round.run();
        });
    expect("done");
    assertThat(drains[0]).isEqualTo(100);
    assertThat(seen).hasSize(200).isSorted().doesNotHaveDuplicates();
  }

  @Test
  void oneBufferCanBeWrittenToSeveralStreams() {
    ByteBuffer message = bytes("hello");
    Loop.run(
        loop -> {
          for (int i = 0; i < 2; i++) {
            WritableStream.<ByteBuffer>of(chunk -> log(chunk.get(new byte[5]).position()))
                .write(message);
          }
        });
    expect("5, 5");
    assertThat(message.remaining()).isEqualTo(5);
  }

  @Test
  void nothingReachesASinkThatIsStillOpening() {
    Loop.run(
        loop -> {
          var sink = watch(new Hooked(true));
          Callback opened = sink.beginOpening();
          write(sink, "a");
          sink.end();
          later(() -> log("open"), opened::done);
        });
    expect("open, write(a), final, cb a, finish, destroy, close");
    Loop.run(
        loop -> {
          var sink = watch(new Hooked(true));
          Callback opened = sink.beginOpening();
          sink.destroy();
          later(() -> log("open"), opened::done);
        });
    expect("open, destroy, close");
    Loop.run(
        loop -> {
          var sink = watch(new Hooked(true));
          sink.beginOpening().after(Promise.reject(failure));
          write(sink, "a");
          sink.end();
        });
    expect("destroy, cb a X, error X, close");
  }

  @Test
  void drainedWaitsForRoomOrFailsWithTheStream() {
    Loop.run(
        loop -> {
          var sink = held(1);
          outcome(sink.drained());
          later(
              () -> {
                sink.write(bytes("a"));
                outcome(sink.drained());
              },
              sink::ack,
              () -> {
                sink.write(bytes("b"));
                outcome(sink.drained());
              },
              sink::fail);
        });
    expect("done, write(a), drain, done, write(b), error X, close, failed X");
  }

  @Test
  void aFailedCloseFailsAStreamThatHadFinished() {
    Loop.run(
        loop -> {
          var sink =
              new SyncSink<String>(HighWaterMark.objects()) {
                @Override
                protected void doDestroy(Throwable error, Callback done) {
                  later(() -> done.done(failure));
                }
              };
          outcome(sink.writableFinished());
          sink.end();
        });
    expect("failed X");
  }

  @Test
  void anotherThreadIsToldHowToGetIn() {
    AtomicReference<WritableStream<String>> sink = new AtomicReference<>();
    try (Loop loop = Loop.start("owner")) {
      loop.call(() -> Promise.resolve().thenRun(() -> sink.set(WritableStream.of(this::log))))
          .join();
      assertThatThrownBy(() -> sink.get().write("a"))
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContainingAll("write", "owner", "loop.execute");
    }
    assertThatThrownBy(() -> WritableStream.of(this::log)).hasMessageContaining("needs a loop");
  }

  private final class Hooked extends HeldSink<ByteBuffer> {
    private final boolean sync;

    Hooked(boolean sync) {
      super(HighWaterMark.bytes());
      this.sync = sync;
    }

    @Override
    protected void doWrite(ByteBuffer chunk, Callback done) throws Exception {
      super.doWrite(chunk, done);
      if (sync) {
        ack();
      }
    }

    @Override
    protected void doFinal(Callback done) {
      log("final");
      done.done();
    }

    @Override
    protected void doDestroy(Throwable error, Callback done) {
      log("destroy");
      done.done();
    }
  }
}
