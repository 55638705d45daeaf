package io.phaseloop.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileReadsTest {
  @ParameterizedTest
  @ValueSource(strings = {"", "ne", "new", "new!", "new and longer"})
  void aFileReplacedJustBeforeItIsOpenedIsReadWhole(String text, @TempDir Path directory)
      throws Exception {
    Path file = Files.writeString(directory.resolve("settings"), "old");
    Stats before = Stats.of(file);
    Files.move(Files.writeString(directory.resolve("draft"), text), file, ATOMIC_MOVE);

    ByteBuffer read = FileReads.read(file, Optional.of(before), null);

    assertThat(UTF_8.decode(read).toString()).isEqualTo(text);
  }
}
