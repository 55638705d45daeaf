package io.phaseloop.fs;

import static io.phaseloop.fs.Fixtures.await;
import static io.phaseloop.fs.Fixtures.code;
import static io.phaseloop.fs.Fixtures.failure;
import static java.nio.charset.CodingErrorAction.REPLACE;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.AbortController;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.WorkerPool;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that could succeed with a wrong value give the right one, or an error. */
class ExactValuesTest {
  private Path file;

  @BeforeEach
  void createFile(@TempDir Path directory) throws IOException {
    file = Files.createFile(directory.resolve("file"));
  }

  @Test
  void textInAnotherCharsetIsAnErrorThatGivesThePlaceAndTheCure() throws IOException {
    Charset windows = Charset.forName("windows-1252");
    Files.writeString(file, "café!", windows);

    SystemException error = failure(() -> Fs.readText(file));

    assertThat(error.code()).isEqualTo("ERR_ENCODING_INVALID_ENCODED_DATA");
    assertThat(error).hasMessageContainingAll("0xE9 at offset 3", "charset", file.toString());
    assertThat(await(() -> Fs.readText(file, windows))).isEqualTo("café!");
    assertThat(await(() -> Fs.readText(file, UTF_8, REPLACE))).isEqualTo("caf\uFFFD!");

    Files.writeString(file, "\uFEFFid", UTF_16LE);
    assertThat(failure(() -> Fs.readText(file))).hasMessageContaining("offset 0");
    assertThat(await(() -> Fs.readText(file, UTF_16))).isEqualTo("id");

    Files.writeString(file, "a real \uFFFD");
    assertThat(await(() -> Fs.readText(file))).isEqualTo("a real \uFFFD");
  }

  @Test
  void halfAnEmojiIsWrittenAsTheReplacementCharacter() throws IOException {
    await(
        () ->
            Fs.writeFile(file, "?😀\uD83D")
                .thenCompose(x -> Fs.appendFile(file, "\uDE00\uD83D😀")));

    assertThat(HexFormat.of().formatHex(Files.readAllBytes(file)))
        .isEqualTo("3f" + "f09f9880" + "efbfbd".repeat(3) + "f09f9880");
  }

  @Test
  void anAbortInTheCallbackOfTheCallRejectsItHoweverFastThePoolIs() {
    WorkerPool pool = WorkerPool.builder().fileThreads(1).build();
    List<String> outcomes =
        Loop.builder()
            .pool(pool)
            .runAndGet(
                loop -> {
                  AbortController controller = new AbortController();
                  WriteOptions options = WriteOptions.defaults().signal(controller.signal());
                  Promise<String> write = Fs.writeFile(file, "new", options).then(done -> "done");
                  Promise<String> read = Fs.readFile(file, controller.signal()).then(all -> "done");
                  CompletableFuture.runAsync(() -> {}, pool.files()).join();
                  controller.abort();
                  return Promise.all(
                      List.of(write.catchError(e -> code(e)), read.catchError(e -> code(e))));
                });

    assertThat(outcomes).containsExactly("ABORT_ERR", "ABORT_ERR");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "1969-12-31T23:59:59Z",
        "1969-12-31T23:59:58.500Z",
        "1965-06-01T12:00:00.250Z",
        "1600-01-01T00:00:00Z",
        "2040-01-02T03:04:05.678Z",
        "+100000-01-01T00:00:00Z"
      })
  void aTimeIsStoredOrRefused(Instant time) {
    Instant before = Instant.parse("2001-01-01T00:00:00Z");
    await(() -> Fs.utimes(file, before, before));

    String outcome =
        await(() -> Fs.utimes(file, time, time).then(x -> "set").catchError(e -> code(e)));

    assertThat(outcome).isIn("set", "EINVAL");
    assertThat(await(() -> Fs.stat(file)).modified())
        .isEqualTo(outcome.equals("set") ? time : before);
  }

  @ParameterizedTest
  @ValueSource(ints = {5000, 3_000_000})
  void aFileThatShrinksUnderAStreamFailsIt(int size) throws IOException {
    Files.write(file, new byte[size]);

    SystemException error =
        failure(
            () -> {
              FileReadStream source = Fs.createReadStream(file);
              source.onOpen(() -> Fs.truncate(file, size / 2).thenRun(source::resume));
              return source.finished();
            });

    assertThat(error.code()).isEqualTo("EIO");
    assertThat(error).hasMessageContaining("shrank");
  }

  @Test
  void aFailedCloseDoesNotHideTheErrorBeforeIt() {
    FaultyDisk disk = new FaultyDisk();
    disk.closeFails = true;

    SystemException error =
        failure(() -> Fs.withFile(disk.view(file), handle -> Fs.stat(file.resolveSibling("no"))));

    assertThat(error.code()).isEqualTo("ENOENT");
    assertThat(error.getSuppressed()).extracting(Fixtures::code).containsExactly("EIO");
  }
}
