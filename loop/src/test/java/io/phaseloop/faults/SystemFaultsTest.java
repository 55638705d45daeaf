package io.phaseloop.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.fs.FileWriteStream;
import io.phaseloop.fs.Fs;
import io.phaseloop.process.ChildProcess;
import io.phaseloop.process.Command;
import io.phaseloop.process.CommandException;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.testing.Leaks;
import io.phaseloop.zlib.Zlib;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The system lets an operation down half-way. */
class SystemFaultsTest {
  /** Every write to it fails as on a full disk. */
  private static final Path FULL = Path.of("/dev/full");

  private final List<Throwable> uncaught = new CopyOnWriteArrayList<>();
  private final LoopBuilder options = Leaks.builder().errorHandler(uncaught::add);
  private final List<String> events = new CopyOnWriteArrayList<>();

  @AfterEach
  void nothingWasUncaught() {
    assertThat(uncaught).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3 << 20})
  @EnabledOnOs(OS.LINUX)
  void fullDiskFailsEachWayOfWritingOnce(int size, @TempDir Path directory) throws Exception {
    byte[] noise = new byte[size];
    new Random(size).nextBytes(noise);
    Path file = Files.write(directory.resolve("file"), noise);
    Map<String, ThrowingSupplier<Promise<?>>> writes =
        Map.of(
            "writeFile", () -> Fs.writeFile(FULL, ByteBuffer.wrap(noise)),
            "appendFile", () -> Fs.appendFile(FULL, ByteBuffer.wrap(noise)),
            "copyFile", () -> Fs.copyFile(file, FULL),
            "handle",
                () ->
                    Fs.withFile(
                        FULL,
                        handle -> handle.write(ByteBuffer.wrap(noise)),
                        StandardOpenOption.WRITE),
            "pipe", () -> Fs.createReadStream(file).pipeTo(sink()),
            "gzip", () -> Fs.createReadStream(file).pipeThrough(Zlib.createGzip()).pipeTo(sink()),
            "publisher", () -> sink().pipeFrom(Fs.createReadStream(file).toPublisher()));

    Leaks.check(
        options,
        loop -> {
          events.clear();
          for (var write : writes.entrySet()) {
            assertThat(Outcomes.of(loop, write.getValue())).as(write.getKey()).isEqualTo("ENOSPC");
          }
          assertThat(events).containsExactly("error", "close", "error", "close", "error", "close");
        });
  }

  private WritableStream<ByteBuffer> sink() {
    FileWriteStream sink = Fs.createWriteStream(FULL);
    sink.onFinish(() -> events.add("finish"));
    sink.onError(error -> events.add("error"));
    sink.onClose(() -> events.add("close"));
    return sink;
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void childThatIsKilledFromOutsideInMidStreamFailsItsInputAndClosesOnce() throws Exception {
    Leaks.check(
        options,
        loop -> {
          for (long bytes : List.of(1L, 70_000L, 1_000_000L)) {
            events.clear();
            assertThat(Outcomes.of(loop, () -> killCatAfter(bytes)))
                .isIn("EPIPE", "ERR_STREAM_PREMATURE_CLOSE");
            assertThat(events)
                .containsOnlyOnce("exit code 137", "output ended")
                .endsWith("close")
                .hasSize(3);
          }
        });
  }

  /** Has the outcome of the pipe into the child, once that has closed. */
  private Promise<?> killCatAfter(long bytes) {
    ChildProcess child = Command.of("cat").timeout(ofHours(1)).spawn();
    AtomicLong left = new AtomicLong(bytes);
    child
        .stdout()
        .onData(
            chunk -> {
              if (left.get() > 0 && left.addAndGet(-chunk.remaining()) <= 0) {
                ProcessHandle.of(child.pid().orElseThrow()).orElseThrow().destroyForcibly();
              }
            });
    child.stdout().onEnd(() -> events.add("output ended"));
    child.onExit(status -> events.add(status.toString()));
    child.onClose(status -> events.add("close"));
    return ReadableStream.from(Collections.nCopies(Integer.MAX_VALUE, ByteBuffer.allocate(30_000)))
        .pipeTo(child.stdin())
        .finallyCompose(child::closed)
        .finallyCompose(Loop.current()::immediate);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void runOfAChildThatIsKilledFailsWithWhatItHadWritten() throws Exception {
    Command dying = Command.shell("echo last words; kill -9 $$").timeout(ofHours(1));

    Leaks.check(
        options,
        loop ->
            assertThat(
                    catchThrowable(
                        () -> loop.call(() -> dying.run(ByteBuffer.allocate(4 << 20))).join()))
                .cause()
                .isInstanceOfSatisfying(
                    CommandException.class,
                    failure -> {
                      assertThat(failure.result().status().code()).isEqualTo(137);
                      assertThat(failure.result().stdoutText()).isEqualTo("last words\n");
                    }));
  }

  @Test
  void startedLoopOutlivesALogThatFails() throws Exception {
    Logger logger = Logger.getLogger("io.phaseloop");
    PrintStream standardError = System.err;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    try (Loop loop = Loop.start("unlogged")) {
      System.setErr(new PrintStream(printed, true, UTF_8));
      logger.setFilter(
          record -> {
            throw new IllegalStateException("the log is down");
          });
      loop.execute(
          () -> {
            throw new ArithmeticException("from the task");
          });
      assertThat(Outcomes.of(loop, loop::immediate)).isEqualTo(Outcomes.DONE);
    } finally {
      logger.setFilter(null);
      System.setErr(standardError);
    }
    assertThat(printed.toString(UTF_8))
        .containsOnlyOnce("from the task")
        .contains("the log is down");
  }
}
