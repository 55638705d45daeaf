package io.phaseloop.testing;

import static io.phaseloop.testing.Loops.tell;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBufAllocator;
import io.phaseloop.Loop;
import io.phaseloop.ThrowingRunnable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The check finds each kind of leak, and is not misled by what happens once. */
class LeaksTest {
  private final List<AutoCloseable> kept = new ArrayList<>();

  @AfterEach
  void release() throws Exception {
    for (AutoCloseable each : kept) {
      each.close();
    }
  }

  private static void assertFinds(String what, ThrowingRunnable scenario) {
    assertThatThrownBy(() -> Leaks.check(scenario, List::of, 0)).hasMessageContaining(what);
  }

  private void startThread() {
    CompletableFuture<Void> end = new CompletableFuture<>();
    CompletableFuture<Void> ended = Loops.runOnNewThread("forgotten", end::join);
    kept.add(
        () -> {
          end.complete(null);
          ended.join();
        });
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void findsADescriptor(@TempDir Path directory) throws IOException {
    Path file = Files.createFile(directory.resolve("forgotten"));
    assertFinds("forgotten", () -> kept.add(FileChannel.open(file)));
  }

  @Test
  void findsAThread() {
    assertFinds("thread forgotten", this::startThread);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3})
  void findsALeakInOneRunOfFour(int which) {
    AtomicInteger runs = new AtomicInteger();
    ThrowingRunnable scenario =
        () -> {
          if (runs.incrementAndGet() % 4 == which) {
            startThread();
          }
        };

    assertThatThrownBy(() -> Leaks.check(scenario, List::of, 0, 0, 0, 0))
        .hasMessageContaining("thread forgotten");
  }

  @Test
  void findsWhatALoopStillHas() {
    try (Loop loop = Loop.start("leaky")) {
      tell(loop, () -> loop.setTimeout(() -> {}, ofHours(1)).unref());
      Loopback.addIdleChannel(loop);
      assertThat(Leaks.leftOn(loop)).containsExactlyInAnyOrder("timers=1", "channels=1");
    }
  }

  /** Other tests' garbage may offset a run's growth, so it gets several tries. */
  @Test
  void findsDirectMemory() {
    assertThatThrownBy(
            () -> {
              for (int i = 0; i < 20; i++) {
                Leaks.check(
                    () -> kept.add(ByteBufAllocator.DEFAULT.directBuffer(2 << 20)::release),
                    List::of,
                    0);
              }
            })
        .hasMessageContaining("left something behind");
  }

  @Test
  void forgivesWhatStartsLateButOnlyOnce() throws Exception {
    AtomicInteger runs = new AtomicInteger();
    Leaks.check(
        () -> {
          if (runs.incrementAndGet() == 2) {
            startThread();
          }
        });
    assertThat(runs).hasValueGreaterThan(2);
  }
}
