package io.phaseloop.fs;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.phaseloop.ThrowingRunnable;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Set;

/**
 * Removes a directory and all below it, and follows no link. Where the JDK can, it works relative
 * to open directories, so that even a directory swapped for a link meanwhile leads nowhere else. It
 * blocks.
 */
@SuppressWarnings("StreamResourceLeak") // Each stream is kept in a Level, which closes it.
final class TreeRemoval implements AutoCloseable {
  /** The open directories, innermost first. */
  private final ArrayDeque<Level> levels = new ArrayDeque<>();

  private TreeRemoval() {}

  /** Refuses paths such as "" and "/", which usually come from an unset variable or a typo. */
  static void checkNamesAnEntry(Path path) {
    Path name = path.getFileName();
    if (name == null || Set.of("", ".", "..").contains(name.toString())) {
      throw new IllegalArgumentException(
          "Fs.removeTree refuses \"%s\": the path must end in a name, not be empty, a root, . or .."
              .formatted(path));
    }
  }

  static void remove(Path root, Runnable throwIfAborted) throws Exception {
    try (TreeRemoval removal = new TreeRemoval()) {
      throwIfAborted.run();
      unlessGone(root, () -> removal.begin(root));
      for (Level level; (level = removal.levels.peek()) != null; ) {
        throwIfAborted.run();
        Level current = level;
        Path entry = level.entries.poll();
        if (entry == null) {
          unlessGone(level.path, removal::leave);
        } else {
          unlessGone(entry, () -> removal.visit(current, entry));
        }
      }
    }
  }

  private static void unlessGone(Path path, ThrowingRunnable step) throws Exception {
    new FileCall("rm", path)
        .run(
            () -> {
              try {
                step.run();
              } catch (NoSuchFileException gone) {
                // Somebody else has removed it.
              }
            });
  }

  private void begin(Path root) throws IOException {
    BasicFileAttributes seen = Stats.of(root, NOFOLLOW_LINKS).attributes();
    if (!Stats.isPlainDirectory(seen)) {
      Files.delete(root);
      return;
    }
    DirectoryStream<Path> stream = Files.newDirectoryStream(root);
    enter(root, stream);
    if (stream instanceof SecureDirectoryStream<Path> secure) {
      Object opened =
          secure.getFileAttributeView(BasicFileAttributeView.class).readAttributes().fileKey();
      if (!Objects.equals(opened, seen.fileKey())) {
        throw new FileCall("rm", root).failure("EBUSY", "the directory was replaced meanwhile");
      }
    }
  }

  private void visit(Level parent, Path entry) throws IOException {
    if (parent.stream instanceof SecureDirectoryStream<Path> secure) {
      Path name = entry.getFileName();
      BasicFileAttributeView view =
          secure.getFileAttributeView(name, BasicFileAttributeView.class, NOFOLLOW_LINKS);
      if (view.readAttributes().isDirectory()) {
        enter(entry, secure.newDirectoryStream(name, NOFOLLOW_LINKS));
      } else {
        secure.deleteFile(name);
      }
    } else if (Stats.isPlainDirectory(Stats.of(entry, NOFOLLOW_LINKS).attributes())) {
      enter(entry, Files.newDirectoryStream(entry));
    } else {
      Files.delete(entry);
    }
  }

  /** The entries are listed first, since some systems skip a few if others go during a listing. */
  private void enter(Path directory, DirectoryStream<Path> stream) {
    Level level = new Level(directory, stream, new ArrayDeque<>());
    levels.push(level);
    stream.forEach(level.entries::add);
  }

  private void leave() throws IOException {
    Level emptied = levels.pop();
    emptied.stream.close();
    Level parent = levels.peek();
    if (parent != null && parent.stream instanceof SecureDirectoryStream<Path> secure) {
      secure.deleteDirectory(emptied.path.getFileName());
    } else {
      Files.delete(emptied.path);
    }
  }

  @Override
  public void close() throws IOException {
    for (Level level : levels) {
      level.stream.close();
    }
  }

  private record Level(Path path, DirectoryStream<Path> stream, ArrayDeque<Path> entries) {}
}
