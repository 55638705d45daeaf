package io.phaseloop.fs;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;

/** Copies a directory and all below it to a new place. It blocks. */
final class TreeCopy {
  private final Path source;
  private final Path destination;
  private final WriteOptions newFile;

  /** A directory gets its permissions last, since they may forbid filling it. Deepest first. */
  private final ArrayDeque<Stats> directories = new ArrayDeque<>();

  TreeCopy(Path source, Path destination, WriteOptions options) {
    this.newFile = options.flags(CREATE_NEW);
    this.source = source;
    this.destination = destination;
  }

  void run() throws Exception {
    FileCall call = FileCall.between("cp", source, destination);
    Stats top = call.get(() -> Stats.of(source));
    if (!top.isDirectory()) {
      throw call.failure("ENOTDIR");
    }
    if (call.get(this::leadsIntoItself)) {
      throw call.failure("EINVAL", "a directory cannot be copied into itself");
    }
    TreeCursor cursor = new TreeCursor(source);
    for (Stats entry = top; entry != null; entry = cursor.next()) {
      newFile.throwIfAborted();
      Stats copied = entry;
      FileCall each = FileCall.between("cp", entry.path(), placeOf(entry));
      each.run(() -> copy(copied, each));
    }
    for (Stats directory : directories) {
      Path copy = placeOf(directory);
      new FileCall("chmod", copy).run(() -> FileCopy.copyPermissions(directory, copy));
    }
  }

  private boolean leadsIntoItself() throws IOException {
    Path parent = destination.toAbsolutePath().getParent();
    return parent != null && parent.toRealPath().startsWith(source.toRealPath());
  }

  private void copy(Stats entry, FileCall call) throws IOException {
    Path copy = placeOf(entry);
    if (entry.isFile()) {
      FileCopy.copy(entry.path(), copy, newFile);
    } else if (entry.isSymbolicLink()) {
      Files.copy(entry.path(), copy, NOFOLLOW_LINKS);
    } else if (!Stats.isPlainDirectory(entry.attributes())) {
      throw call.failure("EINVAL", "a device, pipe, socket or junction cannot be copied");
    } else if (entry.permissions().isPresent() && Stats.hasPermissions(copy)) {
      Files.createDirectory(
          copy, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      directories.push(entry);
    } else {
      Files.createDirectory(copy);
    }
  }

  private Path placeOf(Stats entry) {
    Path below = source.relativize(entry.path());
    if (source.getFileSystem().equals(destination.getFileSystem())) {
      return destination.resolve(below);
    }
    Path place = destination;
    for (Path name : below) {
      place = place.resolve(name.toString());
    }
    return place;
  }
}
