package io.phaseloop.fs;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.phaseloop.AbortSignal;
import io.phaseloop.internal.support.OptionValues;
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
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How a file is written, whole or as a stream. Immutable: each method returns a changed copy. */
public final class WriteOptions {
  private static final WriteOptions DEFAULTS = new WriteOptions(new Values());

  static final WriteOptions APPENDING = DEFAULTS.flags(CREATE, APPEND);

  final Values values;

  private WriteOptions(Values values) {
    if (values.start > 0 && values.flags.contains(APPEND)) {
      throw new IllegalArgumentException("APPEND writes at the end, so it cannot have a start");
    }
    this.values = values;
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
    return with(copy -> copy.flags = Set.copyOf(all));
  }

  /** Writes from this position. To keep the rest of the file, also set {@code flags(WRITE)}. */
  public WriteOptions start(long position) {
    Ranges.checkAtLeast(0, "start", position);
    return with(copy -> copy.start = position);
  }

  /** Gives a new file these permissions, less the umask. Windows has none, and ignores them. */
  public WriteOptions permissions(Set<PosixFilePermission> permissions) {
    requireNonNull(permissions, "permissions must not be null");
    return with(copy -> copy.permissions = Set.copyOf(permissions));
  }

  /** Sets whether the bytes must reach the disk before the write counts as finished. */
  public WriteOptions sync(boolean sync) {
    return with(copy -> copy.sync = sync);
  }

  /** Sets how many bytes a stream holds before it asks its writer to wait: 64 KiB by default. */
  public WriteOptions highWaterMark(int bytes) {
    Ranges.checkAtLeast(0, "highWaterMark", bytes);
    return with(copy -> copy.highWaterMark = bytes);
  }

  /** Stops writing when the signal aborts. What has been written stays. */
  public WriteOptions signal(AbortSignal signal) {
    requireNonNull(signal, "signal must not be null");
    return with(copy -> copy.signal = signal);
  }

  WriteOptions likeFile(@Nullable Stats other) {
    return other == null ? this : other.permissions().map(this::permissions).orElse(this);
  }

  boolean deletesOnClose() {
    return values.flags.contains(StandardOpenOption.DELETE_ON_CLOSE);
  }

  boolean isExclusive() {
    return values.flags.contains(CREATE_NEW);
  }

  void throwIfAborted() {
    if (values.signal != null) {
      values.signal.throwIfAborted();
    }
  }

  FileChannel open(Path path) throws Exception {
    return new FileCall("open", path).get(() -> openUnnamed(path));
  }

  /** Like {@link #open}, for a caller that has a better name for the failure. */
  FileChannel openUnnamed(Path path) throws IOException {
    FileChannel channel =
        values.permissions == null || !Stats.hasPermissions(path)
            ? FileChannel.open(path, values.flags)
            : FileChannel.open(
                path, values.flags, PosixFilePermissions.asFileAttribute(values.permissions));
    try {
      return values.start == 0 ? channel : channel.position(values.start);
    } catch (IOException e) {
      try (channel) {
        throw e;
      }
    }
  }

  void syncIfAsked(FileChannel channel, Path path) throws Exception {
    if (values.sync) {
      new FileCall("fsync", path).run(() -> channel.force(true));
    }
  }

  private WriteOptions with(Consumer<Values> change) {
    return new WriteOptions(values.changed(change));
  }

  static final class Values extends OptionValues<Values> {
    Set<OpenOption> flags = Set.of(WRITE, CREATE, TRUNCATE_EXISTING);
    long start;
    @Nullable Set<PosixFilePermission> permissions;
    boolean sync;
    int highWaterMark = 64 * 1024;
    @Nullable AbortSignal signal;
  }
}
