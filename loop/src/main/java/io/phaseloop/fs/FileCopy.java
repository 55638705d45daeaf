package io.phaseloop.fs;

import static java.nio.file.StandardOpenOption.READ;

import io.phaseloop.SystemException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Set;

/** Copies the content and the permissions of one file. It blocks, and so runs in the pool. */
final class FileCopy {
  private static final String MODE = "unix:mode";
  private static final int REST_BYTES = 8 * 1024;

  /** A copy looks at its signal after this much. */
  private static final long COPY_STEP_BYTES = 64 << 20;

  private FileCopy() {}

  /** Writes into the destination, as Node does; {@link Files#copy} would delete it first. */
  static void copy(Path source, Path destination, WriteOptions options) throws IOException {
    options.throwIfAborted();
    Stats stats = Stats.of(source);
    if (stats.isDirectory()) {
      throw FileCall.between("copyfile", source, destination).failure("EISDIR");
    }
    if (!options.isExclusive() && isSameFile(source, destination)) {
      return;
    }
    try (FileChannel from = FileChannel.open(source, READ);
        FileChannel to = options.likeFile(stats).openUnnamed(destination)) {
      if (Stats.hasPermissions(source)
          && Stats.hasPermissions(destination)
          && Files.isRegularFile(destination)) {
        copyPermissions(stats, destination);
      }
      long copied = 0;
      while (copied < stats.size()) {
        options.throwIfAborted();
        long count = from.transferTo(copied, Math.min(stats.size() - copied, COPY_STEP_BYTES), to);
        if (count <= 0) {
          break;
        }
        copied += count;
      }
      // Copy what lies beyond the stated size: pipes and files under /proc claim to be empty.
      ByteBuffer rest = ByteBuffer.allocate(REST_BYTES);
      for (long at = copied == 0 ? Transfers.CURRENT : copied;
          Transfers.readOnce(from, rest.clear(), at) >= 0; ) {
        options.throwIfAborted();
        at = Transfers.advance(at, rest.position());
        Transfers.writeAll(to, rest.flip(), Transfers.CURRENT);
      }
    }
  }

  static void copyPermissions(Stats source, Path destination) throws IOException {
    try {
      if (source.isDirectory() && hasMode(source.path()) && hasMode(destination)) {
        // Without its sticky bit, a shared directory lets anyone delete others' files.
        Files.setAttribute(destination, MODE, Files.getAttribute(source.path(), MODE));
      } else {
        Files.setPosixFilePermissions(destination, source.permissions().orElseThrow());
      }
    } catch (IOException e) {
      // We may not change the permissions of another user's file, and FAT or SMB may have none.
      if (!Set.of("EPERM", "ENOTSUP").contains(SystemException.from(e, "chmod").code())) {
        throw e;
      }
    }
  }

  private static boolean hasMode(Path path) {
    return path.getFileSystem().supportedFileAttributeViews().contains("unix");
  }

  private static boolean isSameFile(Path source, Path destination) throws IOException {
    try {
      return Files.isSameFile(source, destination);
    } catch (NoSuchFileException e) {
      return false;
    }
  }
}
