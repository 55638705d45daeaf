package io.phaseloop.fs;

import static io.phaseloop.fs.Fixtures.code;
import static io.phaseloop.fs.Fixtures.random;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.TestLoop;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.WorkerPool;
import io.phaseloop.crypto.Crypto;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.zlib.Zlib;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What was written reaches its file, though the loop ends next. */
class LoopCloseTest {
  private static final byte[] CONTENT = random(3_000_000);

  private final List<String> events = new ArrayList<>();
  private Path file;

  @BeforeEach
  void nameFile(@TempDir Path directory) {
    file = directory.resolve("file");
  }

  private static <S extends WritableStream<ByteBuffer>> S fill(S sink) {
    for (int at = 0; at < CONTENT.length; at += 1000) {
      sink.write(ByteBuffer.wrap(CONTENT, at, 1000));
    }
    return sink;
  }

  private static Promise<Void> end(WritableStream<ByteBuffer> sink) {
    fill(sink).end();
    return sink.finished();
  }

  private static Arguments way(String name, ThrowingFunction<Path, Promise<Void>> write) {
    return argumentSet(name, write);
  }

  static Stream<Arguments> ways() {
    return Stream.of(
        way("stream", path -> end(Fs.createWriteStream(path))),
        way("OutputStream", path -> end(WritableStream.from(Files.newOutputStream(path)))),
        way("writeFile", path -> Fs.writeFile(path, ByteBuffer.wrap(CONTENT))),
        way("appendFile", path -> Fs.appendFile(path, ByteBuffer.wrap(CONTENT))),
        way("replaceFile", path -> Fs.replaceFile(path, ByteBuffer.wrap(CONTENT))));
  }

  @ParameterizedTest
  @MethodSource("ways")
  void closeWaitsForTheWriteAndReportsIt(ThrowingFunction<Path, Promise<Void>> write) {
    CompletableFuture<Void> written;
    try (Loop loop = Loop.start("writing")) {
      written = loop.call(() -> write.apply(file));
    }

    assertThat(written).isCompleted();
    assertThat(file).hasBinaryContent(CONTENT);
  }

  @Test
  void aTestLoopWaitsForStagesToo() throws IOException {
    TestLoop test = TestLoop.create();
    try (test) {
      DuplexStream<ByteBuffer, ByteBuffer> gzip = Zlib.createGzip();
      gzip.pipeTo(Fs.createWriteStream(file));
      fill(gzip).end();
    }

    try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
      assertThat(in).hasBinaryContent(CONTENT);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void closeWaitsForStagesWhoseInputHasEnded(boolean toOutputStream) throws IOException {
    CompletableFuture<Void> piped;
    try (Loop loop = Loop.start("packing")) {
      piped =
          loop.call(
              () -> {
                DuplexStream<ByteBuffer, ByteBuffer> head = TransformStream.passThrough();
                fill(head).end();
                return head.pipeThrough(Zlib.createGzip())
                    .pipeThrough(Crypto.createHash("sha256"))
                    .pipeTo(
                        toOutputStream
                            ? WritableStream.from(Files.newOutputStream(file))
                            : Fs.createWriteStream(file));
              });
    }

    assertThat(piped).isCompleted();
    try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
      assertThat(in).hasBinaryContent(CONTENT);
    }
  }

  @Test
  void closeWaitsForTheWritesOfAHandle() {
    Loop.run(
        loop ->
            Fs.open(file, WRITE, CREATE)
                .thenAccept(
                    handle -> {
                      fill(WritableStream.<ByteBuffer>of(handle::write));
                      handle.close().thenRun(() -> events.add("closed"));
                      loop.close();
                    }));

    assertThat(events).containsExactly("closed");
    assertThat(file).hasBinaryContent(CONTENT);
  }

  @Test
  void streamsThatAreCutOffSaySoAndWhatWasWrittenStays() throws IOException {
    Path other = Files.write(file.resolveSibling("other"), CONTENT);
    Loop.run(
        loop -> {
          fill(Fs.createWriteStream(file)).onError(error -> events.add(code(error)));
          Fs.createReadStream(other).finished().whenSettled(done -> {}, e -> events.add(code(e)));
          loop.close();
        });

    assertThat(events).hasSize(2).containsOnly("ERR_STREAM_PREMATURE_CLOSE");
    assertThat(file).hasBinaryContent(CONTENT);
  }

  @Test
  void aWriterThatNeverStopsDoesNotHoldUpTheEnd() {
    Loop.run(
        loop -> {
          FileWriteStream sink = Fs.createWriteStream(file);
          Promise.whileTrue(
              sink::isWritable,
              () -> {
                sink.write(ByteBuffer.allocate(100_000));
                return sink.drained();
              });
          loop.close();
        });

    assertThat(file.toFile().length()).isGreaterThanOrEqualTo(100_000);
  }

  @Test
  void aFailedLastWriteIsReported() {
    FaultyDisk disk = new FaultyDisk();
    disk.freeBytes.set(5);
    Loop.run(
        loop -> {
          end(Fs.createWriteStream(disk.view(file)))
              .whenSettled(done -> {}, e -> events.add(code(e)));
          loop.close();
        });

    assertThat(events).containsExactly("ENOSPC");
  }

  @Test
  void thePoolFinishesTheWritesOfALoopThatHasFailed() {
    WorkerPool pool = WorkerPool.builder().fileThreads(1).build();
    IllegalStateException bug = new IllegalStateException("elsewhere");

    assertThatThrownBy(
            () ->
                Loop.builder()
                    .pool(pool)
                    .run(
                        loop -> {
                          fill(Fs.createWriteStream(file)).end();
                          throw bug;
                        }))
        .isSameAs(bug);
    CompletableFuture.runAsync(() -> {}, pool.files()).join();

    assertThat(file).hasBinaryContent(CONTENT);
  }
}
