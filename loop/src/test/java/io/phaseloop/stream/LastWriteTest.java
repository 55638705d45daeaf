package io.phaseloop.stream;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.AbortSignal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.TestLoop;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An outcome comes after the work that is under way, and has that work's error. */
class LastWriteTest extends StreamFixture {
  private final RuntimeException second = new RuntimeException("Y");

  private Promise<String> slowly(Duration time, boolean fails) {
    return Loop.current()
        .delay(time)
        .thenRun(() -> log("settled"))
        .thenCompose(over -> fails ? Promise.reject(second) : Promise.resolve("made"));
  }

  private ReadableStream<String> oneThenFailure() {
    Source<String> source = new Source<>(HighWaterMark.objects());
    source.push("a");
    source.pushError(failure);
    return source;
  }

  @ParameterizedTest
  @EnumSource
  void aPipeFailsAfterTheWriteUnderWayAndKeepsItsError(AtEnd atEnd) {
    try (TestLoop test = TestLoop.create()) {
      outcome(
          oneThenFailure().pipeTo(WritableStream.ofAsync(a -> slowly(ofSeconds(50), true)), atEnd));
      test.advance(ofSeconds(50));
    }
    expect("settled, failed X");
    assertThat(failure.getSuppressed()).containsExactly(second);
    assertThat(second).hasNoSuppressedExceptions();
  }

  @Test
  void soDoesOneWithAStepUnderWay() {
    try (TestLoop test = TestLoop.create()) {
      outcome(
          oneThenFailure()
              .pipeThrough(TransformStream.ofAsync(a -> slowly(ofSeconds(50), true)))
              .toList());
      test.advance(ofSeconds(50));
    }
    expect("settled, failed X");
    assertThat(failure.getSuppressed()).containsExactly(second);
  }

  @Test
  void soDoesOneFromAPublisher() {
    try (TestLoop test = TestLoop.create()) {
      WritableStream<String> sink = WritableStream.ofAsync(a -> slowly(ofSeconds(50), false));
      outcome(sink.pipeFrom(oneThenFailure().toPublisher()));
      test.advance(ofSeconds(50));
    }
    expect("settled, failed X");
  }

  @Test
  void aPipeThatKeepsItsSinkOpenIsFulfilledAfterItsWrites() {
    try (TestLoop test = TestLoop.create()) {
      WritableStream<String> sink = WritableStream.ofAsync(a -> slowly(ofMinutes(1), false));
      outcome(ended("a", "b").pipeTo(sink, AtEnd.KEEP_SINK_OPEN));
      test.advance(ofMinutes(2));
      assertThat(sink.isWritable()).isTrue();
    }
    expect("settled, settled, done");
  }

  @Test
  void aWriteThatFailsAfterAPlainDestroyIsTheStreamsError() {
    try (TestLoop test = TestLoop.create()) {
      WritableStream<String> sink = watch(WritableStream.ofAsync(a -> slowly(ofMillis(50), true)));
      sink.write("a");
      sink.destroy();
      test.advance(ofMillis(50));
    }
    expect("settled, error Y, close");
  }

  @ParameterizedTest
  @EnumSource
  void aTimeLimitWaitsBrieflyForAWriteButNotForAStuckOne(AtEnd atEnd) {
    try (TestLoop test = TestLoop.create()) {
      for (Duration write : List.of(ofMillis(10_050), Duration.ofDays(1))) {
        WritableStream<String> sink = WritableStream.ofAsync(a -> slowly(write, false));
        outcome(ended("a").pipeTo(sink, atEnd, AbortSignal.timeout(ofSeconds(10))));
      }
      test.advance(ofMillis(10_050));
      expect("settled, failed ABORT_ERR");
      test.advance(ofSeconds(1));
      expect("failed ABORT_ERR");
    }
  }

  @Test
  void aTimeLimitAlsoEndsTheWaitOfAPipeThatHasFailed() {
    try (TestLoop test = TestLoop.create()) {
      WritableStream<String> stuck = WritableStream.ofAsync(a -> Promise.withResolvers().promise());
      outcome(oneThenFailure().pipeTo(stuck, AbortSignal.timeout(ofSeconds(10))));
      test.advance(ofSeconds(10));
      expect("");
      test.advance(ofSeconds(1));
      expect("failed X");
      assertThat(stuck.isClosed()).isTrue();
    }
  }

