package io.phaseloop.faults;

import static io.phaseloop.testing.Loops.turn;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.Transport;
import io.phaseloop.faults.Scene.Kind;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.testing.Leaks;
import io.phaseloop.testing.LogCapture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.logging.LogRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each fault, from each of the {@link CallbackKinds} and {@link NetCallbackKinds}. */
class CallbackFaultsTest {
  private final LogCapture log = new LogCapture();
  private final LoopBuilder options = Leaks.builder();
  private Path file;

  @BeforeEach
  void createFile(@TempDir Path directory) throws IOException {
    file = Files.write(directory.resolve("file"), new byte[4096]);
  }

  @AfterEach
  void stopCapturing() {
    log.close();
  }

  @ParameterizedTest
  @MethodSource("io.phaseloop.faults.CallbackKinds#all")
  void faultEndsTheOperationOnceAndLeavesNothingBehind(Kind kind) throws Exception {
    Leaks.check(
        options,
        loop -> {
          isReportedOnce(loop, kind, new ArithmeticException("from the callback"));
          isReportedOnce(loop, kind, new OutOfMemoryError("from the callback"));
          interruptGoesNoFurther(loop, kind);
          mayCloseItsOwner(loop, kind);
          mayCloseTheLoop(kind);
          endsRun(kind);
        });
  }

  @ParameterizedTest
  @MethodSource("io.phaseloop.faults.NetCallbackKinds#all")
  void soDoesAFaultOnTheNetwork(Transport transport, Kind kind) throws Exception {
    options.transport(transport);
    faultEndsTheOperationOnceAndLeavesNothingBehind(kind);
  }

  private void isReportedOnce(Loop loop, Kind kind, Throwable thrown) throws Exception {
    List<Throwable> reports = play(loop, kind, new Scene(file, s -> Throwables.rethrow(thrown)));

    assertThat(reports)
        .as("reports of %s", thrown)
        .filteredOn(each -> carries(each, thrown))
        .hasSize(1);
  }

  private void interruptGoesNoFurther(Loop loop, Kind kind) throws Exception {
    Scene scene = new Scene(file, Scene::interrupt);
    play(loop, kind, scene);

    assertThat(log.records()).as("errors after an interrupt").isEmpty();
    assertThat(scene.sawInterrupt).as("callbacks that saw the interrupt").isEmpty();
  }

  private void mayCloseItsOwner(Loop loop, Kind kind) throws Exception {
    play(loop, kind, new Scene(file, Scene::closeAll));

    assertThat(log.records().stream().map(LogRecord::getThrown))
        .as("errors after closing its owner")
        .isEmpty();
  }

  private void mayCloseTheLoop(Kind kind) throws Exception {
    Scene scene = new Scene(file, s -> s.loop.close());
    try (Loop loop = options.start("closing")) {
      outcome(loop.call(() -> scene.start(kind)));
      loop.asNetty().terminationFuture().get(20, SECONDS);
    }

    assertThat(scene.closes).allMatch(count -> count.get() <= 1);
    assertThat(log.records().stream().map(LogRecord::getThrown))
        .as("errors after closing the loop")
        .isEmpty();
  }

  private void endsRun(Kind kind) {
    RuntimeException thrown = new ArithmeticException("from the callback");
    Scene scene = new Scene(file, s -> Throwables.rethrow(thrown));

    assertThat(catchThrowable(() -> options.runAndGet(loop -> scene.start(kind))))
        .matches(failure -> carries(failure, thrown), "Loop.run throws what the callback threw");
    assertThat(scene.closes).allMatch(count -> count.get() <= 1);
  }

  /** Returns the operation's failure and the errors that were logged, once all has closed. */
  private List<Throwable> play(Loop loop, Kind kind, Scene scene) throws Exception {
    log.records().clear();
    List<Throwable> reports =
        new ArrayList<>(outcome(loop.call(() -> scene.start(kind))).stream().toList());
    outcome(loop.call(scene::closed));
    turn(loop);
    assertThat(scene.closes).as("close events").allMatch(count -> count.get() == 1);
    log.records().forEach(record -> reports.add(record.getThrown()));
    return reports;
  }

  private static Optional<Throwable> outcome(CompletableFuture<?> future) throws Exception {
    return future.handle((value, error) -> Optional.ofNullable(error)).get(20, SECONDS);
  }

  @SuppressWarnings("ReferenceEquality") // The very same one.
  private static boolean carries(Throwable report, Throwable thrown) {
    return report == thrown || (report != null && List.of(report.getSuppressed()).contains(thrown));
  }
}
