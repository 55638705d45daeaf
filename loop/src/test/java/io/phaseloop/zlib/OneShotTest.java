package io.phaseloop.zlib;

import static io.phaseloop.zlib.ZlibFixture.bytes;
import static io.phaseloop.zlib.ZlibFixture.gzipped;
import static io.phaseloop.zlib.ZlibFixture.jdkCompress;
import static io.phaseloop.zlib.ZlibFixture.jdkDecompress;
import static io.phaseloop.zlib.ZlibFixture.join;
import static io.phaseloop.zlib.ZlibFixture.noise;
import static io.phaseloop.zlib.ZlibFixture.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.AbortController;
import io.phaseloop.AbortException;
import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.WorkerPool;
import io.phaseloop.zlib.ZlibFixture.CountingCodecs;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class OneShotTest {
  @ParameterizedTest
  @EnumSource
  void agreesWithTheJdkInBothDirections(Format format) throws IOException {
    for (byte[] data : List.of(new byte[0], text(1, 1), text(300_000, 2), noise(200_000))) {
      assertThat(jdkDecompress(format, call(data, input -> compress(format, input))))
          .isEqualTo(data);
      assertThat(call(jdkCompress(format, data), input -> decompress(format, input)))
          .isEqualTo(data);
    }
  }

  @Test
  void eachLevelGivesWhatZlibGives() throws IOException {
    byte[] data = text(50_000, 3);
    for (int level = 1; level <= 9; level++) {
      ZlibOptions options = ZlibOptions.defaults().level(level);
      ByteArrayOutputStream expected = new ByteArrayOutputStream();
      try (OutputStream out = new DeflaterOutputStream(expected, new Deflater(level))) {
        out.write(data);
      }
      assertThat(call(data, input -> Zlib.deflate(input, options)))
          .isEqualTo(expected.toByteArray());
    }
    byte[] stored = call(data, input -> Zlib.gzip(input, ZlibOptions.defaults().level(0)));
    assertThat(stored).hasSizeGreaterThan(data.length);
    assertThat(jdkDecompress(Format.GZIP, stored)).isEqualTo(data);
  }

  @Test
  void takesPartOfAReadOnlyDirectBufferAndLeavesItsPosition() {
    ByteBuffer input =
        ByteBuffer.allocateDirect(9).put("--hello--".getBytes(UTF_8)).limit(7).position(2);
    ByteBuffer view = input.asReadOnlyBuffer();

    ByteBuffer output = Loop.runAndGet(loop -> Zlib.gzip(view).thenCompose(Zlib::gunzip));

    assertThat(bytes(output)).asString(UTF_8).isEqualTo("hello");
    assertThat(view.position()).isEqualTo(2);
  }

  @Test
  void readsEveryMember() throws IOException {
    byte[] members = join(gzipped("one "), gzipped(""), gzipped("two"));

    assertThat(call(members, Zlib::gunzip)).asString(UTF_8).isEqualTo("one two");
  }

  @ParameterizedTest
  @EnumSource
  void everyShorterInputIsAnError(Format format) throws IOException {
    byte[] whole = jdkCompress(format, text(100, 4));
    for (int length = 0; length < whole.length; length++) {
      byte[] part = Arrays.copyOf(whole, length);
      assertThatThrownBy(() -> call(part, input -> decompress(format, input)))
          .cause()
          .hasMessage("Z_BUF_ERROR: unexpected end of file");
    }
  }

  @Test
  void dataThatNeedsADictionarySaysSo() {
    byte[] header = {0x78, (byte) 0xbb, 0, 0, 0, 1, 3, 0};

    assertThatThrownBy(() -> call(header, Zlib::inflate)).hasMessageContaining("Z_NEED_DICT");
  }

  @Test
  void outputMayReachTheLimitAndNotPassIt() throws IOException {
    byte[] packed = jdkCompress(Format.GZIP, new byte[100_000]);
    ZlibOptions options = ZlibOptions.defaults();

    assertThat(call(packed, input -> Zlib.gunzip(input, options.maxOutputBytes(100_000))))
        .hasSize(100_000);
    assertThatThrownBy(
            () -> call(packed, input -> Zlib.gunzip(input, options.maxOutputBytes(99_999))))
        .cause()
        .hasMessageStartingWith(
            "ERR_BUFFER_TOO_LARGE: the output is larger than the limit of 99999");
  }

  @Test
  void aBombIsRefusedByDefault() throws IOException {
    byte[] member = jdkCompress(Format.GZIP, new byte[1 << 20]);
    byte[] bomb = join(Collections.nCopies(4096, member).toArray(byte[][]::new));

    assertThatThrownBy(() -> call(bomb, Zlib::gunzip)).hasMessageContaining("limit of 67108864");
  }

  @Test
  void badOptionsAreNamed() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ZlibOptions.defaults().level(10))
        .withMessage("level must be from 0 to 9, not 10");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ZlibOptions.defaults().maxOutputBytes(-1))
        .withMessageContaining("maxOutputBytes");
    assertThatIllegalStateException()
        .isThrownBy(() -> Zlib.gzip(ByteBuffer.allocate(0)))
        .withMessageStartingWith("Zlib.gzip needs a loop");
  }

  @Test
  void aSignalStopsAJobThatHasBegun() {
    AbortController controller = new AbortController();
    ZlibOptions.Codecs aborting =
        new ZlibOptions.Codecs() {
          @Override
          Deflater newDeflater(int level) {
            controller.abort();
            return super.newDeflater(level);
          }
        };
    ZlibOptions options = ZlibOptions.defaults().signal(controller.signal()).codecs(aborting);

    assertThatThrownBy(() -> call(text(1000, 5), input -> Zlib.gzip(input, options)))
        .isInstanceOf(AbortException.class);
  }

  @Test
  void aFloodOfJobsHoldsNoMoreDeflatersThanThereAreThreads() {
    CountingCodecs codecs = new CountingCodecs();
    ByteBuffer data = ByteBuffer.wrap(text(100, 6));
    AtomicInteger done = new AtomicInteger();
    AtomicInteger aborted = new AtomicInteger();

    Loop.builder()
        .pool(WorkerPool.builder().cpuThreads(2).build())
        .run(
            loop -> {
              for (int i = 0; i < 30_000; i++) {
                AbortController controller = new AbortController();
                Zlib.deflate(
                        data, ZlibOptions.defaults().codecs(codecs).signal(controller.signal()))
                    .whenSettled(
                        output -> done.incrementAndGet(), error -> aborted.incrementAndGet());
                if (i % 10 == 0) {
                  controller.abort();
                }
              }
            });

    assertThat(aborted.get()).isBetween(1, 3000);
    assertThat(done.get() + aborted.get()).isEqualTo(30_000);
    assertThat(codecs.peak.get()).isBetween(1, 2);
    assertThat(codecs.live).hasValue(0);
  }

  private static byte[] call(byte[] input, Function<ByteBuffer, Promise<ByteBuffer>> operation) {
    return bytes(Loop.runAndGet(loop -> operation.apply(ByteBuffer.wrap(input))));
  }

  private static Promise<ByteBuffer> compress(Format format, ByteBuffer input) {
    return switch (format) {
      case GZIP -> Zlib.gzip(input);
      case ZLIB -> Zlib.deflate(input);
      case RAW -> Zlib.deflateRaw(input);
    };
  }

  private static Promise<ByteBuffer> decompress(Format format, ByteBuffer input) {
    return switch (format) {
      case GZIP -> Zlib.gunzip(input);
      case ZLIB -> Zlib.inflate(input);
      case RAW -> Zlib.inflateRaw(input);
    };
  }
}
