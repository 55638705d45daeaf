package io.phaseloop;

import static io.phaseloop.testing.Loops.ask;
import static io.phaseloop.testing.Loops.onNewThread;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.testing.Loopback;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A wait that starts again in full after each signal would never end. */
@EnabledOnOs(OS.LINUX)
class SignalTest {
  /**
   * Linux gives a signal that is sent to a thread's id to that thread, and the JVM has a handler
   * for SIGPIPE that does nothing. It ends after 1,000 signals at the latest.
   */
  private static final String SENDER =
      "i=0; while [ $i -lt 1000 ] && kill -PIPE $0; do sleep 0.01; i=$((i+1)); done";

  private record Firing(String loop, long waitedMillis, long sleeps, boolean stillSignalled) {}

  @Test
  void timerFiresOnTimeWhileItsThreadGetsSignals() {
    List<CompletableFuture<Firing>> firings = new ArrayList<>();
    for (Transport transport : Loopback.transports()) {
      firings.add(onNewThread("bare", () -> fireUnderSignals(transport, false)));
      firings.add(onNewThread("polling", () -> fireUnderSignals(transport, true)));
    }
    assertThat(firings.stream().map(CompletableFuture::join))
        .allSatisfy(
            firing -> {
              assertThat(firing.waitedMillis()).isGreaterThanOrEqualTo(500);
              assertThat(firing.sleeps()).as("sleeps cut short by signals").isGreaterThan(3);
              assertThat(firing.stillSignalled()).isTrue();
            });
  }

  private static Firing fireUnderSignals(Transport transport, boolean withChannel) {
    try (Loop loop = Loopback.start(transport)) {
      if (withChannel) {
        Loopback.addIdleChannel(loop);
      }
      Path thread = ask(loop, () -> Path.of("/proc/thread-self").toRealPath());
      Process sender =
          new ProcessBuilder("sh", "-c", SENDER, thread.getFileName().toString()).start();
      try {
        String name = transport + (withChannel ? " with a channel" : " without");
        return loop.call(
                () -> {
                  long sleepsBefore = sleeps(thread);
                  long startNanos = System.nanoTime();
                  return loop.delay(ofMillis(500))
                      .then(
                          fired ->
                              new Firing(
                                  name,
                                  NANOSECONDS.toMillis(System.nanoTime() - startNanos),
                                  sleeps(thread) - sleepsBefore,
                                  sender.isAlive()));
                })
            .join();
      } finally {
        sender.destroyForcibly().onExit().join();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static long sleeps(Path thread) throws IOException {
    return Files.readAllLines(thread.resolve("status")).stream()
        .filter(line -> line.startsWith("voluntary_ctxt_switches"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }
}
