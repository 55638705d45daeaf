package io.phaseloop.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.AbortController;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReadableStreamTest extends StreamFixture {
  @Test
  void pushSaysNoAtTheMarkButKeepsEverything() {
    Loop.run(
        loop -> {
          var source = watch(new Source<ByteBuffer>(HighWaterMark.bytes(4)));
          List.of("abc", "d", "e").forEach(text -> log(source.push(bytes(text))));
          log(source.readableLength());
          source.pushEnd();
          log(source.push(bytes("f")));
        });
    expect("true, false, false, 5, false, error PUSH_AFTER_EOF, close");
  }

  @Test
  void readsOnlyWhenAskedAndThenUpToTheMark() {
    Loop.run(
        loop -> {
          var source =
              new Source<Integer>(HighWaterMark.objects(4)) {
                @Override
                protected void doRead() {
                  log("read");
                  later(() -> push(1));
                }
              };
          var silent = new Source<Integer>(HighWaterMark.objects(4));
          later(
              () -> log("asked"),
              () -> source.read(0),
              () -> silent.read(0),
              silent::read,
              silent::resume,
              () -> assertThat(silent.reads).isEqualTo(1));
        });
    expect("asked, read, read, read, read");
  }

  @Test
  void aThrowingReadFailsTheStream() {
    Loop.run(
        loop ->
            watch(
                    new Source<String>(HighWaterMark.objects()) {
                      @Override
                      protected void doRead() {
                        throw failure;
                      }
                    })
                .read());
    expect("error X, close");
  }

  @Test
  void dataStartsOnTheNextTickAndEndsBeforePromises() {
    Loop.run(
        loop -> {
          var source = watch(ended("a", "b"));
          Promise.resolve().thenRun(() -> log("promise"));
          source.onResume(() -> log("resume"));
          logData(source);
          log(source.isFlowing());
        });
    expect("true, resume, data a, data b, end, close, promise");
  }

  @Test
  void aFlowingStreamDeliversInsidePush() {
    Loop.run(
        loop -> {
          var source = new Source<String>(HighWaterMark.objects());
          logData(source);
          later(() -> log(source.push("a")));
        });
    expect("data a, true");
  }

  @Test
  void pauseHoldsBackDataButNotTheEndAfterTheLastChunk() {
    Loop.run(
        loop -> {
          var source = watch(ended("a", "b", "c"));
          logData(source);
          source.onData(
              chunk -> {
                if (!chunk.equals("b")) {
                  source.pause();
                }
              });
          source.onPause(() -> log("pause"));
          later(
              () -> {
                source.resume();
                log("resumed");
              });
        });
    expect("data a, pause, resumed, data b, data c, pause, end, close");
  }

  @Test
  void aListenerDoesNotStartAStreamThatWasPaused() {
    Loop.run(
        loop -> {
          var source = watch(ended("a"));
          source.pause();
          logData(source);
        });
    expect("");
  }

  @Test
  void removingTheLastListenerPausesAndLosesNothing() {
    Loop.run(
        loop -> {
          var source = new Source<String>(HighWaterMark.objects());
          Registration first = source.onData(chunk -> log("first " + chunk));
          later(
              () -> source.push("a"), first::remove, () -> source.push("b"), () -> logData(source));
        });
    expect("first a, data b");
  }

  @Test
  void theEndWaitsForAConsumerEvenWhenThereIsNoData() {
    Loop.run(
        loop -> {
          var source = watch(ended());
          later(() -> log("resume"), source::resume);
        });
    expect("resume, end, close");
  }

  @Test
  void nothingFollowsDestroy() {
    Loop.run(
        loop -> {
          var source = watch(ended("a", "b", "c"));
          source.onDiscard(chunk -> log("discard " + chunk));
          logData(source);
          source.onData(chunk -> source.destroy());
          logData(source);
        });
    expect("data a, discard b, discard c, close");
    Loop.run(
        loop -> {
          var source = watch(ended("a"));
          source.destroy();
          later(() -> logData(source));
        });
    expect("close");
  }

  @Test
  void readOfASizeJoinsAndSplitsChunks() {
    Loop.run(
        loop -> {
          var source = watch(new Source<ByteBuffer>(HighWaterMark.bytes()));
          List.of("abc", "de").forEach(text -> source.push(bytes(text)));
          log(text(source.read(4)));
          log(source.read(4));
          source.pushEnd();
          log(text(source.read(4)));
        });
    expect("abcd, null, e, end, close");
  }

  @Test
  void plainReadTakesOneChunk() {
    Loop.run(
        loop -> {
          var source = new Source<ByteBuffer>(HighWaterMark.bytes());
          List.of("abc", "de").forEach(text -> source.push(bytes(text)));
          log(text(source.read()));
          source.unshift(bytes("c"));
          log(text(source.read(3)));
          assertThatThrownBy(() -> ended("a").read(1)).hasMessageContaining("mark of bytes");
        });
    expect("abc, cde");
  }

  @Test
  void readOfMoreThanTheMarkLetsTheBufferGrow() {
    Loop.run(
        loop -> {
          var stage = TransformStream.<ByteBuffer>passThrough(HighWaterMark.bytes(2));
          ReadableStream.from(Collections.nCopies(7, bytes("ab"))).pipeThrough(stage);
          stage.onReadable(
              () -> {
                for (ByteBuffer record; (record = stage.read(9)) != null; ) {
                  log(text(record));
                }
              });
          outcome(stage.finished());
        });
    expect("ababababa, babab, done");
  }

  @Test
  void eachConsumerHasItsOwnPosition() {
    Loop.run(
        loop -> {
          var source = ReadableStream.from(List.of(bytes("ab")));
          for (int i = 0; i < 2; i++) {
            source.onData(chunk -> log((char) chunk.get()));
            source.pipeTo(WritableStream.<ByteBuffer>of(chunk -> log((char) chunk.get())));
          }
        });
    expect("a, a, a, a");
  }

  @Test
  void aThrowingDataListenerFailsTheStream() {
    Loop.run(
        loop ->
            watch(ended("a", "b"))
                .onData(
                    chunk -> {
                      log(chunk);
                      throw failure;
                    }));
    expect("a, error X, close");
  }

  @Test
  void generatedValuesEndAtNullAndPrecedeAFailure() {
    int[] next = {0};
    List<Integer> values =
        Loop.runAndGet(
            loop ->
                ReadableStream.<Integer>generate(
                        () -> loop.immediate().then(done -> next[0] < 3 ? next[0]++ : null))
                    .toList());
    assertThat(values).containsExactly(0, 1, 2);
    Loop.run(
        loop -> {
          var source = watch(new Source<String>(HighWaterMark.objects()));
          source.push("a");
          source.pushError(failure);
          later(() -> log("listen"), () -> logData(source));
        });
    expect("listen, data a, error X, close");
  }

  @Test
  void finishedTellsAnEndFromAnEarlyClose() {
    Loop.run(
        loop -> {
          var complete = ended("a");
          complete.resume();
          var cut = ended("a");
          cut.destroy();
          var aborted = ended("a");
          AbortController controller = new AbortController();
          aborted.abortOn(controller.signal());
          later(
              () -> outcome(complete.finished()),
              () -> outcome(cut.finished()),
              () -> outcome(aborted.finished()),
              controller::abort);
        });
    expect("done, failed PREMATURE_CLOSE, failed ABORT_ERR");
  }
}
