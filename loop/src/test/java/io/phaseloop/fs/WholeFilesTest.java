package io.phaseloop.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WholeFilesTest {
  @Test
  void aFileReplacedJustBeforeItIsOpenedIsReadWhole(@TempDir Path directory) throws Exception {
    Path file = Files.writeString(directory.resolve("settings"), "old");
    Stats before = Stats.of(file);
    Files.move(Files.writeString(directory.resolve("draft"), "new and longer"), file, ATOMIC_MOVE);

    ByteBuffer read = WholeFiles.read(file, Optional.of(before), null);

    assertThat(UTF_8.decode(read).toString()).isEqualTo("new and longer");
  }
}
