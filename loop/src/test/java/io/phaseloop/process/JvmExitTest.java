package io.phaseloop.process;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.fs.Fs;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@SuppressWarnings("CheckReturnValue") // Some cases drop a promise on purpose.
class JvmExitTest {
  private static final int FILES = 64;
  private static final int BYTES = 1 << 20;

  @Test
  void writesOfAClosedLoopFinishAndEndlessJobsDoNotHoldTheJvm(@TempDir Path directory) {
    Loop.run(loop -> SignalsTest.java(Writer.class, directory.toString()).run());

    assertThat(directory.toFile().listFiles())
        .hasSize(FILES)
        .allMatch(file -> file.length() == BYTES);
  }

  static final class Writer {
    private Writer() {}

    public static void main(String[] args) {
      ByteBuffer data = ByteBuffer.allocate(BYTES);
      try (Loop loop = Loop.start("writer")) {
        loop.execute(
            () -> {
              loop.pool().lanes().forEach(lane -> lane.run(new Semaphore(0)::acquire));
              for (int i = 0; i < FILES; i++) {
                Fs.writeFile(Path.of(args[0], "file" + i), data);
              }
            });
      }
    }
  }
}
