package io.phaseloop.stream;

import static java.nio.charset.CodingErrorAction.REPLACE;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Loop;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TextStreamsTest extends StreamFixture {
  private static <O> List<O> run(
      List<ByteBuffer> chunks, Supplier<TransformStream<ByteBuffer, O>> stage) {
    return Loop.runAndGet(loop -> ReadableStream.from(chunks).pipeThrough(stage.get()).toList());
  }

  private static List<ByteBuffer> cut(byte[] bytes, int size) {
    List<ByteBuffer> chunks = new ArrayList<>();
    for (int at = 0; at < bytes.length; at += size) {
      chunks.add(ByteBuffer.wrap(bytes, at, Math.min(size, bytes.length - at)));
    }
    return chunks;
  }

  @Test
  void charactersSurviveChunkBordersAndAnUnfinishedOneIsReplaced() {
    List<ByteBuffer> chunks =
        Stream.of("61e2", "82", "ac62", "f09f", "9880", "e282")
            .map(hex -> ByteBuffer.wrap(HexFormat.of().parseHex(hex)))
            .toList();
    assertThat(run(chunks, () -> TextStreams.decode(UTF_8, REPLACE)))
        .containsExactly("a", "€b", "😀", "\uFFFD");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 7, 65_536, 1 << 20})
  void bytesThatAreNotTextFailAtTheirOffsetAfterTheLinesBefore(int chunkSize) {
    String good = "x".repeat(69_999) + "\n";
    byte[] saved = (good + "café au lait\nmore\n").getBytes(Charset.forName("windows-1252"));
    List<Object> seen = new ArrayList<>();

    for (Supplier<TransformStream<ByteBuffer, ?>> stage :
        List.<Supplier<TransformStream<ByteBuffer, ?>>>of(
            TextStreams::lines, TextStreams::lineBatches)) {
      Loop.run(
          loop ->
              ReadableStream.from(cut(saved, chunkSize))
                  .pipeThrough(stage.get())
                  .pipeTo(WritableStream.of(seen::add))
                  .whenSettled(this::log, error -> log(error.getMessage())));
    }

    assertThat(seen).containsExactly(good.strip(), List.of(good.strip()));
    assertThat(events)
        .hasSize(2)
        .allSatisfy(
            message ->
                assertThat(message)
                    .contains(
                        "ERR_ENCODING_INVALID_ENCODED_DATA", "0xE9 at offset 70003", "charset"));
    assertThat(run(cut(saved, chunkSize), () -> TextStreams.lines(UTF_8, 70_000, REPLACE)))
        .endsWith("caf\uFFFD au lait", "more");
  }

  @ParameterizedTest
  @CsvSource({
    "UTF-8, fffe6900, 0",
    "UTF-8, 6162e282, 2",
    "UTF-16, feff006100, 4",
    "windows-1252, 6181, 1"
  })
  void otherTextThatIsNotInItsCharsetIsRefused(String charset, String hex, int offset) {
    List<ByteBuffer> chunks = cut(HexFormat.of().parseHex(hex), 1);

    assertThatThrownBy(() -> run(chunks, () -> TextStreams.decode(Charset.forName(charset))))
        .hasMessageContaining("at offset " + offset + " is not " + charset);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 100})
  void linesEndAsPeopleEndThem(int chunkSize) {
    String text = "\uFEFFa€\r\nb\n\nc\r\rd\r\n\nlast";
    List<String> lines = List.of("a€", "b", "", "c", "", "d", "", "last");
    assertThat(run(cut(text.getBytes(UTF_8), chunkSize), TextStreams::lines)).isEqualTo(lines);
    assertThat(run(cut(text.getBytes(UTF_16), chunkSize), () -> TextStreams.lines(UTF_16, 4)))
        .isEqualTo(lines);
    assertThat(run(cut("a\r\n".getBytes(UTF_8), chunkSize), TextStreams::lines))
        .containsExactly("a");
    assertThat(run(List.of(), TextStreams::lines)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {7, 65_536, 1 << 22})
  void linesAndBatchesEqualTheJdksLines(int chunkSize) {
    Random random = new Random(chunkSize);
    String[] parts = {"\n", "\r", "\r\n", "😀", "é", "word ", "x".repeat(90)};
    StringBuilder text = new StringBuilder();
    while (text.length() < 300_000) {
      text.append(parts[random.nextInt(parts.length)]);
    }
    List<ByteBuffer> chunks = cut(text.toString().getBytes(UTF_8), chunkSize);
    List<String> expected = text.toString().lines().toList();

    assertThat(run(chunks, TextStreams::lines)).isEqualTo(expected);
    List<List<String>> batches = run(chunks, TextStreams::lineBatches);
    assertThat(batches).hasSizeGreaterThan(4).noneMatch(List::isEmpty);
    assertThat(batches.stream().flatMap(List::stream).toList()).isEqualTo(expected);
    assertThat(String.join("", run(chunks, TextStreams::decode))).isEqualTo(text.toString());
  }

  @Test
  void aLineAboveTheLimitFailsAfterTheLinesBeforeIt() {
    Loop.run(
        loop -> {
          var source = List.of(bytes("one\ntwo\nthree\nsix\n"));
          outcome(
              ReadableStream.from(source)
                  .pipeThrough(TextStreams.lines(UTF_8, 4))
                  .pipeTo(WritableStream.of(this::log)));
          later(
              () ->
                  ReadableStream.from(source)
                      .pipeThrough(TextStreams.lineBatches(UTF_8, 4))
                      .pipeTo(WritableStream.of(this::log))
                      .whenSettled(this::log, error -> log(error.getMessage().substring(26, 68))));
        });
    expect(
        "one, two, failed LINE_TOO_LONG, [one, two], line 3 is longer than the limit of 4 chars");
  }

  @Test
  void anEndlessLineIsRefusedAtTheDefaultLimit() {
    Loop.run(
        loop ->
            outcome(
                ReadableStream.from(Collections.nCopies(Integer.MAX_VALUE, bytes("x".repeat(999))))
                    .pipeThrough(TextStreams.lines())
                    .toList()));
    expect("failed LINE_TOO_LONG");
  }

  @Test
  void oneHugeChunkIsSplitOnlyAsFarAsTheMark() {
    Loop.run(
        loop -> {
          var lines = TextStreams.lines();
          lines.write(bytes("0123456789abcdefghi\n".repeat(200_000)), callback("written"));
          later(() -> assertThat(lines.readableLength()).isBetween(65_536L, 65_536L + 19));
        });
    expect("");
  }
}
