package io.phaseloop.fs;

import static io.phaseloop.fs.Fixtures.await;
import static io.phaseloop.fs.Fixtures.code;
import static io.phaseloop.fs.Fixtures.random;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.TestLoop;
import io.phaseloop.WorkerPool;
import io.phaseloop.stream.ReadableStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** File streams open, read and close in as few jobs as they can, and nobody can tell. */
class FewerTripsTest {
  private final FaultyDisk disk = new FaultyDisk();
  private final List<String> events = new ArrayList<>();
  private Path file;

  @BeforeEach
  void nameFile(@TempDir Path directory) {
    file = directory.resolve("f");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 65_536, 65_537, 131_072})
  void aSmallFileIsReadInOneJob(int size) throws IOException {
    Files.write(file, random(size));
    WorkerPool pool = WorkerPool.builder().build();
    ByteBuffer read = ByteBuffer.allocate(size);

    Loop.builder().pool(pool).run(loop -> Fs.createReadStream(disk.view(file)).onData(read::put));

    assertThat(read.array()).isEqualTo(random(size));
    assertThat(pool.files().stats().jobsBegun()).isEqualTo(1);
    assertThat(disk.closes).hasValue(1);
  }

  @Test
  void openDataAndCloseStillComeInPollsOfTheirOwn() throws IOException {
    Files.write(file, random(10));

    Loop.run(
        loop -> {
          FileReadStream source = Fs.createReadStream(file);
          source.onData(chunk -> events.add("data"));
          loop.nextTick(() -> source.onOpen(() -> addWithImmediate("open")));
          source.onEnd(() -> addWithImmediate("end"));
          source.onClose(() -> events.add("close"));
        });

    assertThat(events).containsExactly("open", "check", "data", "end", "check", "close");
  }

  @Test
  void nothingIsReadWithoutAConsumer() throws IOException {
    Files.write(file, random(10));

    FileReadStream unread = await(() -> Promise.resolve(Fs.createReadStream(disk.view(file))));

    assertThat(unread.bytesFetched()).isZero();
    assertThat(disk.opens).hasValue(1);
    assertThat(disk.reads).hasValue(0);
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 65_535, 65_536, 100_000})
  void whatAnOpenListenerAppendsIsReadInWholeChunks(int size) throws IOException {
    Files.write(file, random(size));
    ByteBuffer read = ByteBuffer.allocate(size + 70_000);

    Loop.run(
        loop -> {
          FileReadStream source = Fs.createReadStream(file);
          source.onOpen(() -> append(random(70_000)));
          source.onData(
              chunk -> {
                assertThat(chunk.remaining()).isEqualTo(Math.min(65_536, read.remaining()));
                read.put(chunk);
              });
        });

    assertThat(file).hasBinaryContent(read.array());
  }

  @Test
  void aFailedReadOnOpeningFollowsTheChunkBeforeIt() throws IOException {
    Files.write(file, random(100_000));
    disk.failingRead = 2;

    Loop.run(loop -> record(Fs.createReadStream(disk.view(file))));

    assertThat(events).containsExactly("data", "EIO read", "close");
    assertThat(disk.closes).hasValue(1);
  }

  @Test
  void aFailedEarlyCloseFollowsTheEnd() throws IOException {
    Files.write(file, random(10));
    disk.closeFails = true;

    Loop.run(loop -> record(Fs.createReadStream(disk.view(file))));

    assertThat(events).containsExactly("data", "end", "EIO close", "close");
  }

  @ParameterizedTest
  @ValueSource(ints = {131_072, 262_144})
  void aConsumerThatStopsAsTheFileOpensLosesNothingAndHoldsLittle(int size) throws IOException {
    Files.write(file, random(size));
    ByteBuffer read = ByteBuffer.allocate(size);

    try (TestLoop test = TestLoop.create()) {
      FileReadStream source = Fs.createReadStream(file);
      source.onData(read::put);
      Loop.current().nextTick(source::pause);
      test.advance(Duration.ofSeconds(1));
      assertThat(source.bytesFetched()).isBetween(65_536L, 2 * 65_536L);
      source.resume();
      test.await(source.finished());
    }

    assertThat(read.array()).isEqualTo(random(size));
  }

  @Test
  void aStreamThatIsDestroyedBeforeItsFileIsOpenLeavesNothingOpen() throws IOException {
    Files.write(file, random(10));

    Loop.run(
        loop -> {
          FileReadStream source = Fs.createReadStream(disk.view(file));
          record(source);
          loop.nextTick(source::destroy);
        });

    assertThat(events).containsExactly("close");
    assertThat(disk.closes).hasValue(1);
  }

  @Test
  void aShortPipeIsWrittenAndClosedInOneJobAndAFailedCloseFollowsTheFinish() {
    disk.closeFails = true;
    WorkerPool pool = WorkerPool.builder().build();

    Loop.builder()
        .pool(pool)
        .run(
            loop -> {
              FileWriteStream sink = Fs.createWriteStream(disk.view(file));
              sink.onFinish(() -> events.add("finish"));
              sink.onOpen(() -> threeBytes().pipeTo(sink).catchAccept(this::addError));
            });

    assertThat(events).containsExactly("finish", "EIO close");
    assertThat(file).hasBinaryContent(new byte[] {1, 2, 3});
    assertThat(pool.files().stats().jobsBegun()).isEqualTo(2);
  }

  @Test
  void aFileThatIsDeletedOnCloseIsOpenUntilTheFinishEvent() {
    WriteOptions temporary = WriteOptions.defaults().flags(CREATE, DELETE_ON_CLOSE);

    Loop.run(
        loop -> {
          FileWriteStream sink = Fs.createWriteStream(disk.view(file), temporary);
          sink.onFinish(() -> events.add("closes " + disk.closes));
          sink.onOpen(() -> threeBytes().pipeTo(sink));
        });

    assertThat(events).containsExactly("closes 0");
  }

  @Test
  void chunksThatWereTakenInThisDrainReachTheFileIfItIsDestroyed() {
    Loop.run(
        loop -> {
          FileWriteStream sink = Fs.createWriteStream(file);
          sink.onOpen(
              () -> {
                ReadableStream<ByteBuffer> source = threeBytes();
                source.pipeTo(sink).catchAccept(error -> events.add(code(error)));
                source.onEnd(sink::destroy);
              });
        });

    assertThat(file).hasBinaryContent(new byte[] {1, 2, 3});
  }

  private static ReadableStream<ByteBuffer> threeBytes() {
    return ReadableStream.from(
        List.of(ByteBuffer.wrap(new byte[] {1}), ByteBuffer.wrap(new byte[] {2, 3})));
  }

  private void append(byte[] bytes) {
    try {
      Files.write(file, bytes, APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void addWithImmediate(String event) {
    events.add(event);
    Loop.current().setImmediate(() -> events.add("check"));
  }

  private void addError(Throwable error) {
    events.add(code(error) + " " + ((SystemException) error).operation());
  }

  private void record(FileReadStream source) {
    source.onData(chunk -> events.add("data"));
    source.onEnd(() -> events.add("end"));
    source.onError(this::addError);
    source.onClose(() -> events.add("close"));
  }
}
