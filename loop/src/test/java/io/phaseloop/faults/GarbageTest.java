package io.phaseloop.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.stream.ByteStreams;
import io.phaseloop.stream.ReadableStream;
import io.phaseloop.stream.TextStreams;
import io.phaseloop.stream.TransformStream;
import io.phaseloop.testing.Leaks;
import io.phaseloop.zlib.Zlib;
import io.phaseloop.zlib.ZlibException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.zip.CRC32;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded garbage and cut-off input, in chunks of any size, against the JDK's own readers. */
class GarbageTest {
  private static final List<String> ZLIB_CODES = List.of("Z_DATA_ERROR", "Z_BUF_ERROR");

  private final Random random = new Random(8);

  @Test
  void damagedGzipFailsWithACodeOrGivesWhatTheJdkGives() throws Exception {
    byte[] sound = join(member("the first member, the first member", 0x1e), member("second", 0));
    Set<String> seen = new HashSet<>();

    Leaks.check(
        loop -> {
          for (int round = 0; round < 600; round++) {
            byte[] input = damage(sound);
            String outcome = gunzip(loop, input);
            seen.add(ZLIB_CODES.contains(outcome) ? outcome : "accepted");
            if (!ZLIB_CODES.contains(outcome)) {
              assertThat(outcome)
                  .as(hex(input))
                  .isEqualTo(
                      hex(new GZIPInputStream(new ByteArrayInputStream(input)).readAllBytes()));
            }
          }
        });

    assertThat(seen).hasSize(3);
  }

  @Test
  void gzipThatIsCutOffFailsAnywhereButBetweenMembers() throws Exception {
    byte[] first = member("first", 0x1e);
    byte[] both = join(first, member("second", 0x0c));

    Leaks.check(
        loop -> {
          for (int length = 0; length < both.length; length++) {
            assertThat(gunzip(loop, Arrays.copyOf(both, length)))
                .as("%d bytes", length)
                .isEqualTo(length == first.length ? hex("first".getBytes(UTF_8)) : "Z_BUF_ERROR");
          }
        });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"UTF-8", "UTF-16", "UTF-16LE", "UTF-32", "windows-1252", "Shift_JIS", "GB18030"})
  void damagedTextIsDecodedAndSplitAsIfItCameWhole(String name) {
    Charset charset = Charset.forName(name);
    byte[] sound = "aé€\r\n日本語\n\n😀😀\rz\r\r\n\uFEFFlast".getBytes(charset);

    try (Loop loop = Loop.start("text")) {
      for (int round = 0; round < 300; round++) {
        byte[] input = damage(sound);
        String text = charset.decode(ByteBuffer.wrap(input)).toString();
        List<String> lines = text.replaceFirst("^\uFEFF", "").lines().toList();

        assertThat(
                String.join(
                    "",
                    through(
                        loop, input, () -> TextStreams.decode(charset, CodingErrorAction.REPLACE))))
            .as(hex(input))
            .isEqualTo(text);
        assertThat(
                through(
                    loop, input, () -> TextStreams.lines(charset, 1000, CodingErrorAction.REPLACE)))
            .as(hex(input))
            .isEqualTo(lines);
        assertThat(
                through(
                        loop,
                        input,
                        () -> TextStreams.lineBatches(charset, 1000, CodingErrorAction.REPLACE))
                    .stream()
                    .flatMap(List::stream)
                    .toList())
            .as(hex(input))
            .isEqualTo(lines);
      }
    }
  }

  private <T> List<T> through(
      Loop loop, byte[] input, Supplier<TransformStream<ByteBuffer, T>> stage) {
    List<ByteBuffer> chunks = cut(input);
    return loop.call(() -> ReadableStream.from(chunks).pipeThrough(stage.get()).toList()).join();
  }

  /** The output or the error's code, on which the stream and the one-shot call must agree. */
  private String gunzip(Loop loop, byte[] input) {
    List<ByteBuffer> chunks = cut(input);
    String whole = outcome(loop, () -> Zlib.gunzip(ByteBuffer.wrap(input)));
    assertThat(
            outcome(
                loop,
                () ->
                    ByteStreams.readAll(
                        ReadableStream.from(chunks).pipeThrough(Zlib.createGunzip()), 1 << 20)))
        .as(hex(input))
        .isEqualTo(whole);
    return whole;
  }

  private static String outcome(Loop loop, Supplier<Promise<ByteBuffer>> work) {
    return loop.call(
            () ->
                work.get()
                    .then(
                        output -> {
                          byte[] bytes = new byte[output.remaining()];
                          output.get(bytes);
                          return hex(bytes);
                        })
                    .catchError(ZlibException.class, ZlibException::code))
        .join();
  }

  /** Up to three of: a flipped bit, a piece lost, noise put in, the end cut off. */
  private byte[] damage(byte[] sound) {
    byte[] bytes = sound.clone();
    for (int harms = 1 + random.nextInt(3); harms > 0 && bytes.length > 0; harms--) {
      int at = random.nextInt(bytes.length);
      byte[] head = Arrays.copyOf(bytes, at);
      byte[] noise = new byte[1 + random.nextInt(8)];
      random.nextBytes(noise);
      switch (random.nextInt(5)) {
        case 0 -> bytes = head;
        case 1 ->
            bytes =
                join(
                    head,
                    Arrays.copyOfRange(
                        bytes, Math.min(at + noise.length, bytes.length), bytes.length));
        case 2 -> bytes = join(head, join(noise, Arrays.copyOfRange(bytes, at, bytes.length)));
        default -> bytes[at] = (byte) (bytes[at] ^ (1 << random.nextInt(8)));
      }
    }
    return bytes;
  }

  /** Some chunks are empty. */
  private List<ByteBuffer> cut(byte[] bytes) {
    List<ByteBuffer> chunks = new ArrayList<>();
    int longest = 1 << random.nextInt(7);
    for (int at = 0, size; at < bytes.length; at += size) {
      size = Math.min(random.nextInt(longest + 1), bytes.length - at);
      chunks.add(ByteBuffer.wrap(bytes, at, size));
    }
    return chunks;
  }

  /** A gzip member with the optional header fields of these flags. */
  private static byte[] member(String text, int flags) throws IOException {
    ByteArrayOutputStream plain = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(plain)) {
      out.write(text.getBytes(UTF_8));
    }
    byte[] bytes = plain.toByteArray();
    bytes[3] = (byte) flags;
    String fields =
        ((flags & 4) == 0 ? "" : "\3\0abc")
            + ((flags & 8) == 0 ? "" : "name\0")
            + ((flags & 16) == 0 ? "" : "comment\0");
    byte[] header = join(Arrays.copyOf(bytes, 10), fields.getBytes(UTF_8));
    if ((flags & 2) != 0) {
      CRC32 sum = new CRC32();
      sum.update(header);
      header = join(header, new byte[] {(byte) sum.getValue(), (byte) (sum.getValue() >> 8)});
    }
    return join(header, Arrays.copyOfRange(bytes, 10, bytes.length));
  }

  private static byte[] join(byte[] first, byte[] second) {
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }

  private static String hex(byte[] bytes) {
    return HexFormat.of().formatHex(bytes);
  }
}
