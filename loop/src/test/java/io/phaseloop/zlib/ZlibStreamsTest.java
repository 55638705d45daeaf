package io.phaseloop.zlib;

import static io.phaseloop.zlib.ZlibFixture.cut;
import static io.phaseloop.zlib.ZlibFixture.jdkCompress;
import static io.phaseloop.zlib.ZlibFixture.jdkDecompress;
import static io.phaseloop.zlib.ZlibFixture.noise;
import static io.phaseloop.zlib.ZlibFixture.text;
import static io.phaseloop.zlib.ZlibFixture.through;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.AbortController;
import io.phaseloop.AbortException;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.fs.Fs;
import io.phaseloop.stream.AbstractWritableStream;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.LoopStream;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.WritableStream;
import io.phaseloop.zlib.ZlibFixture.CountingCodecs;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ZlibStreamsTest {
  private static final int BLOCK = Compressor.BLOCK_BYTES;

  @ParameterizedTest
  @EnumSource
  void agreesWithTheJdkAroundBlockBoundaries(Format format) throws IOException {
    Random random = new Random(7);
    for (int length : new int[] {0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK, 5 * BLOCK + 17}) {
      byte[] data = random.nextBoolean() ? text(length, length) : noise(length);
      int size = 1 + random.nextInt(100_000);

      assertThat(jdkDecompress(format, through(cut(data, size), () -> compressor(format))))
          .isEqualTo(data);
      assertThat(through(cut(jdkCompress(format, data), size), () -> decompressor(format)))
          .isEqualTo(data);
    }
  }

  @Test
  void outputDoesNotDependOnChunksAndIsAsSmallAsOneDeflatersIs() throws IOException {
    byte[] data = text(4 * BLOCK + 5, 8);

    byte[] packed = through(cut(data, data.length), Zlib::createGzip);

    assertThat(through(cut(data, 333), Zlib::createGzip)).isEqualTo(packed);
    assertThat((double) packed.length).isLessThan(1.002 * jdkCompress(Format.GZIP, data).length);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 9})
  void outputDoesNotDependOnWhenTheEndFollowsAFullBlock(int level) throws IOException {
    byte[] data = text(BLOCK, 8);
    ZlibOptions options = ZlibOptions.defaults().level(level);
    ByteArrayOutputStream endedLate = new ByteArrayOutputStream();

    byte[] packed = through(cut(data, data.length), () -> Zlib.createGzip(options));
    Loop.run(
        loop -> {
          Compressor gzip = Zlib.createGzip(options);
          gzip.onData(chunk -> gzip.end());
          gzip.pipeTo(WritableStream.from(endedLate));
          gzip.write(ByteBuffer.wrap(data));
        });

    assertThat(endedLate.toByteArray()).isEqualTo(packed);
    assertThat(new GZIPInputStream(new ByteArrayInputStream(packed))).hasBinaryContent(data);
  }

  @Test
  void anUnreadCompressorStopsTakingInput() {
    ByteBuffer chunk = ByteBuffer.wrap(noise(65_536));
    AtomicInteger taken = new AtomicInteger();

    Loop.run(
        loop ->
            ReadableStream.generate(
                    () -> Promise.resolve(taken.incrementAndGet() < 1000 ? chunk : null))
                .pipeThrough(Zlib.createGzip()));

    assertThat(taken.get()).isBetween(2, 5);
  }

  @Test
  void anUnreadDecompressorStopsTakingInput() throws IOException {
    ByteBuffer member = ByteBuffer.wrap(jdkCompress(Format.GZIP, noise(65_536)));
    AtomicInteger taken = new AtomicInteger();

    Loop.run(
        loop ->
            ReadableStream.generate(
                    () -> Promise.resolve(taken.incrementAndGet() < 1000 ? member : null))
                .pipeThrough(Zlib.createGunzip()));

    assertThat(taken.get()).isBetween(2, 10);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFlushedMessageCanBeReadBeforeTheNextIsWritten(boolean eachWrite) {
    List<String> heard = new ArrayList<>();
    Loop.run(
        loop -> {
          Compressor gzip = Zlib.createGzip(ZlibOptions.defaults().flushEachWrite(eachWrite));
          Runnable speak =
              () -> {
                gzip.write(UTF_8.encode("message " + heard.size()));
                if (!eachWrite) {
                  gzip.flush();
                }
              };
          ReadableStream<ByteBuffer> plain = gzip.pipeThrough(Zlib.createGunzip());
          plain.onData(
              chunk -> {
                heard.add(UTF_8.decode(chunk).toString());
                if (heard.size() < 3) {
                  speak.run();
                } else {
                  gzip.end();
                }
              });
          plain.onEnd(() -> heard.add("end"));
          speak.run();
        });

    assertThat(heard).containsExactly("message 0", "message 1", "message 2", "end");
  }

  @Test
  void anAbortAnswersTheWriteInFlightAndFreesNativeMemory() throws IOException {
    CountingCodecs codecs = new CountingCodecs();
    byte[] data = noise(12 * BLOCK);
    byte[] packed = jdkCompress(Format.GZIP, data);
    List<Throwable> outcomes = new ArrayList<>();

    Loop.run(
        loop -> {
          for (boolean compress : List.of(true, false)) {
            AbortController controller = new AbortController();
            ZlibOptions options = ZlibOptions.defaults().codecs(codecs).signal(controller.signal());
            var stage = compress ? Zlib.createGzip(options) : Zlib.createGunzip(options);
            stage.onData(chunk -> controller.abort());
            stage.onError(outcomes::add);
            stage.write(ByteBuffer.wrap(compress ? data : packed), outcomes::add);
          }
        });

    assertThat(outcomes).hasSize(4).hasOnlyElementsOfType(AbortException.class);
    assertThat(codecs.peak.get()).isPositive();
    assertThat(codecs.live).hasValue(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"file", "gzip", "sink"})
  void aFailingStageClosesAllThreeBeforeTheOneOutcome(String failing, @TempDir Path directory)
      throws IOException {
    Path path = Files.write(directory.resolve("noise"), noise(24 * BLOCK));
    IOException failure = new IOException("X");
    List<String> events = new ArrayList<>();

    Loop.run(
        loop -> {
          Map<String, LoopStream> stages = new HashMap<>();
          var file = Fs.createReadStream(path);
          var gzip = Zlib.createGzip();
          var sink =
              new AbstractWritableStream<ByteBuffer>(HighWaterMark.bytes()) {
                private int writes;

                @Override
                protected void doWrite(ByteBuffer chunk, Callback done) {
                  if (++writes < 3) {
                    done.done();
                  } else if (failing.equals("sink")) {
                    done.done(failure);
                  } else {
                    stages.get(failing).destroy(failure);
                  }
                }

                @Override
                protected void doDestroy(Throwable error, Callback done) {
                  events.add("sink is destroyed");
                  done.after(loop.delay(Duration.ofMillis(5)));
                }
              };
          stages.putAll(Map.of("file", file, "gzip", gzip, "sink", sink));
          stages.forEach((name, stage) -> stage.onClose(() -> events.add(name + " closes")));
          file.pipeThrough(gzip)
              .pipeTo(sink)
              .whenSettled(done -> events.add("success"), error -> events.add(error.getMessage()));
        });

    assertThat(events)
        .containsExactlyInAnyOrder(
            "sink is destroyed", "file closes", "gzip closes", "sink closes", "X")
        .endsWith("X");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void interoperatesWithTheGzipProgram(@TempDir Path directory) throws Exception {
    byte[] data = text(3 * BLOCK + 11, 9);
    Path ours =
        Files.write(directory.resolve("ours.gz"), through(cut(data, 70_000), Zlib::createGzip));
    Path plain = Files.write(directory.resolve("plain"), data);

    assertThat(gzipProgram("-dc", ours)).isEqualTo(data);
    assertThat(through(cut(gzipProgram("-c", plain), 4096), Zlib::createGunzip)).isEqualTo(data);
  }

  private static byte[] gzipProgram(String flags, Path file) throws Exception {
    Process gzip = new ProcessBuilder("gzip", flags, file.toString()).start();
    byte[] output = gzip.getInputStream().readAllBytes();
    assertThat(gzip.waitFor()).isZero();
    return output;
  }

  private static Compressor compressor(Format format) {
    return switch (format) {
      case GZIP -> Zlib.createGzip();
      case ZLIB -> Zlib.createDeflate();
      case RAW -> Zlib.createDeflateRaw();
    };
  }

  private static DuplexStream<ByteBuffer, ByteBuffer> decompressor(Format format) {
    return switch (format) {
      case GZIP -> Zlib.createGunzip();
      case ZLIB -> Zlib.createInflate();
      case RAW -> Zlib.createInflateRaw();
    };
  }

  @ParameterizedTest
  @EnumSource
  void outputEndsOnceOtherBytesFollowTheData(Format format) throws IOException {
    byte[] packed = jdkCompress(format, "payload".getBytes(UTF_8));
    for (int size : new int[] {1, packed.length, 1000}) {
      List<String> events = new ArrayList<>();
      StringBuilder text = new StringBuilder();

      Loop.run(
          loop -> {
            var stage = decompressor(format);
            stage.onData(chunk -> text.append(UTF_8.decode(chunk)));
            stage.onEnd(() -> events.add("end of " + text));
            cut(ZlibFixture.join(packed, new byte[] {0, 1, 2}), size).forEach(stage::write);
            stage.readableEnded().thenRun(() -> stage.end(UTF_8.encode("ignored")));
            stage.finished().thenRun(() -> events.add("closed"));
          });

      assertThat(events).containsExactly("end of payload", "closed");
    }
  }
}
