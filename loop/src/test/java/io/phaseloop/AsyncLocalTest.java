package io.phaseloop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.stream.WritableStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

class AsyncLocalTest {
  private final AsyncLocal<String> id = new AsyncLocal<>();
  private final Map<String, String> seen = new ConcurrentHashMap<>();

  private void see(String where) {
    seen.put(where, String.valueOf(id.get()));
  }

  @Test
  void followsEveryKindOfCallback() {
    AbortController controller = new AbortController();
    Loop.run(
        loop -> {
          id.run("a", () -> startEveryKind(loop, "a", controller.signal()));
          id.run("b", () -> startEveryKind(loop, "b", controller.signal()));
          startEveryKind(loop, "null", controller.signal());
          id.run("the aborter's", controller::abort);
        });

    assertThat(seen).hasSize(3 * 15);
    seen.forEach((where, value) -> assertThat(where).startsWith(value + " "));
  }

  private void startEveryKind(Loop loop, String name, AbortSignal signal) {
    loop.nextTick(() -> see(name + " tick"));
    loop.queueMicrotask(() -> see(name + " microtask"));
    loop.setImmediate(() -> see(name + " immediate"));
    loop.setTimeout(() -> see(name + " timer"), Duration.ZERO);
    loop.execute(() -> see(name + " task"));
    loop.onPrepare(() -> see(name + " hook")).unref();
    signal.onAbort(reason -> see(name + " abort"));
    Promise.from(loop.call(() -> loop.immediate().thenRun(() -> see(name + " call"))));
    loop.pool()
        .cpu()
        .run(() -> see(name + " job"))
        .thenRun(() -> see(name + " then"))
        .thenCompose(
            none -> {
              see(name + " compose");
              return Promise.<String>reject(new IllegalStateException());
            })
        .andFinally(() -> see(name + " finally"))
        .catchError(error -> seen.put(name + " catch", String.valueOf(id.get())));
    int[] rounds = {0};
    Promise.whileTrue(
        () -> {
          see(name + " condition");
          return rounds[0]++ < 2;
        },
        () -> {
          see(name + " body");
          return loop.immediate();
        });
  }

  @Test
  void aPromiseCallbackSeesWhereItWasAddedNotWhereItWasSettled() {
    Loop.run(
        loop -> {
          Resolvers<Integer> shared = Promise.withResolvers();
          id.run("a", () -> shared.promise().thenRun(() -> see("a")));
          shared.promise().thenRun(() -> see("none"));
          id.run("b", () -> shared.resolve(1));
        });

    assertThat(seen).isEqualTo(Map.of("a", "a", "none", "null"));
  }

  @Test
  void aSharedStreamShowsNoRequestToAnother() {
    Loop.run(
        loop -> {
          TransformStream<Integer, Integer> shared =
              id.call(
                  "maker",
                  () ->
                      TransformStream.of(
                          (chunk, push) -> {
                            see("step");
                            push.accept(chunk);
                          }));
          id.run("reader", () -> shared.onData(chunk -> see("data")));
          shared.onClose(() -> see("close"));
          id.run("a", () -> shared.write(1, error -> see("written by a")));
          shared.write(2, error -> see("written by none"));
          id.run("b", shared::end);
        });

    assertThat(seen)
        .isEqualTo(
            Map.of(
                "step", "maker",
                "data", "reader",
                "close", "null",
                "written by a", "a",
                "written by none", "null"));
  }

  @Test
  void aPipelineKeepsItsValueAcrossWaits() {
    List<String> values = new ArrayList<>();
    Loop.run(
        loop ->
            id.call(
                "a",
                () ->
                    ReadableStream.from(List.of(1, 2, 3))
                        .pipeThrough(
                            TransformStream.<Integer, Integer>ofAsync(
                                n -> loop.immediate().then(none -> n)))
                        .pipeTo(WritableStream.of(n -> values.add(id.get() + n)))));

    assertThat(values).containsExactly("a1", "a2", "a3");
  }

  @Test
  void scopesNestAndAreLeftEvenByAThrow() {
    AsyncLocal<Integer> other = new AsyncLocal<>();
    id.run(
        "outer",
        () -> {
          assertThat(other.call(1, () -> id.get() + other.get())).isEqualTo("outer1");
          assertThat(id.<String>call(null, id::get)).isNull();
          assertThatIllegalStateException()
              .isThrownBy(
                  () ->
                      id.run(
                          "inner",
                          () -> {
                            throw new IllegalStateException();
                          }));
          see("after");
        });

    assertThat(seen).containsEntry("after", "outer");
    assertThat(id.get()).isNull();
  }

  @Test
  void crossesFromAnotherThreadButNotThroughNettysView() throws Exception {
    try (Loop loop = Loop.start("local")) {
      id.run("a", () -> loop.execute(() -> see("execute")));
      id.call("a", () -> loop.asNetty().submit(() -> see("netty"))).get();
    }

    assertThat(seen).isEqualTo(Map.of("execute", "a", "netty", "null"));
  }

  @Test
  void theCallerOfRunLendsItsValueOnlyToMain() {
    id.run(
        "caller",
        () ->
            Loop.run(
                loop -> {
                  loop.setImmediate(() -> see("inherits"));
                  id.run(null, () -> loop.setImmediate(() -> see("left")));
                }));

    assertThat(seen).isEqualTo(Map.of("inherits", "caller", "left", "null"));
  }
}
