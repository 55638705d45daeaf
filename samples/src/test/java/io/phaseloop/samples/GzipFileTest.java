package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class GzipFileTest {
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();

  @TempDir Path directory;

  @Test
  void writesAFileThatUnpacksToTheOriginal() throws IOException {
    byte[] data = "a line of a log\n".repeat(65_536).getBytes(UTF_8);
    Path file = Files.write(directory.resolve("my log"), data);

    assertThat(run(file.toString())).isZero();

    try (InputStream in = new GZIPInputStream(Files.newInputStream(Path.of(file + ".gz")))) {
      assertThat(in.readAllBytes()).isEqualTo(data);
    }
    assertThat(printed.toString(UTF_8)).contains("\r", file + ".gz: 1.0 MiB to ");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void theArchiveOfAPrivateFileIsPrivate() throws IOException {
    Path file = Files.writeString(directory.resolve("secret"), "text");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("r--------"));

    assertThat(run(file.toString())).isZero();

    assertThat(Files.getPosixFilePermissions(Path.of(file + ".gz")))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
  }

  @Test
  void leavesAnExistingArchiveAlone() throws IOException {
    Path file = Files.writeString(directory.resolve("a"), "new");
    Path archive = Files.writeString(directory.resolve("a.gz"), "precious");

    assertThat(run(file.toString())).isEqualTo(1);

    assertThat(archive).hasContent("precious");
    assertThat(printed.toString(UTF_8)).startsWith("demo: EEXIST");
  }

  @Test
  void aFailureLeavesNoArchive() throws IOException {
    Path folder = Files.createDirectory(directory.resolve("folder"));

    assertThat(run(folder.toString())).isEqualTo(1);
    assertThat(run(directory.resolve("missing").toString())).isEqualTo(1);
    assertThat(run()).isEqualTo(1);

    assertThat(directory.toFile().list()).containsExactly("folder");
    assertThat(printed.toString(UTF_8)).contains("ENOENT", "usage: ./demo gzip FILE");
  }

  private int run(String... args) {
    PrintStream out = new PrintStream(printed, true, UTF_8);
    return new GzipFile(out, out, true).run(List.of(args));
  }
}
