package io.phaseloop.fs;

import static io.phaseloop.fs.Fixtures.code;
import static io.phaseloop.fs.Fixtures.random;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Loop;
import io.phaseloop.TestLoop;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.crypto.HashStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FileStreamsTest {
  private final List<String> events = new ArrayList<>();
  @TempDir Path directory;

  @Test
  void readStreamOpensDeliversChunksOfItsMarkEndsAndCloses() throws IOException {
    Path file = Files.write(directory.resolve("f"), new byte[150_000]);

    Loop.run(loop -> record(Fs.createReadStream(file)));

    assertThat(events)
        .containsExactly("open", "data 65536", "data 65536", "data 18928", "end", "close");
  }

  @Test
  void readStreamOfAMissingFileFailsWithoutOpening() {
    Loop.run(loop -> record(Fs.createReadStream(directory.resolve("no"))));

    assertThat(events).containsExactly("error ENOENT", "close");
  }

  @Test
  void readStreamOfADirectoryFails() {
    Loop.run(loop -> record(Fs.createReadStream(directory)));

    assertThat(events).endsWith("error EISDIR", "close").doesNotContain("end");
    if (Stats.hasPermissions(directory)) { // Windows cannot open a directory at all.
      assertThat(events).containsExactly("open", "error EISDIR", "close");
    }
  }

  @Test
  void writeStreamOpensCallsBackFinishesAndCloses() {
    Path file = directory.resolve("f");

    Loop.run(loop -> record(Fs.createWriteStream(file), "abc"));

    assertThat(events).containsExactly("open", "cb", "finish", "close");
    assertThat(file).hasContent("abc");
  }

  @Test
  void exclusiveWriteStreamFailsOnAnExistingFileAndLeavesIt() throws IOException {
    Path file = digits();
    WriteOptions exclusive = WriteOptions.defaults().flags(CREATE_NEW);

    Loop.run(loop -> record(Fs.createWriteStream(file, exclusive), "abc"));
    assertThat(events).containsExactly("cb EEXIST", "error EEXIST", "close");

    events.clear();
    Loop.run(loop -> record(Fs.createWriteStream(file, exclusive)));
    assertThat(events).containsExactly("error EEXIST", "close");
    assertThat(file).hasContent("0123456789");
  }

  @ParameterizedTest
  @CsvSource({
    "2,5,2345",
    "3,3,3",
    "8,99,89",
    "0,0,0",
    "0,9223372036854775807,0123456789",
    "50,60,''"
  })
  void rangeIncludesItsEnd(long start, long end, String expected) throws IOException {
    Path file = digits();
    ReadOptions range = ReadOptions.defaults().start(start).end(end).highWaterMark(3);

    List<ByteBuffer> chunks = Loop.runAndGet(loop -> Fs.createReadStream(file, range).toList());

    assertThat(String.join("", chunks.stream().map(UTF_8::decode).toList())).isEqualTo(expected);
    assertThat(chunks).hasSize((expected.length() + 2) / 3);
  }

  @Test
  void rangeThatEndsBeforeItStartsIsRefused() {
    assertThatThrownBy(() -> ReadOptions.defaults().start(5).end(2))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessage("end must be at least 5, not 2")
        .extracting(Fixtures::code)
        .isEqualTo("ERR_OUT_OF_RANGE");
    assertThatThrownBy(() -> WriteOptions.defaults().start(5).flags(APPEND))
        .hasMessageContaining("cannot have a start");
  }

  @Test
  void writeStreamStartsWhereItIsToldAndKeepsWhatItsFlagsKeep() throws IOException {
    Path file = digits();
    WriteOptions atThree = WriteOptions.defaults().start(3);

    Loop.run(loop -> record(Fs.createWriteStream(file, atThree.flags(WRITE)), "X", "Y"));
    assertThat(file).hasContent("012XY56789");

    Loop.run(loop -> record(Fs.createWriteStream(file, atThree), "XY"));
    assertThat(file).hasBinaryContent(new byte[] {0, 0, 0, 'X', 'Y'});

    Loop.run(
        loop -> record(Fs.createWriteStream(file, WriteOptions.defaults().flags(APPEND)), "Z"));
    assertThat(file).hasBinaryContent(new byte[] {0, 0, 0, 'X', 'Y', 'Z'});
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 65_535, 65_536, 65_537, 131_072, 20_000_001})
  void fileIsCopiedThroughAHashStage(int size) throws Exception {
    byte[] content = random(size);
    Path in = Files.write(directory.resolve("in"), content);
    Path out = directory.resolve("out");

    byte[] digest =
        Loop.runAndGet(
            loop -> {
              HashStream hash = Crypto.createHash("sha256");
              FileReadStream source = Fs.createReadStream(in);
              FileWriteStream sink = Fs.createWriteStream(out);
              return source
                  .pipeThrough(hash)
                  .pipeTo(sink)
                  .thenRun(() -> events.add(source.bytesRead() + " " + sink.bytesWritten()))
                  .thenCompose(done -> hash.digest());
            });

    assertThat(digest).isEqualTo(MessageDigest.getInstance("SHA-256").digest(content));
    assertThat(Files.mismatch(in, out)).isEqualTo(-1);
    assertThat(events).containsExactly(size + " " + size);
  }

  @Test
  void bufferedWritesOfAnySizeKeepTheirOrder() throws IOException {
    byte[] content = random(2_000_000);
    Path file = directory.resolve("f");
    Random sizes = new Random(7);

    Loop.run(
        loop -> {
          FileWriteStream sink = Fs.createWriteStream(file);
          for (int at = 0, size; at < content.length; at += size) {
            size = Math.min(content.length - at, sizes.nextInt(1 << sizes.nextInt(19)));
            sink.write(ByteBuffer.wrap(content, at, size));
          }
          sink.end();
        });

    assertThat(file).hasBinaryContent(content);
  }

  private Path digits() throws IOException {
    return Files.writeString(directory.resolve("digits"), "0123456789");
  }

  private void record(FileReadStream stream) {
    stream.onOpen(() -> events.add("open"));
    stream.onData(chunk -> events.add("data " + chunk.remaining()));
    stream.onEnd(() -> events.add("end"));
    stream.onError(error -> events.add("error " + code(error)));
    stream.onClose(() -> events.add("close"));
  }

  private void record(FileWriteStream stream, String... writes) {
    stream.onOpen(() -> events.add("open"));
    stream.onFinish(() -> events.add("finish"));
    stream.onError(error -> events.add("error " + code(error)));
    stream.onClose(() -> events.add("close"));
    for (String text : writes) {
      stream.write(
          UTF_8.encode(text), error -> events.add(error == null ? "cb" : "cb " + code(error)));
    }
    stream.end();
  }

  @Test
  void aStreamWhoseConsumerStopsHoldsItsMarkAndLosesNothing() throws IOException {
    byte[] content = random(12 << 20);
    Path file = Files.write(directory.resolve("f"), content);
    ByteBuffer read = ByteBuffer.allocate(content.length);

    try (TestLoop test = TestLoop.create()) {
      FileReadStream source = Fs.createReadStream(file);
      source.onData(
          chunk -> {
            if (read.put(chunk).position() % (70 * 65_536) == 0) {
              source.pause();
            }
          });
      for (int stop = 0; stop < 2; stop++) {
        test.advance(Duration.ofSeconds(1));
        assertThat(source.bytesFetched() - read.position()).isEqualTo(65_536);
        source.resume();
      }
      test.await(source.finished());
    }

    assertThat(read.array()).isEqualTo(content);
  }
}