  @Test
  void aTimeLimitAlsoClosesAStuckStageOfAPipeThatHasFailed() {
    try (TestLoop test = TestLoop.create()) {
      TransformStream<String, String> stuck =
          TransformStream.ofAsync(a -> Promise.<String>withResolvers().promise());
      WritableStream<String> sink = WritableStream.of(a -> {});
      Promise<Void> piped =
          oneThenFailure().pipeThrough(stuck).pipeTo(sink, AbortSignal.timeout(ofSeconds(10)));
      List<Throwable> errors = new ArrayList<>();
      piped.whenSettled(done -> {}, errors::add);
      outcome(piped);
      test.advance(ofSeconds(11));
      expect("failed ABORT_ERR");
      assertThat(errors)
          .singleElement()
          .satisfies(e -> assertThat(e).hasSuppressedException(failure));
      assertThat(stuck.isClosed()).isTrue();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aStuckWriteDoesNotHideAFailureForEver(AtEnd atEnd) {
    try (TestLoop test = TestLoop.create()) {
      WritableStream<String> stuck = WritableStream.ofAsync(a -> Promise.withResolvers().promise());
      outcome(oneThenFailure().pipeTo(stuck, atEnd));
      test.advance(ofMinutes(1));
      expect("failed X");
    }
  }

  @Test
  void aSourcesOwnErrorIsKeptWhenTheSinkFailsFirst() {
    Loop.run(
        loop -> {
          Source<String> source = new Source<>(HighWaterMark.objects());
          source.push("a");
          source.push("b");
          source.pushError(second);
          HeldSink<String> sink = new HeldSink<>(HighWaterMark.objects(1));
          outcome(source.pipeTo(sink));
          later(sink::fail);
        });
    expect("write(a), failed X");
    assertThat(failure.getSuppressed()).containsExactly(second);
  }

  @Test
  void twoStagesThatFailAtOnceGiveOneErrorWithTheOtherAttached() {
    Loop.run(
        loop -> {
          Source<String> source = new Source<>(HighWaterMark.objects());
          HeldSink<String> sink = new HeldSink<>(HighWaterMark.objects());
          outcome(source.pipeTo(sink));
          source.destroy(failure);
          sink.destroy(second);
        });
    expect("failed X");
    assertThat(failure.getSuppressed()).containsExactly(second);
    assertThat(second).hasNoSuppressedExceptions();
  }

  @Test
  void anOutputStreamIsClosedAfterItsWrite() {
    OutputStream out =
        new OutputStream() {
          @Override
          public void write(int b) {
            log("written");
          }

          @Override
          public void close() {
            log("closed");
          }
        };
    Loop.run(
        loop -> {
          CompletableFuture<Runnable> heldWrite = new CompletableFuture<>();
          WritableStream<ByteBuffer> sink =
              WritableStream.from(
                  out,
                  call -> {
                    if (!heldWrite.complete(call)) {
                      call.run();
                    }
                  });
          sink.write(bytes("a"));
          sink.destroy();
          heldWrite.join().run();
        });
    expect("written, closed");
  }

  @Test
  void aStepThatPushesLaterFailsItsStream() {
    Loop.run(
        loop -> {
          TransformStream<String, String> stage =
              TransformStream.of((a, push) -> loop.setImmediate(() -> push.accept(a)));
          stage.write("a");
          stage.toList().whenSettled(this::log, error -> log(error.getMessage()));
        });
    assertThat(events).singleElement().asString().contains("TransformStream.ofAsync");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPushAfterTheEndIsAnUncaughtError(boolean fromAnotherThread) {
    assertThatThrownBy(
            () ->
                Loop.run(
                    loop ->
                        ended("a", "b")
                            .pipeThrough(
                                TransformStream.<String, String>of(
                                    (a, push) -> {
                                      if (fromAnotherThread) {
                                        loop.pool().cpu().run(() -> push.accept(a));
                                      } else {
                                        loop.setImmediate(() -> push.accept(a));
                                      }
                                    }))
                            .toList()))
        .hasMessageContaining("TransformStream.ofAsync");
  }

  @Test
  void anEmptyLeftoverIsNotPutBack() {
    Loop.run(
        loop -> {
          var bytes = TransformStream.passThrough();
          var text = TextStreams.decode();
          var lines = TextStreams.lines();
          bytes.unshift(bytes(""));
          text.unshift("");
          lines.unshift("");
          assertThat(bytes.read()).isNull();
          assertThat(text.read()).isNull();
          assertThat(lines.read()).isEmpty();
        });
  }
}
