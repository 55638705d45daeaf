package io.phaseloop.fs;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;

import io.phaseloop.SystemException;
import io.phaseloop.ThrowingRunnable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Writes and replaces whole files. Each call blocks from open to close, so it takes one trip to the
 * pool.
 */
final class FileWrites {
  private static final int BYTES_BETWEEN_ABORT_CHECKS = 4 * 1024 * 1024;

  private FileWrites() {}

  static void write(Path path, ByteBuffer data, WriteOptions options) throws Exception {
    FileChannel channel = options.open(path);
    closeAfter(channel, path, () -> fill(channel, path, data, options));
  }

  private static void fill(FileChannel channel, Path path, ByteBuffer data, WriteOptions options)
      throws Exception {
    FileCall writing = new FileCall("write", path);
    for (int end = data.limit(); data.position() < end; ) {
      options.throwIfAborted();
      data.limit(data.position() + Math.min(end - data.position(), BYTES_BETWEEN_ABORT_CHECKS));
      writing.run(() -> Transfers.writeAll(channel, data, Transfers.CURRENT));
    }
    options.syncIfAsked(channel, path);
  }

  /**
   * Some file systems, such as NFS, report a failed write only at the close, so that must not be
   * ignored.
   */
  private static void closeAfter(FileChannel channel, Path path, ThrowingRunnable work)
      throws Exception {
    new FileCall("close", path)
        .run(
            () -> {
              try (channel) {
                work.run();
              }
            });
  }

  static void replace(Path path, ByteBuffer data) throws Exception {
    FileCall call = new FileCall("replace", path);
    Path target = call.get(() -> behindLinks(path, call));
    Stats old = call.get(() -> Stats.find(target)).orElse(null);
    if (old != null && !old.isFile()) {
      throw call.failure(old.isDirectory() ? "EISDIR" : "EINVAL");
    }
    String name = ".replace-" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    Path draft = target.resolveSibling(name);
    WriteOptions fresh = WriteOptions.defaults().flags(CREATE_NEW).sync(true);
    // Until it has the file's group, nobody else may open the draft.
    WriteOptions options =
        old == null ? fresh : fresh.permissions(PosixFilePermissions.fromString("rw-------"));
    FileChannel channel = call.get(() -> options.openUnnamed(draft));
    try {
      closeAfter(
          channel,
          path,
          () -> {
            if (old != null && old.attributes() instanceof PosixFileAttributes posix) {
              call.run(() -> inherit(posix, draft));
            }
            fill(channel, path, data, options);
          });
      call.run(() -> Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE));
    } catch (Exception failure) {
      try {
        Files.deleteIfExists(draft);
      } catch (IOException leftBehind) {
        failure.addSuppressed(leftBehind);
      }
      throw failure;
    }
    syncDirectory(draft.toAbsolutePath().getParent(), path);
  }

  /** Unlike {@link Path#toRealPath}, this follows a link to a file that does not exist yet. */
  private static Path behindLinks(Path path, FileCall call) throws IOException {
    Path target = path;
    for (int hops = 0; Files.isSymbolicLink(target); hops++) {
      if (hops == 40) {
        throw call.failure("ELOOP");
      }
      target = target.resolveSibling(Files.readSymbolicLink(target));
    }
    return target;
  }

  private static void inherit(PosixFileAttributes old, Path draft) throws IOException {
    PosixFileAttributeView view = Files.getFileAttributeView(draft, PosixFileAttributeView.class);
    try {
      view.setGroup(old.group());
      view.setOwner(old.owner());
    } catch (IOException notAllowed) {
      // Only root may give a file away. For others, as with any editor, it becomes their own.
    }
    boolean keptGroup = view.readAttributes().group().equals(old.group());
    view.setPermissions(keptGroup ? old.permissions() : forAnotherGroup(old.permissions()));
  }

  /**
   * A change of group moves users between "group" and "others". So that nobody gains access, both
   * get only the permissions that both had.
   */
  private static Set<PosixFilePermission> forAnotherGroup(Set<PosixFilePermission> permissions) {
    char[] bits = PosixFilePermissions.toString(permissions).toCharArray();
    for (int group = 3, others = 6; others < bits.length; group++, others++) {
      if (bits[group] != bits[others]) {
        bits[group] = '-';
        bits[others] = '-';
      }
    }
    return PosixFilePermissions.fromString(new String(bits));
  }

  /** Makes a rename outlast a power cut, where a directory can be opened: not on Windows. */
  private static void syncDirectory(@Nullable Path directory, Path path) throws Exception {
    FileChannel channel;
    try {
      channel = FileChannel.open(directory, READ);
    } catch (IOException cannotBeOpened) {
      return;
    }
    try (channel) {
      channel.force(true);
    } catch (IOException e) {
      SystemException error = new FileCall("fsync", path).failure(e);
      if (!Set.of("EINVAL", "ENOTSUP").contains(error.code())) {
        throw error;
      }
    }
  }
}
