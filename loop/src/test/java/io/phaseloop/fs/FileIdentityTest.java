package io.phaseloop.fs;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.TestLoop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class FileIdentityTest {
  @TempDir Path dir;

  @Test
  void linksAreOneFile() throws IOException {
    Path a = Files.writeString(dir.resolve("a"), "1");
    Path link = Files.createLink(dir.resolve("b"), a);
    Path copy = Files.copy(a, dir.resolve("c"));
    Stats stats = Fixtures.await(() -> Fs.stat(a));
    assertThat(stats.nlink()).hasValue(2);
    assertThat(stats.ino()).hasValue((Long) Files.getAttribute(a, "unix:ino"));
    assertThat(stats.dev()).hasValue((Long) Files.getAttribute(a, "unix:dev"));
    assertThat(stats.isSameFile(Fixtures.await(() -> Fs.lstat(link)))).isTrue();
    assertThat(Fixtures.await(() -> Fs.walk(dir).toList()))
        .filteredOn(each -> !each.isSameFile(stats) && each.nlink().orElseThrow() == 1)
        .extracting(Stats::path)
        .containsExactly(copy);
  }

  @Test
  void handleFollowsItsFileThroughRenameAndDeletion() throws IOException {
    Path log = dir.resolve("log");
    try (TestLoop test = TestLoop.create()) {
      FileHandle writer = test.await(Fs.open(log, WRITE, CREATE_NEW));
      FileHandle reader = test.await(Fs.open(log));
      Stats first = test.await(Fs.stat(log));
      Path rotated = Files.writeString(Files.move(log, dir.resolve("log.1")), "old lines");
      Files.writeString(log, "new");

      Stats renamed = test.await(reader.stat());
      assertThat(renamed.isSameFile(first)).isTrue();
      assertThat(renamed.size()).isEqualTo(9);
      assertThat(renamed.nlink()).hasValue(1);
      assertThat(renamed.path()).isEqualTo(log);

      Files.delete(rotated);
      assertThat(test.await(writer.stat()).nlink()).hasValue(0);
      test.await(writer.close());
      assertThat(test.await(reader.stat()).nlink()).hasValue(0);
      assertThat(test.await(writer.stat().then(Stats::toString).catchError(Fixtures::code)))
          .isEqualTo("EBADF");
    }
  }
}
