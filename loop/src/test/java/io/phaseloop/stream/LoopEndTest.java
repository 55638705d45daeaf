package io.phaseloop.stream;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.TestLoop;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A loop that ends under a pipeline closes its stages. */
class LoopEndTest {
  private final CompletableFuture<Void> reading = new CompletableFuture<>();
  private final CompletableFuture<Void> inClosed = new CompletableFuture<>();
  private final CompletableFuture<Void> outClosed = new CompletableFuture<>();
  private final List<LoopStream> stages = new ArrayList<>();

  private final InputStream in =
      new InputStream() {
        @Override
        public int read() {
          reading.complete(null);
          inClosed.join();
          return -1;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) {
          return read();
        }

        @Override
        public void close() {
          inClosed.complete(null);
        }
      };

  private final OutputStream out =
      new ByteArrayOutputStream() {
        @Override
        public void close() {
          outClosed.complete(null);
        }
      };

  @Test
  void closingTheLoopClosesEveryStage() {
    CompletableFuture<Void> outcome;
    try (Loop loop = Loop.start("piping")) {
      outcome = loop.call(this::pipe);
      reading.join();
    }

    assertAllClosed();
    assertThat(outcome).isCompletedExceptionally();
  }

  @Test
  void aPipeIsRejectedThoughItsStreamsCloseInThePool() {
    List<Throwable> errors = new ArrayList<>();
    Loop.run(
        loop -> {
          pipe().whenSettled(done -> {}, errors::add);
          Promise.from(reading).thenRun(loop::close);
        });

    assertThat(errors)
        .singleElement()
        .hasFieldOrPropertyWithValue("code", "ERR_STREAM_PREMATURE_CLOSE");
  }

  @Test
  void aFatalErrorClosesEveryStageAndIsTheOnlyError() {
    IllegalStateException bug = new IllegalStateException("elsewhere");

    assertThatThrownBy(
            () ->
                Loop.run(
                    loop -> {
                      pipe();
                      Promise.from(reading).thenCompose(none -> Promise.reject(bug));
                    }))
        .isSameAs(bug)
        .hasNoSuppressedExceptions();
    assertAllClosed();
  }

  @Test
  void aStalledPipeKeepsNoLoopAliveAndItsEndIsNoError() {
    Loop.run(
        loop -> {
          TransformStream<ByteBuffer, ByteBuffer> idle = TransformStream.passThrough();
          stages.add(idle);
          idle.pipeTo(WritableStream.from(out));
        });

    outClosed.join();
    assertThat(stages).allMatch(LoopStream::isDestroyed);
  }

  @Test
  void aSinkThatThePipeMustNotEndStaysOpen() {
    WritableStream<ByteBuffer> kept;
    try (TestLoop test = TestLoop.create()) {
      kept = WritableStream.from(out);
      TransformStream.passThrough().pipeTo(kept, AtEnd.KEEP_SINK_OPEN);
      test.advance(ofHours(1));
    }
    assertThat(kept.isDestroyed()).isFalse();
  }

  @Test
  void anInputStreamThatIsReadWithNoPipeIsClosedToo() {
    Loop.run(
        loop -> {
          ReadableStream.from(in).onData(chunk -> {});
          Promise.from(reading).thenRun(loop::close);
        });

    inClosed.join();
  }

  private Promise<Void> pipe() {
    TransformStream<ByteBuffer, ByteBuffer> stage = TransformStream.passThrough();
    stages.add(stage);
    return ReadableStream.from(in).pipeThrough(stage).pipeTo(WritableStream.from(out));
  }

  private void assertAllClosed() {
    assertThat(stages).isNotEmpty().allMatch(LoopStream::isDestroyed);
    inClosed.join();
    outClosed.join();
  }
}
