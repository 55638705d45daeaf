package io.phaseloop.zlib;

import static io.phaseloop.zlib.ZlibFixture.cut;
import static io.phaseloop.zlib.ZlibFixture.gunzipEvents;
import static io.phaseloop.zlib.ZlibFixture.gzipped;
import static io.phaseloop.zlib.ZlibFixture.join;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.process.Command;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The events of a gunzip stream, for sound and damaged input. */
class GunzipTest {
  private static final String CUT_SHORT = "Z_BUF_ERROR: unexpected end of file";
  private static final String NOT_GZIP = "Z_DATA_ERROR: incorrect header check";

  @Test
  void inputThatIsCutShortGivesWhatDecodesAndThenFails() throws IOException {
    byte[] whole = gzipped("abcdefgh");

    assertThat(gunzipEvents(Arrays.copyOf(whole, 15)))
        .containsExactly("data abcd", "finish", CUT_SHORT, "close");
    assertThat(gunzipEvents(Arrays.copyOf(whole, whole.length - 3)))
        .containsExactly("data abcdefgh", "finish", CUT_SHORT, "close");
    assertThat(gunzipEvents()).containsExactly("finish", CUT_SHORT, "close");
  }

  @Test
  void membersComeInOrderHoweverTheyAreFed() throws IOException {
    byte[] both = join(gzipped("one"), gzipped("two"));

    assertThat(
            List.of(
                gunzipEvents(both),
                gunzipEvents(gzipped("one"), gzipped("two")),
                gunzipEvents(perByte(both))))
        .containsOnly(List.of("data onetwo", "finish", "end", "close"));
  }

  @Test
  void garbageAfterAMemberFailsAndWithholdsItsOwnChunk() throws IOException {
    byte[] garbage = "garbage".getBytes(UTF_8);

    assertThat(gunzipEvents(join(gzipped("one"), garbage))).containsExactly(NOT_GZIP, "close");
    assertThat(gunzipEvents(gzipped("one"), gzipped("two"), garbage))
        .containsExactly("data onetwo", NOT_GZIP, "close");
    assertThat(gunzipEvents(join(gzipped("one"), new byte[] {'x'})))
        .containsExactly("data one", "finish", CUT_SHORT, "close");
  }

  @Test
  void aZeroAfterAMemberEndsTheData() throws IOException {
    assertThat(gunzipEvents(join(gzipped("one"), new byte[1], gzipped("two"))))
        .containsExactly("data one", "finish", "end", "close");
  }

  @Test
  void otherDataAndWrongSumsFailWithNoOutput() throws IOException {
    byte[] whole = gzipped("one");

    assertThat(gunzipEvents("plain text".getBytes(UTF_8))).containsExactly(NOT_GZIP, "close");
    assertThat(gunzipEvents(flip(whole, whole.length - 8, 1)))
        .containsExactly("Z_DATA_ERROR: incorrect data check", "close");
    assertThat(gunzipEvents(flip(whole, whole.length - 4, 1)))
        .containsExactly("Z_DATA_ERROR: incorrect length check", "close");
    assertThat(gunzipEvents(flip(whole, 2, 1)))
        .containsExactly("Z_DATA_ERROR: unknown compression method", "close");
    assertThat(gunzipEvents(flip(whole, 3, 0x20)))
        .containsExactly("Z_DATA_ERROR: unknown header flags set", "close");
    assertThat(gunzipEvents(flip(whole, 10, 4)))
        .containsExactly("Z_DATA_ERROR: invalid block type", "close");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 300})
  void optionalHeaderFieldsAreSkippedAndChecked(int extraBytes) throws IOException {
    byte[] whole = gzipped("one");
    byte[] header =
        join(
            flip(Arrays.copyOf(whole, 10), 3, 0x1e),
            new byte[] {(byte) extraBytes, (byte) (extraBytes >> 8)},
            new byte[extraBytes],
            "name\0comment\0".getBytes(UTF_8));
    CRC32 sum = new CRC32();
    sum.update(header);
    byte[] member =
        join(
            header,
            new byte[] {(byte) sum.getValue(), (byte) (sum.getValue() >> 8)},
            Arrays.copyOfRange(whole, 10, whole.length));

    assertThat(gunzipEvents(perByte(member))).containsExactly("data one", "finish", "end", "close");
    assertThat(gunzipEvents(flip(member, header.length, 1)))
        .containsExactly("Z_DATA_ERROR: header crc mismatch", "close");
  }

  @Test
  void aHugeExpansionInASmallHeapIsHeldBackByAPausedReaderAndRefusedInOneShot() {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Command small =
        Command.of(java, "-Xmx64m", Expansion.class.getName())
            .env("CLASSPATH", System.getProperty("java.class.path"));

    assertThat(Loop.runAndGet(loop -> small.run()).stdoutText())
        .isEqualTo("bounded true, total 268435456, one-shot ERR_BUFFER_TOO_LARGE");
  }

  /** Pauses until the loop has nothing left to do, and then reads on. */
  static final class Expansion {
    private Expansion() {}

    public static void main(String[] args) throws IOException {
      ByteArrayOutputStream packed = new ByteArrayOutputStream();
      try (OutputStream out = new GZIPOutputStream(packed)) {
        byte[] zeros = new byte[1 << 20];
        for (int i = 0; i < 256; i++) {
          out.write(zeros);
        }
      }
      AtomicLong total = new AtomicLong();
      AtomicLong held = new AtomicLong();
      Loop.run(
          loop -> {
            var gunzip = Zlib.createGunzip();
            gunzip.onData(
                chunk -> {
                  if (total.getAndAdd(chunk.remaining()) == 0) {
                    gunzip.pause();
                  }
                });
            gunzip.end(ByteBuffer.wrap(packed.toByteArray()));
            loop.onBeforeExit(
                () -> {
                  if (held.compareAndSet(0, gunzip.readableLength())) {
                    gunzip.resume();
                  }
                });
          });
      boolean bounded = held.get() > 0 && held.get() <= 65_536 + Decompressor.CHUNK_BYTES;
      System.out.print("bounded " + bounded + ", total " + total);
      Loop.run(
          loop ->
              Zlib.gunzip(ByteBuffer.wrap(packed.toByteArray()))
                  .whenSettled(
                      all -> {},
                      error -> System.out.print(", one-shot " + ((ZlibException) error).code())));
    }
  }

  private static byte[][] perByte(byte[] data) {
    return cut(data, 1).stream().map(ZlibFixture::bytes).toArray(byte[][]::new);
  }

  private static byte[] flip(byte[] data, int index, int bits) {
    byte[] changed = data.clone();
    changed[index] = (byte) (changed[index] ^ bits);
    return changed;
  }
}
