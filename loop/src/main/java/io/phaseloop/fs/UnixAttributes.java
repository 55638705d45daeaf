package io.phaseloop.fs;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;

/** What one {@code stat} call found, with the numbers that the JDK gives only by name. */
record UnixAttributes(Map<String, Object> values) implements BasicFileAttributes {
  /** Each name costs time, and a star would also look up the names of the owner and the group. */
  private static final String NAMES =
      "unix:mode,dev,ino,nlink,size,lastModifiedTime,lastAccessTime,creationTime";

  /** Other file systems, such as those in memory, may leave the kind of file out of the mode. */
  private static final String NAMES_WITH_KIND = NAMES + ",isRegularFile,isDirectory,isSymbolicLink";

  // The mode's bits for the kind of file: S_IFMT, S_IFREG, S_IFDIR and S_IFLNK.
  private static final int KIND = 0xF000;
  private static final int REGULAR_FILE = 0x8000;
  private static final int DIRECTORY = 0x4000;
  private static final int SYMBOLIC_LINK = 0xA000;

  private static final int OWNER_READ = 0x100;

  private record Key(long dev, long ino) {}

  static UnixAttributes read(Path path, LinkOption... options) throws IOException {
    String names = path.getFileSystem().equals(FileSystems.getDefault()) ? NAMES : NAMES_WITH_KIND;
    return new UnixAttributes(Files.readAttributes(path, names, options));
  }

  long number(String name) {
    return ((Number) get(name)).longValue();
  }

  Set<PosixFilePermission> permissions() {
    Set<PosixFilePermission> granted = EnumSet.noneOf(PosixFilePermission.class);
    int bit = OWNER_READ;
    for (PosixFilePermission permission : PosixFilePermission.values()) { // In the bits' order.
      if ((number("mode") & bit) != 0) {
        granted.add(permission);
      }
      bit >>= 1;
    }
    return granted;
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
    return is("isRegularFile", REGULAR_FILE);
  }

  @Override
  public boolean isDirectory() {
    return is("isDirectory", DIRECTORY);
  }

  @Override
  public boolean isSymbolicLink() {
    return is("isSymbolicLink", SYMBOLIC_LINK);
  }

  @Override
  public boolean isOther() {
    return !isRegularFile() && !isDirectory() && !isSymbolicLink();
  }

  @Override
  public long size() {
    return number("size");
  }

  @Override
  public Object fileKey() {
    return new Key(number("dev"), number("ino"));
  }

  private boolean is(String name, int kind) {
    return values.get(name) instanceof Boolean stated ? stated : (number("mode") & KIND) == kind;
  }

  private Object get(String name) {
    return requireNonNull(values.get(name));
  }
}
