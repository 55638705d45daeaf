package io.phaseloop.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.fs.FileWriteStream;
import io.phaseloop.fs.Fs;
import io.phaseloop.zlib.Compressor;
import io.phaseloop.zlib.Zlib;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TextIntoBytesTest {
  @Test
  void sinksOfBytesTakeText(@TempDir Path dir) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Loop.run(
        loop -> {
          FileWriteStream file = Fs.createWriteStream(dir.resolve("a"));
          file.write("é");
          file.end("\uD83D");
          Compressor gzip = Zlib.createGzip();
          gzip.end("€");
          ByteSink sink = WritableStream.from(out);
          sink.write("<");
          gzip.pipeThrough(Zlib.createGunzip()).pipeTo(sink);
        });
    assertThat(dir.resolve("a")).content(UTF_8).isEqualTo("é\uFFFD");
    assertThat(out.toString(UTF_8)).isEqualTo("<€");
  }

  @Test
  void anyOtherTakesItThroughTextStreams() {
    String text =
        Loop.runAndGet(
            loop -> {
              TransformStream<ByteBuffer, ByteBuffer> stage = TransformStream.passThrough();
              TextStreams.write(stage, "é");
              stage.end();
              return textOf(stage);
            });
    assertThat(text).isEqualTo("é");
  }

  @Test
  void encodeJoinsAPairThatIsSplitOverChunks() {
    List<String> chunks = List.of("a\uD83D", "", "\uDE00b", "\uDE00", "\uD83D");
    String text =
        Loop.runAndGet(
            loop -> textOf(ReadableStream.from(chunks).pipeThrough(TextStreams.encode())));
    assertThat(text).isEqualTo("a😀b\uFFFD\uFFFD");
  }

  private static Promise<String> textOf(ReadableStream<ByteBuffer> bytes) {
    return ByteStreams.readAll(bytes, 100).then(all -> UTF_8.decode(all).toString());
  }
}
