package io.phaseloop.faults;

import static io.phaseloop.testing.Loops.turn;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingSupplier;
import io.phaseloop.Transport;
import io.phaseloop.fs.FileHandle;
import io.phaseloop.fs.Fs;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.process.Command;
import io.phaseloop.process.Worker;
import io.phaseloop.testing.ChildJvm;
import io.phaseloop.testing.Leaks;
import io.phaseloop.testing.Loopback;
import io.phaseloop.zlib.Zlib;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A JVM runs out of descriptors, and gets them back one at a time. */
@EnabledOnOs(OS.LINUX)
class NoDescriptorsTest {
  @TempDir Path directory;

  @Test
  void eachOperationFailsWithEmfileUntilThereAreEnough() throws Exception {
    ChildJvm child = ChildJvm.runWithDescriptors(256, directory, Operations.class);

    assertThat(child.output()).isEmpty();
    assertThat(child.status()).isZero();
  }

  @Test
  void theFirstErrorThatALoopEverLogsMayComeThen() throws Exception {
    ChildJvm child = ChildJvm.runWithDescriptors(256, directory, FirstError.class);

    assertThat(child.output())
        .containsOnlyOnce("ArithmeticException: during")
        .containsOnlyOnce("ArithmeticException: after")
        .doesNotContain("tzdb", "NoClassDefFoundError");
    assertThat(child.status()).isZero();
  }

  /** Holds every descriptor that is left. */
  static final class Hoard implements AutoCloseable {
    private final Deque<FileInputStream> held = new ArrayDeque<>();

    Hoard() {
      try {
        while (true) {
          held.push(new FileInputStream("/dev/null"));
        }
      } catch (FileNotFoundException noneLeft) {
        // That was the aim.
      }
    }

    void giveOne() throws IOException {
      held.pop().close();
    }

    @Override
    public void close() throws IOException {
      while (!held.isEmpty()) {
        giveOne();
      }
    }
  }

  static final class FirstError {
    private FirstError() {}

    @SuppressWarnings("try") // The hoard works by being there.
    public static void main(String[] args) throws Exception {
      try (Loop loop = Loop.start("short")) {
        turn(loop);
        try (Hoard hoard = new Hoard()) {
          fail(loop, "during");
        }
        fail(loop, "after");
      }
    }

    private static void fail(Loop loop, String when) {
      loop.execute(
          () -> {
            throw new ArithmeticException(when);
          });
      turn(loop);
    }
  }

  static final class Operations {
    private static final Path STANDARD_INPUT = Path.of("/proc/self/fd/0");

    private Operations() {}

    public static void main(String[] args) throws Exception {
      Path tree = Files.createTempDirectory("tree");
      Path file =
          Files.write(Files.createDirectory(tree.resolve("below")).resolve("file"), new byte[1000]);
      Path copy = tree.resolveSibling("copy");
      Map<String, ThrowingSupplier<Promise<?>>> operations = new LinkedHashMap<>();
      operations.put("readFile", () -> Fs.readFile(file));
      operations.put("writeFile", () -> Fs.writeFile(copy, "text"));
      operations.put("replaceFile", () -> Fs.replaceFile(copy, "text"));
      operations.put("copyFile", () -> Fs.copyFile(file, copy));
      operations.put("withFile", () -> Fs.withFile(file, FileHandle::size));
      operations.put("list", () -> Fs.list(tree));
      operations.put("walk", () -> Fs.walk(tree).toList());
      operations.put(
          "copyTree, removeTree",
          () ->
              Fs.createTempDirectory("trees")
                  .thenCompose(
                      top ->
                          Fs.copyTree(tree, top.resolve("copy"))
                              .thenCompose(copied -> Fs.removeTree(top))));
      operations.put(
          "pipe",
          () ->
              Fs.createReadStream(file)
                  .pipeThrough(Zlib.createGzip())
                  .pipeTo(Fs.createWriteStream(copy)));
      operations.put("child", () -> Command.of("cat").run(UTF_8.encode("text")));
      operations.put(
          "redirected child", () -> Command.of("cat").stdout(Redirect.to(copy.toFile())).run());
      for (Transport transport : Loopback.transports()) {
        LoopBuilder options = Loop.builder().transport(transport);
        operations.put(
            "new loop with a server, on " + transport,
            () -> Worker.start("new", options, port -> listen()).toList());
      }
      Path input = Files.readSymbolicLink(STANDARD_INPUT);

      Leaks.check(
          loop -> {
            int failures = 0;
            for (var operation : operations.entrySet()) {
              failures += starve(loop, operation.getKey(), operation.getValue());
            }
            assertThat(failures).isGreaterThan(operations.size());
          });

      assertThat(Files.readSymbolicLink(STANDARD_INPUT).toString()).isEqualTo(input.toString());
    }

    private static void listen() {
      Server server = Net.createServer(socket -> socket.pipeTo(socket));
      server.listen(0, "127.0.0.1").thenRun(server::close);
    }

    /** Counts its failures. The shortage hits each of its steps that opens something, in turn. */
    private static int starve(Loop loop, String name, ThrowingSupplier<Promise<?>> operation)
        throws Exception {
      // The JDK cannot initialise its own classes for files and sockets during a shortage.
      assertThat(Outcomes.of(loop, operation)).as(name).isEqualTo(Outcomes.DONE);
      List<String> failures = new ArrayList<>();
      try (Hoard hoard = new Hoard()) {
        for (; failures.size() < 40; hoard.giveOne()) {
          String outcome = Outcomes.of(loop, operation);
          if (outcome.equals(Outcomes.DONE)) {
            break;
          }
          failures.add(outcome);
        }
      }
      assertThat(failures).as(name).hasSizeLessThan(40).allMatch("EMFILE"::equals);
      return failures.size();
    }
  }
}
