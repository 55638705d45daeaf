package io.phaseloop.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StdioTest {
  @Test
  void bytesPassFromStandardInputToStandardOutput() {
    byte[] data = new byte[500_000];
    new Random(2).nextBytes(data);

    CommandResult result =
        Loop.runAndGet(loop -> SignalsTest.java(Filter.class, "copy").run(ByteBuffer.wrap(data)));

    assertThat(result.stdout().slice(0, data.length)).isEqualTo(ByteBuffer.wrap(data));
    assertThat(result.stdoutText()).endsWith("still open");
    assertThat(result.stderrText()).isEqualTo("0123456789".repeat(100));
  }

  @ParameterizedTest
  @ValueSource(strings = {"flood", "write and destroy"})
  void aReaderThatLeavesIsAnErrorAndAWaitingReadDoesNotHoldTheProcess(String how) {
    String said =
        Loop.runAndGet(
            loop -> {
              ChildProcess child = SignalsTest.java(Filter.class, how).spawn();
              child.stdout().onData(chunk -> child.stdout().destroy());
              return child
                  .closed()
                  .thenCompose(
                      status ->
                          ByteStreams.readAll(child.stderr(), 10_000)
                              .then(text -> UTF_8.decode(text) + ", " + status));
            });

    assertThat(said).isEqualTo("EPIPE: broken pipe, write, exit code 0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"throw", "close", "destroy", "end", "end and throw"})
  void everyAcceptedWriteComesOutInOrder(String ending) {
    CommandResult result = Loop.runAndGet(loop -> SignalsTest.java(LastWords.class, ending).run());

    String expected =
        IntStream.range(0, LastWords.LINES).mapToObj(LastWords::line).collect(joining());
    for (String text : List.of(result.stdoutText(), result.stderrText())) {
      assertThat(text.replace(".", "")).isEqualTo(expected.replace(".", "") + "exit");
      assertThat(text.length()).isEqualTo(expected.length() + "exit".length());
    }
  }

  static final class LastWords {
    static final int LINES = 12;

    private LastWords() {}

    /** Longer than a pipe holds. */
    static String line(int number) {
      return number + ".".repeat(70_000) + "\n";
    }

    public static void main(String[] args) {
      if (args[0].equals("close")) {
        try (Loop loop = Loop.start("writer")) {
          loop.execute(() -> write(loop, args[0]));
        }
        return;
      }
      try {
        Loop.run(loop -> write(loop, args[0]));
      } catch (ArithmeticException expected) {
        // The JVM's own report would mix with the lines.
      }
    }

    private static void write(Loop loop, String ending) {
      for (Supplier<WritableStream<ByteBuffer>> output :
          List.<Supplier<WritableStream<ByteBuffer>>>of(Stdio::stdout, Stdio::stderr)) {
        loop.onExit(code -> output.get().write(UTF_8.encode("exit")));
        for (int i = 0; i < LINES; i++) {
          output.get().write(UTF_8.encode(line(i)));
          if (i % 4 == 2 && ending.startsWith("end")) {
            output.get().end();
          } else if (i % 4 == 2 && ending.equals("destroy")) {
            output.get().destroy();
          }
        }
      }
      if (ending.endsWith("throw")) {
        throw new ArithmeticException();
      }
    }
  }

  static final class Filter {
    private Filter() {}

    public static void main(String[] args) {
      switch (args[0]) {
        case "copy" -> Loop.run(loop -> copy());
        case "flood" -> Loop.run(loop -> flood());
        default -> Loop.run(loop -> writeAndDestroy());
      }
    }

    /** The first write is small, and the second fails after the stream has been destroyed. */
    private static void writeAndDestroy() {
      WritableStream<ByteBuffer> out = Stdio.stdout();
      out.onError(error -> System.err.print(error.getMessage()));
      out.write(ByteBuffer.allocate(1));
      out.write(ByteBuffer.allocate(4 << 20));
      out.destroy();
    }

    private static void copy() {
      for (int i = 0; i < 1000; i++) {
        Stdio.stderr().write(UTF_8.encode(Integer.toString(i % 10)));
      }
      Stdio.stdin()
          .pipeTo(Stdio.stdout())
          .thenRun(() -> Stdio.stdout().write(UTF_8.encode("still open")));
    }

    private static void flood() {
      Stdio.stdin().resume();
      ReadableStream.generate(() -> Promise.resolve(ByteBuffer.allocate(4096)))
          .pipeTo(Stdio.stdout())
          .whenSettled(
              done -> {},
              error -> {
                System.err.print(error.getMessage());
                Stdio.stdin().destroy();
              });
    }
  }
}
