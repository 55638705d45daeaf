package io.phaseloop.fs;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.phaseloop.SystemException;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** Blocking calls on directory entries, where the JDK's nearest one means something else. */
final class Entries {
  private static final Instant YEAR_1981 = Instant.parse("1981-01-01T00:00:00Z");
  private static final Instant YEAR_2038 = Instant.parse("2038-01-01T00:00:00Z");

  private Entries() {}

  /** Unlike {@link Files#exists}, this throws if it cannot tell, as without permission. */
  static boolean exists(FileCall call) throws IOException {
    try {
      return Stats.find(call.path()).isPresent();
    } catch (IOException e) {
      SystemException error = call.failure(e);
      if (error.code().equals("ENOTDIR")) {
        return false;
      }
      throw error;
    }
  }

  /** Before JDK 19, {@link Files#createDirectories} refuses a link to a directory. */
  static void mkdirs(FileCall call) throws IOException {
    try {
      createWithParents(call.path());
    } catch (FileAlreadyExistsException e) {
      throw call.failure(Files.exists(call.path(), NOFOLLOW_LINKS) ? "EEXIST" : "ENOTDIR");
    }
  }

  private static void createWithParents(Path path) throws IOException {
    try {
      createUnlessThere(path);
    } catch (NoSuchFileException e) {
      Path parent = path.getParent();
      if (parent == null) {
        throw e;
      }
      createWithParents(parent);
      createUnlessThere(path);
    }
  }

  private static void createUnlessThere(Path path) throws IOException {
    try {
      Files.createDirectory(path);
    } catch (IOException e) {
      if (!Files.isDirectory(path)) {
        throw e;
      }
    }
  }

  /**
   * {@link Files#delete} removes both files and empty directories, so this and {@link #rmdir} check
   * the kind first.
   */
  static void unlink(FileCall call) throws IOException {
    if (Stats.isPlainDirectory(Stats.of(call.path(), NOFOLLOW_LINKS).attributes())) {
      throw call.failure("EISDIR");
    }
    Files.delete(call.path());
  }

  /** Refuses a pipe or a device: the JDK opens the file to set its times, which could block. */
  static void setTimes(FileCall call, Instant accessed, Instant modified) throws IOException {
    Stats stats = Stats.of(call.path());
    if (!stats.isFile() && !stats.isDirectory()) {
      throw call.failure("ENOTSUP");
    }
    for (Instant time : List.of(accessed, modified)) {
      if (time.getEpochSecond() < 0 && time.getNano() != 0) { // The JDK would store 1970.
        throw call.failure("EINVAL", "a time before 1970 must be whole seconds, unlike " + time);
      }
    }
    BasicFileAttributeView view =
        Files.getFileAttributeView(call.path(), BasicFileAttributeView.class);
    view.setTimes(FileTime.from(modified), FileTime.from(accessed), null);
    Stats stored = Stats.of(call.path());
    boolean modifiedFits = fits(modified, stored.modified(), Duration.ofSeconds(2));
    if (!modifiedFits || !fits(accessed, stored.accessed(), Duration.ofDays(1))) {
      view.setTimes(FileTime.from(stats.modified()), FileTime.from(stats.accessed()), null);
      throw call.failure(
          "EINVAL", "the time " + (modifiedFits ? accessed : modified) + " is out of range here");
    }
  }

  /**
   * Whether a time was stored as asked. Given one out of range, the JDK and file systems silently
   * store the nearest that they can. All can store the years from 1981 to 2037, so a difference
   * there only means that the file has been used since.
   *
   * @param precision how far the times may differ: the step of FAT, whose times are the coarsest
   */
  private static boolean fits(Instant asked, Instant stored, Duration precision) {
    return (asked.isAfter(YEAR_1981) && asked.isBefore(YEAR_2038))
        || Math.abs(asked.getEpochSecond() - stored.getEpochSecond()) < precision.toSeconds();
  }

  static void rmdir(FileCall call) throws IOException {
    if (!Stats.of(call.path(), NOFOLLOW_LINKS).isDirectory()) {
      throw call.failure("ENOTDIR");
    }
    Files.delete(call.path());
  }
}
