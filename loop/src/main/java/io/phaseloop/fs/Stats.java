package io.phaseloop.fs;

import static java.util.Objects.requireNonNull;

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
import java.util.OptionalLong;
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

  /** Like {@link #of}, and also reads dev, ino and nlink, which is slower. */
  static Stats withNumbers(Path path, LinkOption... options) throws IOException {
    return path.getFileSystem().supportedFileAttributeViews().contains("unix")
        ? new Stats(path, UnixAttributes.read(path, options))
        : of(path, options);
  }

  static Optional<Stats> find(Path path) throws IOException {
    try {
      return Optional.of(of(path));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  /** Describes an entry of a listing without following links. Empty if it has been deleted. */
  static Optional<Stats> findEntry(Path path) throws IOException {
    try {
      return Optional.of(withNumbers(path, LinkOption.NOFOLLOW_LINKS));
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

  Stats named(Path other) {
    return new Stats(other, attributes);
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
    if (attributes instanceof UnixAttributes unix) {
      return Optional.of(unix.permissions());
    }
    return attributes instanceof PosixFileAttributes posix
        ? Optional.of(posix.permissions())
        : Optional.empty();
  }

  /** The number of the file's device. Empty on Windows, as are the next two. */
  public OptionalLong dev() {
    return number("dev");
  }

  /**
   * The file's number on its device, which a rename keeps. Once the file is deleted and closed, a
   * new one may get it.
   */
  public OptionalLong ino() {
    return number("ino");
  }

  /** How many names the file has: 0 for one that is deleted and still open. */
  public OptionalLong nlink() {
    return number("nlink");
  }

  /**
   * Whether both describe one file, by whichever names.
   *
   * @throws UnsupportedOperationException on Windows, where the JDK gives files no identity
   */
  public boolean isSameFile(Stats other) {
    requireNonNull(other, "other must not be null");
    Object key = attributes.fileKey();
    if (key == null) {
      throw new UnsupportedOperationException("The file system of " + path + " has no file keys");
    }
    return key.equals(other.attributes.fileKey());
  }

  private OptionalLong number(String name) {
    return attributes instanceof UnixAttributes unix
        ? OptionalLong.of(unix.number(name))
        : OptionalLong.empty();
  }

  @Override
  public String toString() {
    String kind =
        isFile() ? "file" : isDirectory() ? "directory" : isSymbolicLink() ? "link" : "other";
    return "Stats[%s: %s, %d bytes, modified %s]".formatted(path, kind, size(), modified());
  }
}
