package io.phaseloop.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.AbortController;
import io.phaseloop.AsyncLocal;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.WorkerPool;
import io.phaseloop.fs.Fs;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.testing.VirtualClock;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@DisabledOnOs(value = OS.WINDOWS, disabledReason = "The children are Unix programs")
class ChildProcessTest {
  /** Prints its process id, and then waits. */
  private static final Command SLEEPER = Command.shell("echo $$; exec sleep 50");

  private final List<String> events = new ArrayList<>();

  @Test
  void spawnComesFirstAndCloseAfterBothTheExitAndTheOutput() {
    Loop.run(loop -> watch(Command.shell("printf hi; exit 3").spawn()));

    assertThat(events)
        .containsExactlyInAnyOrder("spawn", "hi", "end", "exit: exit code 3", "close: exit code 3")
        .startsWith("spawn")
        .containsSubsequence("hi", "end")
        .endsWith("close: exit code 3");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aGrandchildThatHoldsTheOutputDelaysTheClose(@TempDir Path directory) {
    Command parent =
        Command.shell("mkfifo go; (read word < go; printf $word) & exit 3").directory(directory);

    Loop.run(
        loop ->
            watch(parent.spawn())
                .onExit(status -> Command.shell("echo late > go").directory(directory).run()));

    assertThat(events)
        .containsExactly("spawn", "exit: exit code 3", "late", "end", "close: exit code 3");
  }

  @ParameterizedTest
  @EnumSource
  void aKilledChildReportsTheSignal(Signal signal) {
    SignalsTest.assumeNotIgnored(signal);
    Loop.run(
        loop -> {
          ChildProcess child = watch(Command.of("sleep", "50").spawn());
          events.add("sent " + child.kill(signal));
          child.onClose(status -> events.add("sent " + child.kill()));
        });

    assertThat(events)
        .filteredOn(event -> !event.equals("end"))
        .containsExactly("sent true", "spawn", "exit: " + signal, "close: " + signal, "sent false");
  }

  @Test
  void aChildThatCatchesTheSignalKeepsItsLastWordsAndItsCode() {
    Command polite =
        Command.shell("trap 'printf bye; exit 7' TERM; printf up; while :; do sleep 0.05; done");

    Loop.run(
        loop -> {
          ChildProcess child = watch(polite.spawn());
          child
              .stdout()
              .onData(chunk -> events.add(events.contains("bye") ? "" : "" + child.kill()));
        });

    assertThat(events).containsSubsequence("up", "true", "bye", "close: exit code 7");
  }

  @Test
  void aMissingProgramHasOnlyErrorAndClose() {
    Loop.run(loop -> watch(Command.of("/no/such/program").spawn()));

    assertThat(events)
        .filteredOn(event -> !event.equals("end"))
        .containsExactly(
            "ENOENT: no such file or directory, spawn '/no/such/program'", "close: exit code -2");
  }

  @Test
  void aFailureToStartThatNobodyHandlesEndsTheLoop() {
    assertThatThrownBy(() -> Loop.run(loop -> Command.of("/no/such/program").spawn()))
        .hasMessageContaining("ENOENT");
  }

  @Test
  void anExitListenerSeesTheValuesOfItsCaller() {
    AsyncLocal<String> id = new AsyncLocal<>();

    Loop.run(
        loop ->
            id.run(
                "mine", () -> Command.of("true").spawn().onExit(status -> events.add(id.get()))));

    assertThat(events).containsExactly("mine");
  }

  @Test
  void inputAndOutputStreamThroughAChild() {
    byte[] data = new byte[3 << 20];
    new Random(1).nextBytes(data);

    ByteBuffer echoed =
        Loop.runAndGet(
            loop -> {
              ChildProcess cat = Command.of("cat").spawn();
              ReadableStream.from(List.of(ByteBuffer.wrap(data))).pipeTo(cat.stdin());
              return ByteStreams.readAll(cat.stdout(), data.length);
            });

    assertThat(echoed).isEqualTo(ByteBuffer.wrap(data));
  }

  @Test
  void outputThatNobodyReadDoesNotHoldBackTheCloseAndIsKept() {
    ByteBuffer output =
        Loop.runAndGet(
            loop -> {
              ChildProcess child = Command.of("head", "-c", "12000", "/dev/zero").spawn();
              return child
                  .closed()
                  .thenCompose(status -> ByteStreams.readAll(child.stdout(), 1 << 20));
            });

    assertThat(output.remaining()).isEqualTo(12_000);
  }

  @Test
  void destroyingTheOutputEndsAChildThatWritesForEver() {
    ExitStatus status =
        Loop.runAndGet(
            loop -> {
              ChildProcess child = Command.of("yes").spawn();
              child.stdout().onData(chunk -> child.stdout().destroy());
              return child.closed();
            });

    assertThat(status.isSuccess()).isFalse();
  }

  @Test
  void aWriteThatTheChildWillNotReadFails() {
    Loop.run(
        loop -> {
          ChildProcess child = Command.of("true").spawn();
          child.stdin().onError(error -> events.add(error.getMessage()));
          child.stdin().end(ByteBuffer.allocate(4 << 20));
        });

    assertThat(events).containsExactly("EPIPE: broken pipe, write");
  }

  @Test
  void theTimeLimitStopsTheChildAndItsDescendants() {
    VirtualClock clock = new VirtualClock();
    Command command = Command.shell("sleep 50 & echo $!; wait").timeout(Duration.ofHours(1));

    ExitStatus status =
        Loop.builder()
            .clock(clock)
            .runAndGet(
                loop -> {
                  ChildProcess child = command.spawn();
                  child.stdout().onData(pid -> clock.advance(Duration.ofHours(1)));
                  // The grace period never passes, so only the end of sleep can close the pipe.
                  return child.closed();
                });

    assertThat(status.timedOut()).isTrue();
    assertThat(status.signal()).isEqualTo(Signal.SIGTERM);
  }

  @Test
  void anAbortedChildThatIgnoresTheSignalIsKilledAfterTheGracePeriod() {
    AbortController controller = new AbortController();
    Command stubborn =
        Command.shell("trap '' TERM; printf up; exec sleep 50")
            .grace(Duration.ofMillis(10))
            .signal(controller.signal());

    Loop.run(loop -> watch(stubborn.spawn()).stdout().onData(chunk -> controller.abort()));

    assertThat(events).containsSubsequence("up", "The operation was aborted", "close: SIGKILL");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 4})
  void morePipesThanTheBlockingLaneHasThreadsAllFlow(int threads) {
    ByteBuffer data = ByteBuffer.allocate(500_000);
    Command cat = Command.of("cat").timeout(Duration.ofSeconds(15));
    List<ByteBuffer> outputs = new ArrayList<>();

    Loop.builder()
        .pool(WorkerPool.builder().blockingThreads(threads).build())
        .run(
            loop -> {
              for (int i = 0; i < 8; i++) {
                cat.run(data).thenAccept(result -> outputs.add(result.stdout()));
              }
            });

    assertThat(outputs).hasSize(8).containsOnly(data);
  }

