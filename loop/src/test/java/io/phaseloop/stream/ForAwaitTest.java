package io.phaseloop.stream;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.TestLoop;
import io.phaseloop.ThrowingRunnable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf("io.phaseloop.Promise#isAsyncSupported")
class ForAwaitTest {
  private final List<Object> events = new ArrayList<>();
  private int made;

  private static void run(ThrowingRunnable body) {
    try (TestLoop test = TestLoop.create()) {
      test.await(Promise.async(body));
      test.runUntilIdle();
    }
  }

  private ReadableStream<Integer> endless() {
    ReadableStream<Integer> source = ReadableStream.generate(() -> Promise.resolve(++made));
    source.onClose(() -> events.add("closed"));
    return source;
  }

  private static void pause() throws Exception {
    Loop.current().delay(ofSeconds(1)).await();
  }

  @Test
  void givesEveryChunkInOrder() {
    run(
        () -> {
          for (int length :
              ReadableStream.from(List.of("a", "bb", "")).map(String::length).iterate()) {
            pause();
            events.add(length);
          }
        });
    assertThat(events).containsExactly(1, 2, 0);
  }

  @Test
  void slowBodyHoldsTheSourceBack() {
    run(
        () -> {
          for (int number : endless().iterate()) {
            pause();
            assertThat(made).isLessThanOrEqualTo(number + 1);
            if (number == 100) {
              return;
            }
          }
        });
    assertThat(made).isGreaterThanOrEqualTo(100);
  }

  @Test
  void leavingTheResourceClosesEveryStageAtOnce() {
    run(
        () -> {
          try (StreamIteration<Integer> numbers = endless().map(number -> -number).iterate()) {
            events.add(numbers.iterator().next());
          }
          pause();
          events.add("later");
        });
    assertThat(events).containsExactly(-1, "closed", "later");
  }

  @Test
  void bareLoopThatIsLeftClosesWhenTheFunctionEnds() {
    run(
        () -> {
          Promise.async(
                  () -> {
                    for (int number : endless().iterate()) {
                      if (number == 2) {
                        throw new IOException("bad row");
                      }
                    }
                  })
              .catchAccept(error -> {})
              .await();
          pause();
          events.add("later");
        });
    assertThat(events).containsExactly("closed", "later");
  }

  @Test
  void errorOfTheSourceFollowsItsChunksAsItIs() {
    IOException failure = new IOException("bad row");
    run(
        () -> {
          ReadableStream<Integer> source =
              ReadableStream.generate(
                  () -> ++made <= 3 ? Promise.resolve(made) : Promise.reject(failure));
          try {
            for (int number : source.iterate()) {
              pause();
              events.add(number);
            }
          } catch (IOException e) {
            events.add(e);
          }
        });
    assertThat(events).containsExactly(1, 2, 3, failure);
  }

  @Test
  void streamThatIsCutOffIsNotTakenForWhole() {
    assertThatThrownBy(
            () ->
                run(
                    () -> {
                      ReadableStream<Integer> source = endless();
                      for (int number : source.iterate()) {
                        events.add(number);
                        source.destroy();
                      }
                    }))
        .hasMessageContaining("ERR_STREAM_PREMATURE_CLOSE");
  }

  @Test
  void iterationThatOutlivesItsFunctionIsNotTakenForWhole() {
    run(
        () -> {
          StreamIteration<Integer> returned = Promise.async(() -> endless().iterate()).await();
          assertThatIllegalStateException()
              .isThrownBy(() -> returned.forEach(events::add))
              .withMessageContaining("called iterate() has ended");
        });
    assertThatIllegalStateException()
        .isThrownBy(
            () ->
                run(
                    () -> {
                      StreamIteration<Integer> shared = endless().iterate();
                      var unused = Promise.async(() -> shared.forEach(events::add));
                    }))
        .withMessageContaining("called iterate() has ended");
  }

  @Test
  void outsideAFunctionItSaysSo() {
    assertThatIllegalStateException()
        .isThrownBy(() -> Loop.run(loop -> endless().iterate()))
        .withMessageContaining("iterate was called outside an async function");
  }
}
