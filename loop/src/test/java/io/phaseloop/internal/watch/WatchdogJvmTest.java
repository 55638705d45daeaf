package io.phaseloop.internal.watch;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.testing.ChildJvm;
import io.phaseloop.testing.LogCapture;
import io.phaseloop.testing.Loops;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real watchdog, with its thread and what it needs of the JVM. */
class WatchdogJvmTest {
  private static final String HERE = WatchdogJvmTest.class.getName();

  @Test
  void oneThreadSleepsWithItsLoopsWakesWithThemAndEndsWithTheLast() throws Exception {
    ChildJvm jvm =
        ChildJvm.run(
            Life.class,
            "-Dphaseloop.stallLimit=50ms",
            "--limit-modules=java.logging,java.naming,jdk.net,jdk.unsupported");
    assertThat(jvm.status()).as(jvm.output()).isZero();
    assertThat(jvm.output()).contains("threads: 1", "pause: -1", "threads: 0", "threads again: 1");
  }

  @Test
  void loadsNothingOfFlightRecorderOrManagementUnasked() throws Exception {
    // A stall or a pause does load the management classes, and a busy machine has short ones.
    ChildJvm jvm = ChildJvm.run(Brief.class, "-verbose:class", "-Dphaseloop.stall-threshold=1s");
    assertThat(jvm.output())
        .contains(Watchdog.class.getName())
        .doesNotContain("jdk.jfr.Event ", "jdk.jfr.internal.JVM", "com.sun.management");
  }

  @Test
  void offMeansNoThread() throws Exception {
    assertThat(
            ChildJvm.run(
                    Brief.class, "-Dphaseloop.stallLimit=off", "-Dphaseloop.stall-threshold=off")
                .output())
        .contains("threads: 0");
    assertThat(ChildJvm.run(Brief.class, "-Dphaseloop.stallLimit=off").output())
        .contains("threads: 1");
  }

  @Test
  void knowsOfARealCollection() {
    long startNanos = System.nanoTime();
    long collectionNanos;
    do {
      System.gc();
      collectionNanos = GarbageTime.nanosWithin(System.nanoTime() - startNanos);
    } while (collectionNanos == 0);
    assertThat(collectionNanos).isPositive();
  }

  @Test
  void flightRecorderGetsStallsAndSlowCallbacks(@TempDir Path directory) throws IOException {
    Path file = directory.resolve("loop.jfr");
    try (LogCapture log = new LogCapture();
        Recording recording = new Recording()) {
      recording.start();
      Loop.builder()
          .stallLimit(Duration.ofMillis(50))
          .run(loop -> loop.immediate().thenRun(() -> {}).then(new Slow(log)));
      recording.dump(file);
      log.await(record -> record.getMessage().matches(".*runs again.*\\$Slow.*"));
    }
    List<RecordedEvent> events = RecordingFile.readAllEvents(file);
    assertThat(named(events, "io.phaseloop.Stall"))
        .anySatisfy(
            event -> {
              assertThat(event.getString("callback")).startsWith(HERE + "$Slow.apply(");
              assertThat(event.getString("loopStack")).contains("LogCapture.await");
              assertThat(event.getDuration("blockedFor").toMillis()).isGreaterThanOrEqualTo(50);
            });
    assertThat(named(events, "io.phaseloop.SlowCallback"))
        .allMatch(event -> event.getDuration().toMillis() >= 19)
        .anySatisfy(
            event -> {
              assertThat(event.getString("callback")).startsWith(HERE + "$Slow.apply(");
              assertThat(List.of("phase", "kind"))
                  .map(event::getString)
                  .containsExactly("check", "microtask");
            });
  }

  private static List<RecordedEvent> named(List<RecordedEvent> events, String name) {
    return events.stream().filter(event -> event.getEventType().getName().equals(name)).toList();
  }

  private record Slow(LogCapture log) implements ThrowingFunction<Object, Object> {
    @Override
    public Object apply(Object value) {
      return log.await(record -> record.getMessage().contains("$Slow.apply"));
    }
  }

  private static List<Thread> watchdogs() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().equals(Watchdog.THREAD_NAME))
        .toList();
  }

  static final class Brief {
    public static void main(String[] args) {
      Loop.run(loop -> System.out.println("threads: " + watchdogs().size()));
    }
  }

  static final class Life {
    public static void main(String[] args) throws InterruptedException {
      Thread watchdog;
      try (LogCapture log = new LogCapture();
          Loop first = Loop.start("first");
          Loop second = Loop.start("second")) {
        System.out.println("threads: " + watchdogs().size());
        watchdog = watchdogs().get(0);
        Loops.turn(first);
        awaitWaitWithNoLimit(watchdog);
        Loops.ask(
            second, () -> log.await(record -> record.getMessage().contains("\"second\" has")));
        awaitWaitWithNoLimit(watchdog);
      }
      System.out.println("pause: " + GarbageTime.nanosWithin(1));
      watchdog.join();
      System.out.println("threads: " + watchdogs().size());
      Loop.run(loop -> System.out.println("threads again: " + watchdogs().size()));
    }

    private static void awaitWaitWithNoLimit(Thread thread) throws InterruptedException {
      while (thread.getState() != Thread.State.WAITING) {
        TimeUnit.MILLISECONDS.timedJoin(thread, 1);
      }
    }
  }
}
