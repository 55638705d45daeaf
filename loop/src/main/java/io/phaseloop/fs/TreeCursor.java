package io.phaseloop.fs;

import io.phaseloop.SystemException;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Goes through everything below a directory: depth first, by name, and into no link. It keeps no
 * directory open between calls, so it needs no closing. It blocks; one thread uses it at a time.
 */
final class TreeCursor {
  private final ArrayDeque<Path> ahead = new ArrayDeque<>();
  private final Path root;
  private @Nullable Path toEnter;

  TreeCursor(Path root) {
    this.root = root;
    this.toEnter = root;
  }

  static List<Path> list(Path directory) throws IOException {
    if (!Stats.of(directory).isDirectory()) {
      throw new NotDirectoryException(directory.toString()); // Listing a pipe would block.
    }
    List<Path> entries = new ArrayList<>();
    try (DirectoryStream<Path> stream = Files.newDirectoryStream(directory)) {
      stream.forEach(entries::add);
    }
    entries.sort(null);
    return entries;
  }

  /**
   * The next entry, or null after the last. One that was deleted meanwhile is left out. After a
   * failure, it goes on with the following entry.
   */
  @Nullable Stats next() throws Exception {
    if (toEnter != null) {
      Path directory = toEnter;
      toEnter = null;
      enter(directory);
    }
    while (!ahead.isEmpty()) {
      Path path = ahead.pop();
      Stats stats = new FileCall("lstat", path).get(() -> Stats.findEntry(path)).orElse(null);
      if (stats != null) {
        toEnter = Stats.isPlainDirectory(stats.attributes()) ? path : null;
        return stats;
      }
    }
    return null;
  }

  private void enter(Path directory) throws Exception {
    try {
      List<Path> entries = new FileCall("scandir", directory).get(() -> list(directory));
      for (int i = entries.size() - 1; i >= 0; i--) {
        ahead.push(entries.get(i));
      }
    } catch (SystemException e) {
      if (directory.equals(root) || !e.code().equals("ENOENT")) {
        throw e;
      }
    }
  }
}
