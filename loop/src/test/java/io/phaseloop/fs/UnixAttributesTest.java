package io.phaseloop.fs;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@DisabledOnOs(OS.WINDOWS)
class UnixAttributesTest {
  @TempDir Path directory;

  @Test
  void kindsAreThoseThatTheJdkGives() throws IOException {
    Path file = Files.createFile(directory.resolve("file"));
    Path link = Files.createSymbolicLink(directory.resolve("link"), file);

    for (Path path : List.of(file, link, directory, Path.of("/dev/null"))) {
      assertThat(kinds(UnixAttributes.read(path, NOFOLLOW_LINKS)))
          .isEqualTo(kinds(Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS)));
    }
  }

  @Test
  void aStatedKindCountsWhereTheModeHasNone() {
    UnixAttributes inMemory =
        new UnixAttributes(
            Map.of(
                "mode",
                0x1ED,
                "isRegularFile",
                false,
                "isDirectory",
                true,
                "isSymbolicLink",
                false));

    assertThat(kinds(inMemory)).containsExactly(false, true, false, false);
  }

  @Test
  void eachPermissionHasItsBit() throws IOException {
    Path file = Files.createFile(directory.resolve("file"));

    for (PosixFilePermission permission : PosixFilePermission.values()) {
      Files.setPosixFilePermissions(file, Set.of(permission));
      assertThat(UnixAttributes.read(file).permissions()).containsExactly(permission);
    }
  }

  private static List<Boolean> kinds(BasicFileAttributes of) {
    return List.of(of.isRegularFile(), of.isDirectory(), of.isSymbolicLink(), of.isOther());
  }
}
