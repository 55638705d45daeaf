package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.Loop;
import io.phaseloop.process.Command;
import io.phaseloop.process.CommandResult;
import io.phaseloop.stream.WritableStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class ChecksumsTest {
  private static final String OF_ABC =
      "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
  private final ByteArrayOutputStream errors = new ByteArrayOutputStream();

  @TempDir Path directory;

  @Test
  void listsEveryFileInOrder() throws IOException {
    Files.writeString(directory.resolve("z z"), "abc");
    Files.writeString(Files.createDirectory(directory.resolve("a")).resolve("b+c"), "abc");
    String start = OF_ABC + "  " + directory.toString().replace('\\', '/');

    assertThat(run(directory)).isZero();

    assertThat(printed.toString(UTF_8)).isEqualTo(start + "/a/b+c\n" + start + "/z z\n");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void sha256sumAcceptsAwkwardNames() throws IOException {
    List<String> names =
        List.of(" two  spaces ", "back\\slash", "new\nline", "cr\r", "\\n", "%41*");
    for (String name : names) {
      Files.writeString(directory.resolve(name), name);
    }
    Command notAscii = Command.shell("touch \"$(printf 'caf\\303\\251')\" \"$(printf '\\377')\"");
    Loop.runAndGet(loop -> notAscii.directory(directory).run());

    assertThat(run(Path.of("").toAbsolutePath().relativize(directory))).isZero();

    ByteBuffer list = ByteBuffer.wrap(printed.toByteArray());
    CommandResult checked =
        Loop.runAndGet(loop -> Command.of("sha256sum", "--strict", "-c").run(list));
    assertThat(checked.stdoutText().lines().filter(line -> line.endsWith(": OK")))
        .hasSize(names.size() + 2);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aDirectoryThatCannotBeReadIsReportedAndTheRestGoOn() throws IOException {
    // Permissions would not stop root, but a path that is too long stops everybody.
    String levels = ("d".repeat(200) + "/").repeat(12);
    Path deep = Files.createDirectories(directory.resolve("a/" + levels)).resolve("b");
    Files.createDirectories(directory.resolve("b/" + levels));
    Files.move(directory.resolve("b"), deep);
    Files.writeString(directory.resolve("z"), "abc");

    int status = run(directory);
    Files.move(deep, directory.resolve("b"));

    assertThat(status).isEqualTo(1);
    assertThat(errors.toString(UTF_8)).startsWith("demo: ENAMETOOLONG").hasLineCount(1);
    assertThat(printed.toString(UTF_8)).isEqualTo(OF_ABC + "  " + directory + "/z\n");
  }

  @Test
  void aMissingDirectoryIsNamed() {
    assertThat(run(directory.resolve("missing"))).isEqualTo(1);

    assertThat(errors.toString(UTF_8)).startsWith("demo: ENOENT").contains("missing");
  }

  private int run(Path root) {
    return new Checksums(() -> WritableStream.from(printed), new PrintStream(errors, true, UTF_8))
        .run(List.of(root.toString()));
  }
}
