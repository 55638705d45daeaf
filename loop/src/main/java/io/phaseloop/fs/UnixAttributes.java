package io.phaseloop.fs;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** What one {@code stat} call found, with the numbers that the JDK gives only by name. */
record UnixAttributes(Map<String, Object> values) implements BasicFileAttributes {
  /** A star would also look up the names of the owner and the group. */
  private static final String NAMES =
      "unix:dev,ino,nlink,size,fileKey,permissions,lastModifiedTime,lastAccessTime,creationTime,"
          + "isRegularFile,isDirectory,isSymbolicLink,isOther";

  static UnixAttributes read(Path path, LinkOption... options) throws IOException {
    return new UnixAttributes(Files.readAttributes(path, NAMES, options));
  }

  long number(String name) {
    return ((Number) get(name)).longValue();
  }

  @SuppressWarnings("unchecked") // PosixFileAttributeView documents the type.
  Set<PosixFilePermission> permissions() {
    return new HashSet<>((Set<PosixFilePermission>) get("permissions"));
  }

  @Override
  public FileTime lastModifiedTime() {
    return (FileTime) get("lastModifiedTime");
  }

  @Override
  public FileTime lastAccessTime() {
    return (FileTime) get("lastAccessTime");
  }

  @Override
  public FileTime creationTime() {
    return (FileTime) get("creationTime");
  }

  @Override
  public boolean isRegularFile() {
    return (Boolean) get("isRegularFile");
  }

  @Override
  public boolean isDirectory() {
    return (Boolean) get("isDirectory");
  }

  @Override
  public boolean isSymbolicLink() {
    return (Boolean) get("isSymbolicLink");
  }

  @Override
  public boolean isOther() {
    return (Boolean) get("isOther");
  }

  @Override
  public long size() {
    return number("size");
  }

  @Override
  public Object fileKey() {
    return get("fileKey");
  }

  private Object get(String name) {
    return requireNonNull(values.get(name));
  }
}
