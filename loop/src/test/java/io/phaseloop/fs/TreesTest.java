package io.phaseloop.fs;

import static io.phaseloop.fs.Fixtures.await;
import static io.phaseloop.fs.Fixtures.failure;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.stream.ReadableStream;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class TreesTest {
  @TempDir Path directory;
  private Path tree;
  private Path outside;

  @BeforeEach
  void createTree() throws IOException {
    tree = directory.resolve("tree");
    await(() -> Fs.mkdirs(tree.resolve("b/deep")).thenCompose(done -> Fs.mkdirs(tree)));
    for (String name : List.of("c", "a", "b/e x", "b/deep/y")) {
      Files.writeString(tree.resolve(name), name);
    }
    outside = Files.createDirectory(directory.resolve("outside"));
    Files.writeString(outside.resolve("precious"), "kept");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aCopiedDirectoryStaysSticky() throws IOException {
    Files.setAttribute(tree.resolve("b"), "unix:mode", 01777);
    Path copy = directory.resolve("copy");

    await(() -> Fs.copyTree(tree, copy));

    assertThat((int) Files.getAttribute(copy.resolve("b"), "unix:mode") & 01777).isEqualTo(01777);
  }

  @Test
  void walkIsDepthFirstAndSorted() {
    assertThat(walk(tree)).containsExactly("a", "b", "b/deep", "b/deep/y", "b/e x", "c");
  }

  @Test
  void walkOfManyEntriesStopsWhileNobodyReads() throws IOException {
    for (int i = 1000; i < 2000; i++) {
      Files.createFile(outside.resolve("f" + i));
    }
    List<ReadableStream<Stats>> stream = new ArrayList<>();

    Loop.run(
        loop -> {
          stream.add(Fs.walk(outside));
          stream.get(0).onData(entry -> stream.get(0).pause());
        });

    assertThat(stream.get(0).readableLength()).isBetween(1L, 256L);
    assertThat(walk(outside)).hasSize(1001).isSorted().doesNotHaveDuplicates();
  }

  @Test
  void treeIsCopiedAndRemoved() {
    Path copy = directory.resolve("copy");

    await(() -> Fs.copyTree(tree, copy));
    assertThat(walk(copy)).isEqualTo(walk(tree));
    assertThat(copy.resolve("b/deep/y")).hasContent("b/deep/y");
    assertThat(failure(() -> Fs.copyTree(tree, copy)).code()).isEqualTo("EEXIST");
    assertThat(failure(() -> Fs.copyTree(tree, tree.resolve("b/in"))).code()).isEqualTo("EINVAL");

    await(() -> Fs.removeTree(copy).thenCompose(done -> Fs.removeTree(copy)));
    assertThat(await(() -> Fs.list(directory))).containsExactly(outside, tree);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void linksAreNeverFollowed() throws IOException {
    Path inner = Files.createSymbolicLink(tree.resolve("b/link"), outside);
    Path top = Files.createSymbolicLink(directory.resolve("link"), outside);
    Path copy = directory.resolve("copy");

    assertThat(walk(tree)).contains("b/link").doesNotContain("b/link/precious");
    await(() -> Fs.mkdirs(inner).thenCompose(done -> Fs.copyTree(tree, copy)));
    assertThat(copy.resolve("b/link")).isSymbolicLink();
    await(() -> Promise.all(List.of(Fs.removeTree(tree), Fs.removeTree(top), Fs.removeTree(copy))));

    assertThat(walk(directory)).containsExactly("outside", "outside/precious");
  }

  @Test
  void otherFileSystemsWorkAndTheirRootIsNotRemoved() throws IOException {
    try (FileSystem zip =
        FileSystems.newFileSystem(directory.resolve("a.zip"), Map.of("create", "true"))) {
      Path inZip = zip.getPath("/tree");
      await(() -> Fs.copyTree(tree, inZip));
      assertThat(await(() -> Fs.readText(inZip.resolve("b/deep/y")))).isEqualTo("b/deep/y");

      for (String slip : List.of("", "/", "tree/.", "tree/b/..")) {
        assertThatThrownBy(() -> await(() -> Fs.removeTree(zip.getPath(slip))))
            .isInstanceOf(IllegalArgumentException.class)
            .hasMessageContaining("must end in a name");
      }
      await(() -> Fs.removeTree(inZip));
      assertThat(await(() -> Fs.exists(inZip))).isFalse();
    }
  }

  private static List<String> walk(Path root) {
    return await(() -> Fs.walk(root).toList()).stream()
        .map(entry -> root.relativize(entry.path()).toString().replace('\\', '/'))
        .toList();
  }
}
