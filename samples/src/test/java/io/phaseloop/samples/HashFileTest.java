package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HashFileTest {
  @TempDir Path directory;

  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 65_537, 17_000_003})
  void reportsTheRightHashInPlainText(int size) throws Exception {
    Path file = directory.resolve("some file");
    String sha256 = writeRandom(file, size);

    assertThat(run(false, file.toString())).isZero();

    assertThat(out.toString(UTF_8).lines())
        .satisfiesExactly(
            line -> assertThat(line).startsWith("File           " + file),
            line -> assertThat(line).isEqualTo("SHA-256        " + sha256),
            line -> assertThat(line).matches("Transport +(epoll|kqueue|NIO)"),
            line -> assertThat(line).matches("Throughput +[\\d.]+ \\w+/s over .*"),
            line ->
                assertThat(line)
                    .matches("Stalls +" + size / Transfer.BYTES_BETWEEN_STALLS + " of .*"),
            line -> assertThat(line).matches("Reader paused +\\d+ times"),
            line -> assertThat(line).matches("Most buffered +[\\d.]+ \\w+ from file to hash.*"))
        .noneMatch(line -> line.chars().anyMatch(Character::isISOControl));
    assertThat(err.size()).isZero();
  }

  @Test
  void showsProgressOnATerminalAndClearsItForTheReport() throws Exception {
    Path file = directory.resolve("large");
    writeRandom(file, 17_000_000);

    assertThat(run(true, file.toString())).isZero();

    assertThat(out.toString(UTF_8))
        .containsPattern("\r\\[[#.]{20}] .* buffered ")
        .containsPattern("\r {72}\rFile ");
  }

  @Test
  void missingFileGetsOneLine() {
    assertFailsWith("ENOENT: no such file or directory", directory.resolve("missing"));
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "It gives a directory another code")
  void directoryGetsOneLine() {
    assertFailsWith("EISDIR: illegal operation on a directory", directory);
  }

  @Test
  void unreadableFileGetsOneLine() throws IOException {
    Path file = Files.writeString(directory.resolve("secret"), "text");
    file.toFile().setReadable(false, false);
    assumeFalse(Files.isReadable(file), "This user may read anything");

    assertFailsWith("EACCES: permission denied", file);
  }

  @Test
  void lineBreakInANameStaysOnTheLine() {
    assertThat(run(false, "no\nfile")).isOne();
    assertThat(err.toString(UTF_8)).hasLineCount(1).contains("no?file");
  }

  @Test
  void secondArgumentIsRefused() {
    assertThat(run(false, "a", "b")).isOne();
    assertThat(err.toString(UTF_8)).hasLineCount(1).contains("expected one file");
  }

  /** Returns the file's SHA-256. */
  static String writeRandom(Path file, int size) throws IOException, NoSuchAlgorithmException {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    Files.write(file, bytes);
    return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
  }

  private void assertFailsWith(String reason, Path file) {
    assertThat(run(false, file.toString())).isOne();
    assertThat(err.toString(UTF_8))
        .hasLineCount(1)
        .startsWith("demo: " + reason)
        .contains(file.toString());
    assertThat(out.size()).isZero();
  }

  private int run(boolean onTerminal, String... args) {
    return new HashFile(
            new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8), onTerminal)
        .run(List.of(args));
  }
}
