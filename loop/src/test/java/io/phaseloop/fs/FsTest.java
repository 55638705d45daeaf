package io.phaseloop.fs;

import static io.phaseloop.fs.Fixtures.await;
import static io.phaseloop.fs.Fixtures.failure;
import static io.phaseloop.fs.Fixtures.random;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.AbortController;
import io.phaseloop.AbortException;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.WorkerPool;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("CheckReturnValue") // Some cases drop a promise on purpose.
class FsTest {
  @TempDir Path directory;
  private Path file;
  private Path missing;

  @BeforeEach
  void createFile() throws IOException {
    file = Files.writeString(directory.resolve("file"), "0123456789");
    missing = directory.resolve("no");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 4096, 8192, 524_289, 9_000_000})
  void bytesAreWrittenAndReadBack(int size) {
    byte[] content = random(size);
    ByteBuffer data = ByteBuffer.wrap(content);

    await(() -> Fs.writeFile(file, data));
    ByteBuffer read = await(() -> Fs.readFile(file));

    assertThat(data.remaining()).isEqualTo(size);
    assertThat(read).isEqualTo(ByteBuffer.wrap(content));
    assertThat(read.capacity()).isEqualTo(size);
  }

  @Test
  void textIsUtf8UnlessACharsetIsNamed() throws IOException {
    await(() -> Fs.appendFile(missing, "é€").thenCompose(done -> Fs.appendFile(missing, "😀\r\n")));
    assertThat(await(() -> Fs.readText(missing))).isEqualTo("é€😀\r\n");

    Files.write(file, new byte[] {'a', (byte) 0xe9});
    assertThat(await(() -> Fs.readText(file, ISO_8859_1))).isEqualTo("aé");
    assertThat(failure(() -> Fs.readText(file))).hasMessageContaining("offset 1 is not UTF-8");
  }

  @Test
  void smallFileTakesOneTripAndSettlesInPoll() {
    WorkerPool pool = WorkerPool.builder().build();

    Object phase =
        Loop.builder().pool(pool).runAndGet(loop -> Fs.readFile(file).then(bytes -> loop.phase()));

    assertThat(phase).hasToString("POLL");
    assertThat(pool.lanes()).map(lane -> lane.stats().jobsBegun()).containsExactly(1L, 0L, 0L, 0L);
  }

  @Test
  void missingFileErrorReadsLikeNodes() {
    SystemException error = failure(() -> Fs.readFile(missing));

    assertThat(error).hasMessage("ENOENT: no such file or directory, open '" + missing + "'");
    assertThat(error).hasCauseInstanceOf(NoSuchFileException.class);
    assertThat(error.code()).isEqualTo("ENOENT");
    assertThat(error.errno()).isEqualTo(-2);
    assertThat(error.operation()).isEqualTo("open");
    assertThat(error.path()).contains(missing.toString());
    assertThat(failure(() -> Fs.rename(missing, file)))
        .hasMessageEndingWith("rename '" + missing + "' -> '" + file + "'");
  }

  @Test
  void failuresHaveNodesCodes() {
    WriteOptions exclusive = WriteOptions.defaults().flags(CREATE_NEW);
    Path throughFile = file.resolve("x");

    assertThat(
            List.of(
                failure(() -> Fs.mkdir(missing.resolve("x"))),
                failure(() -> Fs.stat(missing)),
                failure(() -> Fs.unlink(missing)),
                failure(() -> Fs.copyFile(missing, file)),
                failure(() -> Fs.walk(missing).toList())))
        .allMatch(error -> error.code().equals("ENOENT"));
    assertThat(
            List.of(
                failure(() -> Fs.readFile(directory)),
                failure(() -> Fs.writeFile(directory, "x")),
                failure(() -> Fs.replaceFile(directory, "x")),
                failure(() -> Fs.copyFile(directory, missing)),
                failure(() -> Fs.unlink(directory))))
        .allMatch(error -> error.code().equals("EISDIR"));
    assertThat(
            List.of(
                failure(() -> Fs.writeFile(file, "x", exclusive)),
                failure(() -> Fs.mkdir(directory)),
                failure(() -> Fs.mkdirs(file))))
        .allMatch(error -> error.code().equals("EEXIST"));
    assertThat(
            List.of(
                failure(() -> Fs.readFile(throughFile)),
                failure(() -> Fs.mkdirs(throughFile.resolve("y"))),
                failure(() -> Fs.list(file)),
                failure(() -> Fs.rmdir(file))))
        .allMatch(error -> error.code().equals("ENOTDIR"));
    assertThat(failure(() -> Fs.rmdir(directory)).code()).isEqualTo("ENOTEMPTY");
    assertThat(file).hasContent("0123456789");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void linkToItselfIsALoop() {
    await(() -> Fs.symlink(missing, missing));

    assertThat(failure(() -> Fs.readFile(missing)).code()).isEqualTo("ELOOP");
    assertThat(failure(() -> Fs.exists(missing)).code()).isEqualTo("ELOOP");
    assertThat(failure(() -> Fs.replaceFile(missing, "x")).code()).isEqualTo("ELOOP");
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "The file would not be sparse")
  void fileTooLargeForABufferIsRefusedUnread() {
    FaultyDisk disk = new FaultyDisk();
    await(() -> Fs.truncate(file, 3L << 30));

    SystemException error = failure(() -> Fs.readFile(disk.view(file)));

    assertThat(error.code()).isEqualTo("ERR_FS_FILE_TOO_LARGE");
    assertThat(error).hasMessageContainingAll("3221225472", "Fs.createReadStream");
    assertThat(disk.opens).hasValue(0);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void fileThatClaimsToBeEmptyIsReadToItsEnd() throws IOException {
    Path unsized = Path.of("/proc/self/limits");
    String expected = Files.readString(unsized);

    assertThat(await(() -> Fs.readText(unsized))).isNotEmpty().isEqualTo(expected);
    await(() -> Fs.createReadStream(unsized).pipeTo(Fs.createWriteStream(file)));
    await(() -> Fs.copyFile(unsized, missing));
    assertThat(List.of(Files.readString(file), Files.readString(missing))).containsOnly(expected);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void pipeIsReadToItsEndWithoutHoldingAFileThread() throws Exception {
    Path pipe = pipe();
    ByteBuffer content = ByteBuffer.wrap(random(300_000));

    ByteBuffer read =
        Loop.builder()
            .pool(WorkerPool.builder().fileThreads(1).build())
            .runAndGet(
                loop -> {
                  Promise<ByteBuffer> reading = Fs.readFile(pipe);
                  return Fs.writeFile(pipe, content).thenCompose(written -> reading);
                });

    assertThat(read).isEqualTo(content);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void streamOfAPipeDeliversWhatIsThereAndCanBeDestroyedWhileItWaits() throws Exception {
    Path pipe = pipe();
    List<String> events = new ArrayList<>();

    Loop.run(
        loop -> {
          FileReadStream reader = Fs.createReadStream(pipe);
          FileWriteStream writer = Fs.createWriteStream(pipe);
          writer.write(UTF_8.encode("hi"));
          reader.onData(
              chunk -> {
                events.add(UTF_8.decode(chunk).toString());
                loop.setImmediate(reader::destroy);
              });
          reader.onClose(() -> events.add("close"));
        });

    assertThat(events).containsExactly("hi", "close");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void copyingAPipeHoldsNoFileThread() throws Exception {
    Path pipe = pipe();

    Loop.builder()
        .pool(WorkerPool.builder().fileThreads(1).build())
        .run(
            loop -> {
              Fs.copyFile(pipe, missing);
              Fs.copyFile(file, pipe);
            });

    assertThat(missing).hasContent("0123456789");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void callsThatTheJdkWouldOpenAPipeForAreRefused() throws Exception {
    Path pipe = pipe();

    assertThat(failure(() -> Fs.list(pipe)).code()).isEqualTo("ENOTDIR");
    assertThat(failure(() -> Fs.walk(pipe).toList()).code()).isEqualTo("ENOTDIR");
    assertThat(failure(() -> Fs.utimes(pipe, Instant.EPOCH, Instant.EPOCH)).code())
        .isEqualTo("ENOTSUP");
  }

  @Test
  void abortedSignalLeavesTheFileAlone() {
    AbortController abort = new AbortController();
    abort.abort();
    WriteOptions options = WriteOptions.defaults().signal(abort.signal());

    assertThatThrownBy(() -> await(() -> Fs.readFile(file, abort.signal())))
        .isInstanceOf(AbortException.class);
    assertThatThrownBy(() -> await(() -> Fs.writeFile(file, "x", options)))
        .isInstanceOf(AbortException.class);
    assertThatThrownBy(() -> await(() -> Fs.createWriteStream(file, options).finished()))
        .isInstanceOf(AbortException.class);
    assertThat(file).hasContent("0123456789");
  }

  @Test
  void statDescribesAndExistsTells() {
    Instant then = Instant.parse("2020-02-03T04:05:06Z");
    await(() -> Fs.utimes(file, then.plusSeconds(60), then));

    Stats stats = await(() -> Fs.stat(file));

    assertThat(
            List.of(
                stats.size(),
                stats.isFile(),
                stats.isDirectory(),
                stats.modified(),
                stats.accessed()))
        .isEqualTo(List.of(10L, true, false, then, then.plusSeconds(60)));
    assertThat(
            await(
                () ->
                    Promise.all(
                        List.of(
                            Fs.exists(file), Fs.exists(missing), Fs.exists(file.resolve("x"))))))
        .containsExactly(true, false, false);
  }

  @Test
  void renameReplacesAndCopyOverwrites() throws IOException {
    Path other = Files.writeString(directory.resolve("other"), "a much longer content");

    await(() -> Fs.copyFile(file, other).thenCompose(done -> Fs.copyFile(file, file)));
    assertThat(other).hasContent("0123456789");
    assertThat(file).hasContent("0123456789");

    await(() -> Fs.truncate(other, 3).thenCompose(done -> Fs.rename(other, file)));
    assertThat(file).hasContent("012");
    assertThat(await(() -> Fs.list(directory))).containsExactly(file);
  }

  @Test
  void readersOfAReplacedFileSeeNoHalfOfIt() throws IOException {
    FaultyDisk disk = new FaultyDisk();
    List<String> seen = new CopyOnWriteArrayList<>();
    disk.bytesPerCall = 1;
    disk.beforeWrite = () -> seen.add(await(() -> Fs.readText(file)));

    await(() -> Fs.replaceFile(disk.view(file), "new"));

    assertThat(seen).hasSize(3).containsOnly("0123456789");
    assertThat(disk.syncs).hasPositiveValue();
    assertThat(file).hasContent("new");
    assertThat(await(() -> Fs.list(directory))).containsExactly(file);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void replacingKeepsPermissionsAndLinks() throws IOException {
    Path link = directory.resolve("link");
    await(
        () ->
            Fs.symlink(Path.of("file"), link)
                .thenCompose(done -> Fs.chmod(file, PosixFilePermissions.fromString("rwxrw--w-"))));

    await(() -> Fs.replaceFile(link, "new"));

    assertThat(file).hasContent("new");
    assertThat(permissions(file)).isEqualTo("rwxrw--w-");
    assertThat(await(() -> Fs.readlink(link))).isEqualTo(Path.of("file"));
    assertThat(await(() -> Fs.lstat(link)).isSymbolicLink()).isTrue();
    assertThat(await(() -> Fs.realpath(link))).isEqualTo(file.toRealPath());
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void newFilesGetThePermissionsThatSuitThem() {
    await(
        () ->
            Fs.writeFile(
                missing,
                "x",
                WriteOptions.defaults().permissions(PosixFilePermissions.fromString("r--------"))));
    await(() -> Fs.copyFile(missing, file));
    Path temporary = await(() -> Fs.createTempDirectory(directory, "a-"));
    Path inside = await(() -> Fs.createTempFile(temporary, "b-", ".txt"));

    assertThat(Stream.of(missing, file, temporary, inside).map(FsTest::permissions))
        .containsExactly("r--------", "r--------", "rwx------", "rw-------");
    assertThat(directory.relativize(inside).toString()).matches("a-.+/b-.+\\.txt");
  }

  @Test
  void hardLinkSharesContent() {
    await(() -> Fs.link(file, missing).thenCompose(done -> Fs.appendFile(missing, "!")));
    await(() -> Fs.unlink(missing));

    assertThat(file).hasContent("0123456789!");
    assertThat(missing).doesNotExist();
  }

  @Test
  void callOffALoopSaysSo() {
    assertThatThrownBy(() -> Fs.readFile(file)).hasMessageStartingWith("Fs.readFile needs a loop");
  }

  private static String permissions(Path path) {
    return PosixFilePermissions.toString(await(() -> Fs.stat(path)).permissions().orElseThrow());
  }

  private Path pipe() throws Exception {
    Path pipe = directory.resolve("pipe");
    assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor()).isZero();
    return pipe;
  }
}
