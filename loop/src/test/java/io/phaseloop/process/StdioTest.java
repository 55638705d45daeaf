package io.phaseloop.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import java.util.Random;
import org.junit.jupiter.api.Test;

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

  @Test
  void aReaderThatLeavesIsAnErrorAndAWaitingReadDoesNotHoldTheProcess() {
    String said =
        Loop.runAndGet(
            loop -> {
              ChildProcess child = SignalsTest.java(Filter.class, "flood").spawn();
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

  static final class Filter {
    private Filter() {}

    public static void main(String[] args) {
      Loop.run(args[0].equals("copy") ? loop -> copy() : loop -> flood());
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
