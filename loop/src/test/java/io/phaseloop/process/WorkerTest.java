package io.phaseloop.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.AsyncLocal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.WorkerPool;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.stream.WritableStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("CheckReturnValue") // Some cases drop a promise on purpose.
class WorkerTest {
  private final List<String> events = new ArrayList<>();

  @Test
  void messagesCrossBothWaysInOrder() {
    List<Integer> numbers = IntStream.range(0, 20_000).boxed().toList();

    List<String> replies =
        Loop.runAndGet(
            loop -> {
              Worker<Integer, String> worker =
                  Worker.start(
                      "echo",
                      port ->
                          port.pipeThrough(
                                  TransformStream.<Integer, String>of(
                                      (n, push) ->
                                          push.accept(Thread.currentThread().getName() + n)))
                              .pipeTo(port));
              return ReadableStream.from(numbers).pipeThrough(worker).toList();
            });

    assertThat(replies).isEqualTo(numbers.stream().map(n -> "echo" + n).toList());
  }

  @Test
  void keepsItsParentAliveUntilItsWorkIsDone() {
    Loop.run(
        loop ->
            watch(
                Worker.start(
                    "late",
                    port ->
                        Loop.current().setTimeout(() -> port.write("hi"), Duration.ofMillis(5)))));

    assertThat(events).containsExactly("hi", "end", "close", "exit 0");
  }

  @Test
  void aWorkerExitsWithAnyNumberOfMessagesUnread() {
    List<Integer> numbers = IntStream.range(0, 1000).boxed().toList();
    for (boolean ends : new boolean[] {false, true}) {
      List<Integer> read =
          Loop.runAndGet(
              loop -> {
                Worker<String, Integer> worker =
                    Worker.start(
                        "chatty",
                        port -> {
                          numbers.forEach(port::write);
                          if (ends) {
                            port.onDrain(() -> {});
                            port.end();
                          }
                        });
                return worker.exited().thenCompose(code -> worker.toList());
              });

      assertThat(read).isEqualTo(numbers);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 5000})
  void aWorkerExitsThoughNobodyReadsWhatItPipes(int count) {
    List<Integer> numbers = IntStream.range(0, count).boxed().toList();
    Supplier<Worker<String, Integer>> piping =
        () -> Worker.start("piping", port -> ReadableStream.from(numbers).pipeTo(port));

    try (Loop server = Loop.start("never idle")) {
      CompletableFuture<List<Integer>> read =
          server.call(
              () -> {
                Worker<String, Integer> worker = piping.get();
                return worker.exited().thenCompose(code -> worker.toList());
              });
      assertThat(read.join()).isEqualTo(numbers);
    }
    // Here nobody even waits for the exit, and then the reader stops.
    Loop.run(loop -> piping.get().ref());
    Loop.run(
        loop -> {
          Worker<String, Integer> worker = piping.get();
          worker.onData(first -> worker.pause());
          worker.onExit(code -> events.add("exit " + code));
        });
    assertThat(events).containsExactly("exit 0");
  }

  @Test
  void anEndlessPipeThatNobodyReadsFailsAtTheLimit() {
    ByteBuffer chunk = ByteBuffer.allocate(64 * 1024);
    AtomicInteger made = new AtomicInteger();

    int code =
        Loop.runAndGet(
            loop -> {
              Worker<String, ByteBuffer> worker =
                  Worker.start(
                      "endless",
                      port ->
                          ReadableStream.from(
                                  () ->
                                      Stream.generate(made::incrementAndGet)
                                          .map(n -> chunk)
                                          .iterator())
                              .pipeTo(port));
              worker.onError(error -> events.add(error.getMessage()));
              return worker.exited();
            });

    assertThat(code).isEqualTo(1);
    assertThat(events).singleElement().asString().startsWith("ERR_WORKER_MESSAGES_UNREAD");
    assertThat(made.get()).isBetween(256, 400);
  }

  @Test
  void aFailureBehindAPausedReaderIsNotLost() {
    RuntimeException failure = new IllegalStateException("X");

    assertThatThrownBy(
            () ->
                Loop.run(
                    loop -> {
                      Worker<String, String> worker =
                          Worker.start(
                              "failing",
                              port -> {
                                List.of("read", "unread").forEach(port::write);
                                throw failure;
                              });
                      worker.onData(first -> worker.pause());
                    }))
        .isSameAs(failure);
  }

  @Test
  void aFailureAfterTheParentHasEndedGoesToTheThreadsHandler() {
    RuntimeException failure = new IllegalStateException("X");
    CompletableFuture<Void> parentEnded = new CompletableFuture<>();
    CompletableFuture<Throwable> uncaught = new CompletableFuture<>();

    Loop.run(
        loop -> {
          Worker<String, String> worker =
              Worker.start(
                  "late",
                  port -> {
                    Thread.currentThread()
                        .setUncaughtExceptionHandler((thread, error) -> uncaught.complete(error));
                    port.write("hi");
                    parentEnded.join();
                    throw failure;
                  });
          worker.onData(greeting -> worker.unref());
        });
    parentEnded.complete(null);

    assertThat(uncaught).succeedsWithin(Duration.ofSeconds(30)).isSameAs(failure);
  }

  @Test
  void messagesWaitForALateReader() {
    List<String> read =
        Loop.runAndGet(
            loop -> {
              Worker<String, String> worker = Worker.start("early", port -> port.write("kept"));
              return worker.exited().thenCompose(code -> worker.toList());
            });

    assertThat(read).containsExactly("kept");
  }

