package io.phaseloop.fs;

import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;

/** What was known of a file when it was looked at. Immutable; no method touches the disk. */
public final class Stats {
  private final BasicFileAttributes attributes;

  Stats(BasicFileAttributes attributes) {
    this.attributes = attributes;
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
    return "Stats[%s, %d bytes, modified %s]".formatted(kind, size(), modified());
  }
}
