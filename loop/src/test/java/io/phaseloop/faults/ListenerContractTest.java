package io.phaseloop.faults;

import static io.phaseloop.testing.Loops.runOnNewThread;
import static io.phaseloop.testing.Loops.survivors;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.phaseloop.AsyncLocal;
import io.phaseloop.EventEmitter;
import io.phaseloop.Loop;
import io.phaseloop.Registration;
import io.phaseloop.faults.ListenerSources.Source;
import io.phaseloop.testing.LogCapture;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The rules of {@link Registration}, for each of the {@link ListenerSources}. */
class ListenerContractTest {
  /** Events that need a signal or a full descriptor table. Tests in child JVMs cause those. */
  private static final Set<String> NOT_FIRED = Set.of("Server.onError", "Signals.on");

  private final LogCapture log = new LogCapture();
  private final List<String> calls = new ArrayList<>();
  private Path file;
  private final ListenerSources sources = new ListenerSources(() -> file);

  static Stream<String> all() {
    return new ListenerSources(null).byMethod.keySet().stream();
  }

  static Stream<String> fired() {
    return all().filter(method -> !NOT_FIRED.contains(method));
  }

  @BeforeEach
  void createFile(@TempDir Path directory) throws IOException {
    file = Files.write(directory.resolve("file"), new byte[1]);
  }

  @AfterEach
  void stopCapturing() {
    log.close();
  }

  @Test
  void everyMethodThatAddsAListenerIsCovered() {
    Stream<String> methods =
        new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("io.phaseloop")
                .stream()
                .filter(type -> !type.isEquivalentTo(EventEmitter.class))
                .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC))
                .flatMap(type -> type.getMethods().stream())
                .filter(method -> method.getModifiers().contains(JavaModifier.PUBLIC))
                .filter(method -> !method.getModifiers().contains(JavaModifier.ABSTRACT))
                .filter(method -> method.getRawReturnType().isEquivalentTo(Registration.class))
                .map(method -> method.getOwner().getSimpleName() + "." + method.getName());

    assertThat(methods).containsExactlyInAnyOrderElementsOf(all().toList());
  }

  @ParameterizedTest
  @MethodSource("all")
  void nullAndOtherThreadsAreRefused(String method) {
    play(
        method,
        source -> {
          assertThatNullPointerException()
              .isThrownBy(() -> source.add(null))
              .withMessage("listener must not be null");
          Registration added = source.add(() -> {});
          Stream.<Runnable>of(() -> source.add(() -> {}), added::remove)
              .forEach(
                  misuse ->
                      assertThatThrownBy(runOnNewThread("stranger", misuse)::join)
                          .cause()
                          .isInstanceOf(IllegalStateException.class)
                          .hasMessageContaining("stranger"));
          calls.add("checked");
        });

    assertThat(calls).containsExactly("checked");
  }

  @ParameterizedTest
  @MethodSource("all")
  void aRemovedListenerIsFreedAndRemovalAfterTheEndDoesNothing(String method) {
    List<Registration> left = new ArrayList<>();
    play(
        method,
        source -> {
          left.add(source.add(() -> {}));
          assertThat(survivors(List.of(addAndRemove(source)), source)).isZero();
        });

    left.get(0).remove();
  }

  @ParameterizedTest
  @MethodSource("fired")
  void listenersRunInOrderWithTheValuesOfTheirAdding(String method) {
    AsyncLocal<String> local = new AsyncLocal<>();
    Runnable note = () -> calls.add(String.valueOf(local.get()));
    play(
        method,
        source -> {
          local.run("first", () -> source.add(note));
          Registration removed = local.call("removed", () -> source.add(note));
          source.add(note);
          local.run("last", () -> source.add(note));
          removed.remove();
          removed.remove();
        });

    assertThat(calls).containsExactly("first", "null", "last");
  }

  @ParameterizedTest
  @MethodSource("fired")
  void whatAListenerThrowsIsReported(String method) {
    RuntimeException thrown = new ArithmeticException("from the listener");
    Runnable failing =
        () -> {
          throw thrown;
        };
    Throwable ended = catchThrowable(() -> play(method, source -> source.add(failing)));

    List<Throwable> reports = new ArrayList<>();
    reports.add(ended);
    log.records().forEach(record -> reports.add(record.getThrown()));
    assertThat(reports).containsOnlyOnce(thrown);
  }

  private WeakReference<Object> addAndRemove(Source source) {
    Runnable listener = calls::clear;
    source.add(listener).remove();
    return new WeakReference<>(listener);
  }

  private void play(String method, Consumer<Source> listen) {
    Loop.builder()
        .withoutWatchdog()
        .run(
            loop -> {
              Source source = sources.byMethod.get(method).get();
              listen.accept(source);
              if (source.fire() != null) {
                source.fire().run();
              }
            });
  }
}
