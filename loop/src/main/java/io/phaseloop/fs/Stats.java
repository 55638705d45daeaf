package io.phaseloop.fs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;

/** What was known of a file when it was looked at. Immutable; no method touches the disk. */
public final class Stats {
  private final Path path;
  private final BasicFileAttributes attributes;

  private Stats(Path path, BasicFileAttributes attributes) {
    this.path = path;
    this.attributes = attributes;
  }

  static Stats of(Path path, LinkOption... options) throws IOException {
    Class<? extends BasicFileAttributes> kind =
        hasPermissions(path) ? PosixFileAttributes.class : BasicFileAttributes.class;
    return new Stats(path, Files.readAttributes(path, kind, options));
  }

  static Optional<Stats> find(Path path, LinkOption... options) throws IOException {
    try {
      return Optional.of(of(path, options));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  static boolean hasPermissions(Path path) {
    return path.getFileSystem().supportedFileAttributeViews().contains("posix");
  }

  /** Whether it is a directory in its own right. A Windows junction claims to be one too. */
  static boolean isPlainDirectory(BasicFileAttributes attributes) {
    return attributes.isDirectory() && !attributes.isOther();
  }

  BasicFileAttributes attributes() {
    return attributes;
  }

  /** The file, by the path that was asked about. */
  public Path path() {
    return path;
  }

  /** The size in bytes. */
  public long size() {
    return attributes.size();
  }

  /** Whether it is a regular file. */
  public boolean isFile() {
    return attributes.isRegularFile();
  }

  public boolean isDirectory() {
    return attributes.isDirectory();
  }

  /** Never true after {@link Fs#stat}, which follows links. */
  public boolean isSymbolicLink() {
    return attributes.isSymbolicLink();
  }

  /** Whether it is a device, a pipe or a socket. */
  public boolean isOther() {
    return attributes.isOther();
  }

  public Instant modified() {
    return attributes.lastModifiedTime().toInstant();
  }

  public Instant accessed() {
    return attributes.lastAccessTime().toInstant();
  }

  /** Where the system or the JDK does not keep this, it is the time of the last change. */
  public Instant created() {
    return attributes.creationTime().toInstant();
  }

  /** Empty on a file system with no POSIX permissions, such as Windows's. */
  public Optional<Set<PosixFilePermission>> permissions() {
    return attributes instanceof PosixFileAttributes posix
        ? Optional.of(posix.permissions())
        : Optional.empty();
  }

  @Override
  public String toString() {
    String kind =
        isFile() ? "file" : isDirectory() ? "directory" : isSymbolicLink() ? "link" : "other";
    return "Stats[%s: %s, %d bytes, modified %s]".formatted(path, kind, size(), modified());
  }
}
