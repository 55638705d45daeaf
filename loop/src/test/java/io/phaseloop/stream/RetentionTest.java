package io.phaseloop.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.AbortController;
import io.phaseloop.AbortSignal;
import io.phaseloop.Promise;
import io.phaseloop.TestLoop;
import io.phaseloop.testing.Loops;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A stream, a promise or a signal that lives on keeps nothing of the work that has passed it. */
class RetentionTest extends StreamFixture {
  private static void assertForgotten(TestLoop test, Object longLived, Supplier<Object> round) {
    List<WeakReference<Object>> finished = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      finished.add(new WeakReference<>(round.get()));
      test.runUntilIdle();
    }
    assertThat(Loops.survivors(finished, longLived)).isZero();
  }

  @Test
  void aStageForgetsTheSinksThatWereUnpiped() {
    try (TestLoop test = TestLoop.create()) {
      ReadableStream<String> stage =
          new Source<String>(HighWaterMark.objects())
              .pipeThrough(TransformStream.passThrough(HighWaterMark.objects()));
      assertForgotten(
          test,
          stage,
          () -> {
            WritableStream<String> sink = WritableStream.of(this::log);
            stage.pipeTo(sink);
            stage.unpipe();
            return sink;
          });
    }
  }

  @Test
  void aSinkAndASignalForgetThePipesThatHaveEnded() {
    try (TestLoop test = TestLoop.create()) {
      AbortSignal signal = new AbortController().signal();
      WritableStream<String> sink = WritableStream.ofAsync(a -> test.loop().immediate());
      assertForgotten(
          test,
          List.of(sink, signal),
          () -> {
            Source<String> source = ended("a", "b");
            source.abortOn(signal);
            source.pipeTo(sink, AtEnd.KEEP_SINK_OPEN, signal);
            return source;
          });
    }
  }

  @Test
  void aPendingPromiseForgetsTheSubscribersThatCancelled() {
    try (TestLoop test = TestLoop.create()) {
      Promise<String> pending = Promise.<String>withResolvers().promise();
      WaitingPublisher<String> waitingPublisher =
          (WaitingPublisher<String>) Publishers.<String>from(pending);
      assertForgotten(
          test,
          List.of(pending, waitingPublisher),
          () -> {
            ReadableStream<? extends String> stream =
                test.await(Promise.resolve(waitingPublisher).then(WaitingPublisher::take));
            stream.resume();
            test.runUntilIdle();
            stream.destroy();
            return stream;
          });
    }
  }
}