  @Test
  void aChildIsStoppedThoughTheBlockingLaneIsFull() {
    SignalsTest.assumeNotIgnored(Signal.SIGINT);
    AbortController controller = new AbortController();

    withOneBlockingThread(SLEEPER.signal(controller.signal()), child -> controller.abort());
    withOneBlockingThread(SLEEPER, child -> child.kill(Signal.SIGINT));

    assertThat(events).containsSubsequence("exit: SIGTERM", "exit: SIGINT");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        // It ignores the signal, and the loop ends within the grace period.
        "(trap '' TERM; exec 3>held; echo up; exec sleep 50 >&- 2>&-) & wait",
        // It starts during the grace period.
        "trap 'sleep 50 >held & wait' TERM; echo up; read line"
      })
  void noDescendantOutlastsTheGracePeriod(String script, @TempDir Path directory) {
    AbortController controller = new AbortController();
    Command command =
        Command.shell(script)
            .directory(directory)
            .grace(Duration.ofSeconds(1))
            .signal(controller.signal());
    Loop.run(loop -> Command.of("mkfifo", "held").directory(directory).run());

    try (Loop reader = Loop.start("reader")) {
      // The pipe ends with its writer, even one that nobody reaps.
      CompletableFuture<String> held = reader.call(() -> Fs.readText(directory.resolve("held")));
      Loop.run(loop -> watch(command.spawn()).stdout().onData(up -> controller.abort()));

      assertThat(held).succeedsWithin(Duration.ofSeconds(30));
    }
  }

  @ParameterizedTest
  @EnabledOnOs(OS.LINUX)
  @CsvSource({
    // The shell is gone, and its job holds the pipes.
    "'exec 3>held; sleep 50 & echo up', timeout",
    "'exec 3>held; sleep 50 & echo up', abort",
    "'exec 3>held; sleep 50 & echo up', close",
    "'exec 3>held; env -i sleep 50 & echo up', timeout",
    "'exec 3>held; trap \"\" TERM; sleep 50 & echo up', timeout",
    // The job has let go of the pipes, and only the shell that started it is gone.
    "'(exec 3>held; sleep 50 >&- 2>&- &); echo up; exec sleep 50', timeout",
    "'(exec 3>held; setsid sleep 50 >&- 2>&- &); echo up; exec sleep 50', close"
  })
  void aDescendantWhoseParentHasExitedIsStoppedToo(
      String script, String how, @TempDir Path directory) {
    AbortController controller = new AbortController();
    VirtualClock clock = new VirtualClock();
    Command command =
        Command.shell(script)
            .directory(directory)
            .timeout(Duration.ofHours(1))
            .grace(Duration.ZERO)
            .signal(controller.signal());
    Loop.run(loop -> Command.of("mkfifo", "held").directory(directory).run());

    try (Loop reader = Loop.start("reader");
        Loop parent = Loop.builder().clock(clock).start("parent")) {
      CompletableFuture<String> held = reader.call(() -> Fs.readText(directory.resolve("held")));
      CompletableFuture<ExitStatus> bystander = new CompletableFuture<>();
      ChildProcess other = reader.call(() -> Promise.resolve(SLEEPER.spawn())).join();
      Runnable stop =
          switch (how) {
            case "timeout" -> () -> clock.stepWith(parent, Duration.ofMinutes(1));
            case "abort" -> controller::abort;
            default -> parent::close;
          };
      parent.execute(
          () -> {
            ChildProcess child = watch(command.spawn());
            if (script.startsWith("(")) {
              child.stdout().onData(up -> stop.run());
            } else {
              child.onExit(status -> stop.run());
            }
          });

      assertThat(held).succeedsWithin(Duration.ofSeconds(30));
      reader.execute(
          () -> {
            other.onExit(bystander::complete);
            other.kill(Signal.SIGKILL);
          });
      assertThat(bystander.thenApply(ExitStatus::signal))
          .succeedsWithin(Duration.ofSeconds(30))
          .isEqualTo(Signal.SIGKILL);
    }
  }

  @Test
  void aSecondFailureIsAttachedToTheFirst() {
    AbortController controller = new AbortController();
    RuntimeException reason = new IllegalStateException("X");
    List<Throwable> errors = new ArrayList<>();

    Loop.run(
        loop -> {
          ChildProcess child = Command.of("no-such-program").signal(controller.signal()).spawn();
          child.onError(errors::add);
          child.onError(error -> controller.abort(reason));
        });

    assertThat(errors).singleElement().asString().contains("ENOENT");
    assertThat(errors.get(0).getSuppressed())
        .singleElement()
        .extracting(Throwable::getCause)
        .isSameAs(reason);
  }

  @Test
  void aLoopThatClosesTakesItsChildWithIt() {
    CompletableFuture<ProcessHandle> running = new CompletableFuture<>();
    try (Loop loop = Loop.start("parent")) {
      loop.execute(() -> SLEEPER.spawn().stdout().onData(pid -> running.complete(handle(pid))));
      assertThat(running.join().isAlive()).isTrue();
    }

    assertThat(running.join().onExit()).succeedsWithin(Duration.ofSeconds(30));
  }

  @Test
  void anUnreferencedChildOutlivesTheLoop() {
    AtomicReference<ProcessHandle> running = new AtomicReference<>();
    Loop.run(
        loop -> {
          ChildProcess child = SLEEPER.spawn();
          assertThat(child.hasRef()).isTrue();
          assertThat(child.unref().hasRef()).isFalse();
          child
              .stdout()
              .onData(
                  pid -> {
                    running.set(handle(pid));
                    events.add("same " + (child.pid().orElseThrow() == running.get().pid()));
                    child.stdout().destroy();
                  });
        });

    assertThat(running.get().destroy()).as("still running").isTrue();
    assertThat(events).containsExactly("same true");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void childrenLeaveNoPipeOpen() throws IOException {
    Runnable round =
        () ->
            Loop.run(
                loop -> {
                  for (int i = 0; i < 10; i++) {
                    Command.of("echo", "read").run();
                    Command.of("echo", "unread").spawn();
                    Command.of("/no/such/program").spawn().onError(error -> {});
                  }
                });
    round.run();
    long before = openPipes();

    round.run();

    assertThat(openPipes()).isLessThanOrEqualTo(before);
  }

  private void withOneBlockingThread(Command command, Consumer<ChildProcess> stop) {
    Loop.builder()
        .pool(WorkerPool.builder().blockingThreads(1).build())
        .run(
            loop -> {
              ChildProcess child = watch(command.spawn());
              Semaphore closed = new Semaphore(0);
              child.onSpawn(() -> loop.pool().blocking().run(closed::acquire));
              child.onClose(status -> closed.release());
              child.stdout().onData(pid -> loop.setImmediate(() -> stop.accept(child)));
            });
  }

  private static long openPipes() throws IOException {
    long pipes = 0;
    for (File descriptor : new File("/proc/self/fd").listFiles()) {
      try {
        pipes += Files.readSymbolicLink(descriptor.toPath()).toString().startsWith("pipe") ? 1 : 0;
      } catch (java.nio.file.NoSuchFileException closed) {
        // The listing's own descriptor.
      }
    }
    return pipes;
  }

  private static ProcessHandle handle(ByteBuffer pid) {
    return ProcessHandle.of(Long.parseLong(UTF_8.decode(pid).toString().strip())).orElseThrow();
  }

  private ChildProcess watch(ChildProcess child) {
    child.onSpawn(() -> events.add("spawn"));
    child.stdout().onData(chunk -> events.add(UTF_8.decode(chunk).toString()));
    child.stdout().onEnd(() -> events.add("end"));
    child.onError(error -> events.add(error.getMessage()));
    child.onExit(status -> events.add("exit: " + status));
    child.onClose(status -> events.add("close: " + status));
    return child;
  }
}
