package io.phaseloop.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

class TransformStreamTest extends StreamFixture {
  @Test
  void anUnreadStageStopsAtItsMarksAndEachReadAdmitsOneMore() {
    Loop.run(
        loop -> {
          var stage = watch(new Logging(2));
          for (String chunk : List.of("a", "b", "c", "d", "e")) {
            log(stage.write(chunk, callback("cb " + chunk)));
          }
          later(
              () -> expect("transform a, true, transform b, true, false, false, false, cb a"),
              stage::read,
              () -> expect("transform c, cb b"),
              stage::read,
              () -> expect("transform d, cb c"),
              stage::read,
              () -> expect("transform e, cb d"),
              stage::read);
        });
    expect("drain, cb e");
  }

  @Test
  void aFlowingStageEndsBeforeItFinishes() {
    Loop.run(
        loop -> {
          var stage = watch(new Logging(16));
          logData(stage);
          stage.end("a");
        });
    expect("transform a, data a, flush, data z, end, finish, close");
  }

  @Test
  void anUnreadStageFinishesFirstAndClosesOnceRead() {
    Loop.run(
        loop -> {
          var stage = watch(new Logging(16));
          stage.end("a");
          later(() -> logData(stage));
        });
    expect("transform a, flush, finish, data a, data z, end, close");
  }

  @Test
  void aFailedTransformSkipsTheFlush() {
    Loop.run(
        loop -> {
          var stage = watch(new Logging(16));
          logData(stage);
          stage.write("bad", callback("cb"));
          stage.end();
        });
    expect("transform bad, cb X, error X, close");
  }

  @Test
  void aFailedFlushPreventsFinishAndEnd() {
    Loop.run(
        loop -> {
          var stage =
              new Logging(16) {
                @Override
                protected void doFlush(Callback done) {
                  done.done(failure);
                }
              };
          logData(watch(stage));
          stage.end();
        });
    expect("error X, close");
  }

  @Test
  void aWriteThatWaitsForRoomIsAnsweredWhenTheStageIsDestroyed() {
    Loop.run(
        loop -> {
          var stage = watch(new Logging(1));
          stage.write("a", callback("cb a"));
          stage.write("b", callback("cb b"));
          later(stage::destroy);
        });
    expect("transform a, cb a, cb b DESTROYED, close");
  }

  @Test
  void aStageThatExpandsItsInputStaysAtItsMark() {
    int[] seen = {0};
    Loop.run(
        loop -> {
          var counter =
              new TransformStream<Integer, Integer>(
                  HighWaterMark.objects(), HighWaterMark.objects(4)) {
                @Override
                protected void doTransform(Integer count, Callback done) {
                  for (int left = count; left > 0; left--) {
                    if (!push(left)) {
                      int rest = left - 1;
                      whenRoom(() -> doTransform(rest, done));
                      return;
                    }
                  }
                  done.done();
                }
              };
          outcome(
              ReadableStream.from(List.of(1000, 0, 500))
                  .pipeThrough(counter)
                  .pipeTo(
                      WritableStream.ofAsync(
                          chunk -> {
                            seen[0]++;
                            assertThat(counter.readableLength()).isLessThanOrEqualTo(4);
                            return loop.immediate();
                          })));
        });
    expect("done");
    assertThat(seen[0]).isEqualTo(1500);
  }

  @Test
  void oneBufferCanBePushedAgainAndAgain() {
    ByteBuffer separator = bytes(";");
    ByteBuffer joined =
        Loop.runAndGet(
            loop -> {
              TransformStream<String, ByteBuffer> join =
                  TransformStream.of(
                      (word, push) -> {
                        push.accept(bytes(word));
                        push.accept(separator);
                      });
              return ByteStreams.readAll(
                  ReadableStream.from(List.of("a", "b", "c")).pipeThrough(join), 100);
            });
    assertThat(text(joined)).isEqualTo("a;b;c;");
  }

  @Test
  void lambdasMakeStages() {
    List<Integer> lengths =
        Loop.runAndGet(
            loop ->
                ReadableStream.from(List.of("a bb", "", "ccc"))
                    .pipeThrough(
                        TransformStream.<String, String>of(
                            (line, push) -> List.of(line.split(" ", -1)).forEach(push)))
                    .pipeThrough(
                        TransformStream.<String, Integer>ofAsync(
                            word ->
                                loop.immediate()
                                    .then(now -> word.isEmpty() ? null : word.length())))
                    .toList());
    assertThat(lengths).containsExactly(1, 2, 3);
  }

  private class Logging extends TransformStream<String, String> {
    Logging(int mark) {
      super(HighWaterMark.objects(mark), HighWaterMark.objects(mark));
    }

    @Override
    protected void doTransform(String chunk, Callback done) {
      log("transform " + chunk);
      if (chunk.equals("bad")) {
        throw failure;
      }
      push(chunk);
      done.done();
    }

    @Override
    protected void doFlush(Callback done) {
      log("flush");
      push("z");
      done.done();
    }
  }
}
