package io.phaseloop.fs;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds an open file again, whatever has become of its name. The JDK has no {@code fstat}, so this
 * notes the file's key as it is opened, and later looks for that key: at the path, and then among
 * the descriptors of this process. No other file can get the key while this one is open. Pool
 * threads share it.
 */
final class FileIdentity {
  private static final int MOST_OPENINGS = 10;

  private final Path path;
  private volatile @Nullable Object key;

  /** Where the file was last found. */
  private volatile Path seenAt;

  FileIdentity(Path path) {
    this.path = path;
    this.seenAt = path;
  }

  /** If the path comes to name another file during the call, it opens it again where it can. */
  FileChannel open(Set<OpenOption> flags) throws IOException {
    boolean repeatable = !flags.contains(CREATE_NEW) && !flags.contains(TRUNCATE_EXISTING);
    boolean creates = flags.contains(CREATE) || flags.contains(CREATE_NEW);
    for (int openings = 1; ; openings++) {
      Object before = keyAt(path);
      FileChannel channel = FileChannel.open(path, flags);
      Object after = keyAt(path);
      if (flags.contains(DELETE_ON_CLOSE) || (before != null && before.equals(after))) {
        key = before;
      } else if (before == null && (after == null || creates)) {
        key = after;
      } else if (repeatable && openings < MOST_OPENINGS) {
        channel.close();
        continue;
      }
      return channel;
    }
  }

  Stats stat() throws IOException {
    Object wanted = key;
    if (wanted != null) {
      Stats stats = match(seenAt, wanted);
      if (stats == null) {
        stats = search(wanted);
      }
      if (stats != null) {
        return stats;
      }
    }
    throw new FileCall("fstat", path)
        .failure("ENOTSUP", "the open file cannot be told from others");
  }

  private @Nullable Stats search(Object wanted) throws IOException {
    try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(Path.of("/dev/fd"))) {
      for (Path descriptor : descriptors) {
        Stats stats = match(descriptor, wanted);
        if (stats != null) {
          seenAt = descriptor;
          return stats;
        }
      }
    }
    return null;
  }

  private @Nullable Stats match(Path candidate, Object wanted) {
    try {
      Stats stats = Stats.withNumbers(candidate);
      return wanted.equals(stats.attributes().fileKey()) ? stats.named(path) : null;
    } catch (IOException notThere) {
      return null;
    }
  }

  private static @Nullable Object keyAt(Path path) {
    try {
      return Stats.withNumbers(path).attributes().fileKey();
    } catch (IOException notThere) {
      return null; // Opening it will create it, or say what is wrong.
    }
  }
}