  @Test
  void aPausedReaderStopsTheWriter() {
    AtomicInteger made = new AtomicInteger();
    AtomicInteger mostAhead = new AtomicInteger();
    AtomicInteger read = new AtomicInteger();

    Loop.run(
        loop ->
            Worker.<String, Integer>start(
                    "flood",
                    port ->
                        ReadableStream.from(
                                () -> Stream.generate(made::incrementAndGet).limit(3000).iterator())
                            .pipeTo(port))
                .pipeTo(
                    WritableStream.ofAsync(
                        HighWaterMark.objects(1),
                        n -> {
                          mostAhead.accumulateAndGet(
                              made.get() - read.incrementAndGet(), Math::max);
                          return n % 100 == 0 ? loop.delay(Duration.ofMillis(2)) : loop.immediate();
                        })));

    assertThat(read).hasValue(3000);
    assertThat(mostAhead.get()).isLessThanOrEqualTo(100);
  }

  @Test
  void aFailureFollowsTheMessagesBeforeIt() {
    Loop.run(
        loop ->
            watch(
                Worker.start(
                    "failing",
                    port -> {
                      port.write("first");
                      throw new IOException("X");
                    })));

    assertThat(events).containsExactly("first", "java.io.IOException: X", "close", "exit 1");
  }

  @Test
  void aFailureThatNobodyHandlesEndsTheParentEvenBehindUnreadMessages() {
    RuntimeException failure = new IllegalStateException("X");

    assertThatThrownBy(
            () ->
                Loop.run(
                    loop ->
                        Worker.<String, String>start(
                            "failing",
                            port -> {
                              port.write("unread");
                              throw failure;
                            })))
        .isSameAs(failure);
  }

  @Test
  void aFailureAfterThePortHasEndedStillFailsThePipeline() {
    RuntimeException failure = new IllegalStateException("X");

    assertThatThrownBy(
            () ->
                Loop.runAndGet(
                    loop -> {
                      Worker<String, String> worker =
                          Worker.start(
                              "failing",
                              port -> {
                                port.pipeTo(port);
                                Loop.current().onBeforeExit(() -> Promise.reject(failure));
                              });
                      ReadableStream.from(List.of("a")).pipeThrough(worker).resume();
                      return worker.finished();
                    }))
        .isSameAs(failure);
  }

  @Test
  void terminateStopsAWorkerThatWouldRunForEver() {
    Loop.run(
        loop -> {
          Worker<String, String> worker = Worker.start("idle", WorkerTest::greetAndStay);
          watch(worker);
          worker.onData(greeting -> worker.terminate());
        });

    assertThat(events).containsExactly("hi", "close", "exit 1");
  }

  @Test
  void terminateWorksBeforeTheWorkerHasStarted() {
    int code = Loop.runAndGet(loop -> Worker.start("idle", WorkerTest::greetAndStay).terminate());

    assertThat(code).isEqualTo(1);
  }

  @Test
  void anUnreferencedWorkerEndsWithItsParent() {
    CompletableFuture<Integer> exited = new CompletableFuture<>();

    Loop.run(
        loop -> {
          Worker<String, String> worker =
              Worker.start(
                  "idle",
                  port -> {
                    Loop.current().onExit(exited::complete);
                    greetAndStay(port);
                  });
          worker.onData(greeting -> worker.unref());
        });

    assertThat(exited.join()).isZero();
  }

  @Test
  void aWorkerThatDoesNotReadExitsAndFailsWhatIsLeftToWrite() {
    Loop.run(
        loop -> {
          Worker<String, String> worker =
              Worker.start("deaf", port -> Loop.current().delay(Duration.ofMillis(5)));
          ReadableStream.from(Collections.nCopies(1000, "unheard"))
              .pipeTo(worker)
              .whenSettled(done -> events.add("success"), error -> events.add(error.getMessage()));
        });

    assertThat(events).containsExactly("EPIPE: the other end of the port has closed, write");
  }

  @Test
  void aWorkerLeavesByDestroyingItsPort() {
    Loop.run(
        loop -> {
          Worker<String, String> worker =
              Worker.start(
                  "once",
                  port ->
                      port.onData(message -> port.write(message + "!", sent -> port.destroy())));
          watch(worker);
          worker.write("bye");
        });

    assertThat(events).containsExactly("bye!", "end", "close", "exit 0");
  }

  @Test
  void anExitListenerSeesTheValuesOfItsCaller() {
    AsyncLocal<String> id = new AsyncLocal<>();

    Loop.run(
        loop ->
            id.run(
                "mine",
                () -> Worker.start("quick", port -> {}).onExit(code -> events.add(id.get()))));

    assertThat(events).containsExactly("mine");
  }

  @Test
  void sharesItsParentsPool() {
    WorkerPool pool = WorkerPool.builder().build();

    List<WorkerPool> seen =
        Loop.builder()
            .pool(pool)
            .runAndGet(
                loop ->
                    Worker.<String, WorkerPool>start(
                            "pool", port -> port.write(WorkerPool.current()))
                        .toList());

    assertThat(seen).containsExactly(pool);
  }

  private static void greetAndStay(MessagePort<String, String> port) {
    port.write("hi");
    Loop.current().setInterval(() -> {}, Duration.ofHours(1));
  }

  private void watch(Worker<String, String> worker) {
    worker.onData(events::add);
    worker.onEnd(() -> events.add("end"));
    worker.onError(error -> events.add(error.toString()));
    worker.onClose(() -> events.add("close"));
    worker.onExit(code -> events.add("exit " + code));
  }
}
