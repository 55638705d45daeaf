package io.phaseloop.tck.schedulers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What only a JVM of its own can show: first use, system properties, lockdown and exit. */
final class FreshJvmTest {
  @TempDir private Path folder;

  @Test
  void sharedLoopsStartOnDemandAreSizedLikeTheStockPoolsAndLetTheJvmExit() throws Exception {
    List<String> lines =
        run(
            Installing.class,
            "-XX:ActiveProcessorCount=4",
            "-Dreactor.schedulers.defaultPoolSize=5",
            "-Drx3.computation-threads=3");
    assertThat(lines)
        .containsExactly(
            "loops after install: 0",
            "REACTOR: stock 5, installed 5",
            "RXJAVA: stock 3, installed 3",
            "loops after use: 8",
            "after lockdown: IllegalStateException, and from(loop) works");
  }

  @Test
  void blockingOnALoopIsRefusedThoughNoSchedulerOfOursWasEverMade() throws Exception {
    assertThat(run(Blocking.class))
        .satisfiesExactly(
            line -> assertThat(line).endsWith("not supported in thread main"),
            line -> assertThat(line).contains("block on a Scheduler main"),
            line -> assertThat(line).isEqualTo("the next task runs"),
            line -> assertThat(line).endsWith("not supported in thread started"),
            line -> assertThat(line).contains("block on a Scheduler started"),
            line -> assertThat(line).isEqualTo("the next task runs"),
            line -> assertThat(line).isEqualTo("main may block again: 0"));
  }

  @Test
  void loopsAndPoolThreadsOutliveAHeapThatIsFullForASecond() throws Exception {
    assertThat(run(FullHeap.class, "-Xmx32m"))
        .containsExactly("the same threads serve: true", "timers that fired: 500 of 500");
  }

  @Test
  void anApplicationThatIsUndeployedLeavesNoThreadAndNoClassLoader() throws Exception {
    assertThat(run(Redeployment.class)).containsExactly("class loaders collected: 3");
  }

  @Test
  void aFloodOfTimersAndWorkersFitsASmallHeapAndLetsOtherTimersFire() throws Exception {
    assertThat(run(TimerFlood.class, "-Xmx32m")).containsExactly("floods that failed: 0");
  }

  private List<String> run(Class<?> program, String... options)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("-XX:TieredStopAtLevel=1");
    command.addAll(List.of(options));
    command.add(program.getName());
    Path out = folder.resolve("out");
    Path err = folder.resolve("err");
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    Process process = builder.start();
    try {
      assertThat(process.waitFor(45, SECONDS)).as("the JVM exits").isTrue();
    } finally {
      process.destroyForcibly();
    }
    assertThat(process.exitValue()).as("exit code, with %s", Files.readString(err)).isZero();
    return Files.readAllLines(out, UTF_8);
  }

  /** Ends with installs in force and intervals ticking. */
  static final class Installing {
    public static void main(String[] args) {
      List<Integer> stockSizes = new ArrayList<>();
      for (Library library : Library.values()) {
        stockSizes.add(InstallTest.threadsOf(library.parallel()).size());
        library.install();
      }
      System.out.println("loops after install: " + loops());
      for (Library library : Library.values()) {
        System.out.printf(
            "%s: stock %d, installed %d%n",
            library, stockSizes.remove(0), InstallTest.threadsOf(library.parallel()).size());
        Flux.from(library.interval(Duration.ofMillis(1))).subscribe();
      }
      System.out.println("loops after use: " + loops());
      for (Library library : Library.values()) {
        library.single().every(Waits.NOTHING, 0, 1, SECONDS);
      }
      RxJavaPlugins.reset();
      RxJavaPlugins.lockdown();
      try {
        Library.RXJAVA.install();
      } catch (IllegalStateException e) {
        String line = "after lockdown: IllegalStateException, and from(loop) works";
        Loop.run(loop -> Library.RXJAVA.from(loop).now(() -> System.out.println(line)));
      }
    }

    private static long loops() {
      return Thread.getAllStackTraces().keySet().stream().filter(Engine::isLoopThread).count();
    }
  }

  /** Uses loops, Reactor and RxJava, and neither adapter. */
  static final class Blocking {
    public static void main(String[] args) {
      RxJavaPlugins.setFailOnNonBlockingScheduler(true);
      Loop.run(Blocking::submit);
      try (Loop loop = Loop.start("started")) {
        submit(loop);
      }
      System.out.println("main may block again: " + Mono.delay(Duration.ofMillis(1)).block());
    }

    private static void submit(Loop loop) {
      loop.execute(() -> attempt(Mono.delay(Duration.ofMillis(10))::block));
      loop.execute(() -> attempt(Single.timer(10, SECONDS)::blockingGet));
      loop.execute(() -> System.out.println("the next task runs"));
    }

    private static void attempt(Supplier<?> blocking) {
      try {
        System.out.println("blocked for " + blocking.get());
      } catch (IllegalStateException e) {
        System.out.println(e.getMessage());
      }
    }
  }
}
