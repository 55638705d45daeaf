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

/** Blocking calls on directory entries, where the JDK's nearest one means something else. */
final class Entries {
  private Entries() {}

  /** {@link Files#exists} says no when it means "cannot tell". */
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

  /** {@link Files#delete} takes files and empty directories alike, here and in {@link #rmdir}. */
  static void unlink(FileCall call) throws IOException {
    if (Stats.isPlainDirectory(Stats.of(call.path(), NOFOLLOW_LINKS).attributes())) {
      throw call.failure("EISDIR");
    }
    Files.delete(call.path());
  }

  /** The JDK opens the file for this, and would wait on a pipe. */
  static void setTimes(FileCall call, FileTime accessed, FileTime modified) throws IOException {
    Stats stats = Stats.of(call.path());
    if (!stats.isFile() && !stats.isDirectory()) {
      throw call.failure("ENOTSUP");
    }
    Files.getFileAttributeView(call.path(), BasicFileAttributeView.class)
        .setTimes(modified, accessed, null);
  }

  static void rmdir(FileCall call) throws IOException {
    if (!Stats.of(call.path(), NOFOLLOW_LINKS).isDirectory()) {
      throw call.failure("ENOTDIR");
    }
    Files.delete(call.path());
  }
}
