package io.phaseloop.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.phaseloop.Loop;
import io.phaseloop.Registration;
import io.phaseloop.stream.TextStreams;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Signals go to a JVM that the test starts, never to this one. */
@SuppressWarnings("CheckReturnValue") // Some cases drop a promise on purpose.
class SignalsTest {
  @ParameterizedTest
  @EnumSource(names = {"SIGHUP", "SIGINT", "SIGTERM"})
  @DisabledOnOs(OS.WINDOWS)
  void listenersRunOnTheLoopUntilTheLastIsRemoved(Signal signal) {
    assumeNotIgnored(signal);
    List<String> lines = new ArrayList<>();

    ExitStatus status =
        Loop.runAndGet(
            loop -> {
              ChildProcess child = java(Listener.class, signal.name()).mergeStderr(true).spawn();
              child
                  .stdout()
                  .pipeThrough(TextStreams.lines())
                  .onData(
                      line -> {
                        lines.add(line);
                        if (line.equals("ready")) {
                          child.kill(signal);
                        }
                      });
              return child.closed();
            });

    assertThat(lines)
        .containsExactly(
            "ready", "first in POLL", "second", "ready", "second", "ready", "shutdown hook");
    assertThat(status.signal()).isEqualTo(signal);
  }

  @Test
  void sigkillCannotBeHeard() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Loop.run(loop -> Signals.on(Signal.SIGKILL, () -> {})))
        .withMessageStartingWith("This JVM cannot listen for SIGKILL");
  }

  /** A build under nohup, or in a shell's background, passes an ignored signal on to children. */
  static void assumeNotIgnored(Signal signal) {
    Command probe = Command.shell("kill -s " + signal.shortName() + " $$");
    assumeTrue(!Loop.runAndGet(loop -> probe.spawn().closed()).isSuccess(), signal + " is ignored");
  }

  static Command java(Class<?> main, String argument) {
    return Command.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--enable-native-access=ALL-UNNAMED",
            "-XX:TieredStopAtLevel=1",
            main.getName(),
            argument)
        .env("CLASSPATH", System.getProperty("java.class.path"))
        .timeout(Duration.ofSeconds(45));
  }

  static final class Listener {
    private static Registration first;
    private static Registration second;
    private static int heard;

    private Listener() {}

    public static void main(String[] args) {
      Signal signal = Signal.valueOf(args[0]);
      Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("shutdown hook")));
      // This listener must neither keep its loop alive nor outlive it.
      Loop.run(loop -> Signals.on(signal, () -> System.out.println("stale")));
      Loop.run(
          loop -> {
            loop.delay(Duration.ofHours(1));
            first = Signals.on(signal, () -> System.out.println("first in " + loop.phase()));
            second =
                Signals.on(
                    signal,
                    () -> {
                      System.out.println("second");
                      (++heard == 1 ? first : second).remove();
                      System.out.println("ready");
                    });
            System.out.println("ready");
          });
    }
  }
}
