package io.phaseloop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Runs on every JDK. */
class AwaitSupportTest {
  @Test
  void withoutContinuationsAsyncGivesTheCureAndPromisesStillWork() throws Exception {
    Process java =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                Program.class.getName())
            .redirectErrorStream(true)
            .start();

    assertThat(new String(java.getInputStream().readAllBytes(), UTF_8))
        .contains("supported: false", "--add-exports java.base/jdk.internal.vm=ALL-UNNAMED")
        .contains(Runtime.version().feature() < 21 ? "needs JDK 21" : "Start the JVM with")
        .contains("went on");
  }

  /** The other tests of await are skipped without it, which must not happen by accident. */
  @Test
  void theBuildGivesTestsTheFlagWhereTheJdkHasContinuations() {
    assertThat(Promise.isAsyncSupported()).isEqualTo(Runtime.version().feature() >= 21);
  }

  static final class Program {
    public static void main(String[] args) {
      Loop.run(
          loop -> {
            System.out.println("supported: " + Promise.isAsyncSupported());
            try {
              Promise.async(() -> 1);
            } catch (UnsupportedOperationException e) {
              System.out.println(e.getMessage());
            }
            Promise.resolve("went on").thenAccept(System.out::println);
          });
    }
  }
}
