package io.phaseloop.fs;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.internal.support.Ranges;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How a file is written, whole or as a stream. Immutable: each method returns a changed copy. */
public final class WriteOptions {
  private static final WriteOptions DEFAULTS =
      new WriteOptions(Set.of(WRITE, CREATE, TRUNCATE_EXISTING), 0, null, false, 64 * 1024, null);

  static final WriteOptions APPENDING = DEFAULTS.flags(CREATE, APPEND);

  private final Set<OpenOption> flags;
  private final long start;
  private final @Nullable Set<PosixFilePermission> permissions;
  final boolean sync;
  final int highWaterMark;
  final @Nullable AbortSignal signal;

  private WriteOptions(
      Set<OpenOption> flags,
      long start,
      @Nullable Set<PosixFilePermission> permissions,
      boolean sync,
      int highWaterMark,
      @Nullable AbortSignal signal) {
    this.flags = flags;
    this.start = start;
    this.permissions = permissions;
    this.sync = sync;
    this.highWaterMark = highWaterMark;
    this.signal = signal;
  }

  /** Creates the file or empties it, and writes from its beginning: Node's {@code w}. */
  public static WriteOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Opens the file with these flags and {@code WRITE}. Node's {@code wx} is {@code CREATE_NEW},
   * {@code a} is {@code CREATE, APPEND}, and {@code r+} is {@code WRITE} alone.
   */
  public WriteOptions flags(OpenOption... flags) {
    requireNonNull(flags, "flags must not be null");
    Set<OpenOption> all = new HashSet<>(List.of(flags));
    all.add(WRITE);
    if (all.contains(APPEND) && all.contains(TRUNCATE_EXISTING)) {
      throw new IllegalArgumentException("APPEND cannot be combined with TRUNCATE_EXISTING");
    }
    return checked(
        new WriteOptions(Set.copyOf(all), start, permissions, sync, highWaterMark, signal));
  }

  /** Writes from this position. To keep the rest of the file, also set {@code flags(WRITE)}. */
  public WriteOptions start(long position) {
    Ranges.checkAtLeast(0, "start", position);
    return checked(new WriteOptions(flags, position, permissions, sync, highWaterMark, signal));
  }

  /** Gives a new file these permissions, less the umask. Windows has none, and ignores them. */
  public WriteOptions permissions(Set<PosixFilePermission> permissions) {
    requireNonNull(permissions, "permissions must not be null");
    return new WriteOptions(flags, start, Set.copyOf(permissions), sync, highWaterMark, signal);
  }

  /** Sets whether the bytes must reach the disk before the write counts as finished. */
  public WriteOptions sync(boolean sync) {
    return new WriteOptions(flags, start, permissions, sync, highWaterMark, signal);
  }

  /** Sets how many bytes a stream holds before it asks its writer to wait: 64 KiB by default. */
  public WriteOptions highWaterMark(int bytes) {
    Ranges.checkAtLeast(0, "highWaterMark", bytes);
    return new WriteOptions(flags, start, permissions, sync, bytes, signal);
  }

  /** Stops writing when the signal aborts. What has been written stays. */
  public WriteOptions signal(AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    return new WriteOptions(flags, start, permissions, sync, highWaterMark, signal);
  }

  private static WriteOptions checked(WriteOptions options) {
    if (options.start > 0 && options.flags.contains(APPEND)) {
      throw new IllegalArgumentException("APPEND writes at the end, so it cannot have a start");
    }
    return options;
  }

  WriteOptions likeFile(@Nullable Stats other) {
    return other == null ? this : other.permissions().map(this::permissions).orElse(this);
  }

  boolean deletesOnClose() {
    return flags.contains(StandardOpenOption.DELETE_ON_CLOSE);
  }

  boolean isExclusive() {
    return flags.contains(CREATE_NEW);
  }

  void throwIfAborted() {
    if (signal != null) {
      signal.throwIfAborted();
    }
  }

  FileChannel open(Path path) throws Exception {
    return new FileCall("open", path).get(() -> openUnnamed(path));
  }

  /** Like {@link #open}, for a caller that has a better name for the failure. */
  FileChannel openUnnamed(Path path) throws IOException {
    FileChannel channel =
        permissions == null || !Stats.hasPermissions(path)
            ? FileChannel.open(path, flags)
            : FileChannel.open(path, flags, PosixFilePermissions.asFileAttribute(permissions));
    try {
      return start == 0 ? channel : channel.position(start);
    } catch (IOException e) {
      try (channel) {
        throw e;
      }
    }
  }

  void syncIfAsked(FileChannel channel, Path path) throws Exception {
    if (sync) {
      new FileCall("fsync", path).run(() -> channel.force(true));
    }
  }
}
