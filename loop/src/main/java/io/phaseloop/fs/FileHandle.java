package io.phaseloop.fs;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Promise;
import io.phaseloop.internal.support.Ranges;
import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * An open file, from {@link Fs#open}. It belongs to the loop that opened it, and does not keep that
 * loop alive. Calls take effect in the order they were made, so none has to wait for the promise of
 * the one before; reads in a row run side by side. After {@link #close()}, and where the file was
 * not opened for them, they fail with {@code EBADF}.
 *
 * <p>A handle that is never closed is closed when it is collected, or when its loop ends. The
 * writes that were asked for are made first.
 */
public final class FileHandle {
  private static final Cleaner CLEANER = Cleaner.create();
  private static final int SMALL_READ = 64 * 1024;

  private final OpenFile file;
  private final FileIdentity identity;
  private final boolean appends;

  FileHandle(OpenFile file, FileIdentity identity, boolean appends) {
    this.identity = identity;
    this.file = file;
    this.appends = appends;
    CLEANER.register(this, closer(file));
  }

  private static Runnable closer(OpenFile file) {
    return () -> {
      if (!file.isClosing()) {
        file.engine.tryExecute(file::close);
      }
    };
  }

  /** The path that the file was opened by. */
  public Path path() {
    return file.path;
  }

  /** Reads {@code length} bytes from a position; fewer only if the file ends first. */
  public Promise<ByteBuffer> read(long position, int length) {
    check("FileHandle.read", position);
    Ranges.checkAtLeast(0, "length", length);
    return file.read(
        "read",
        channel -> {
          // A generous length, for "the rest", must not cost that much memory.
          long size = length > SMALL_READ ? channel.size() : 0;
          long room = size > 0 ? Math.min(length, Math.max(size - position, 0)) : length;
          ByteBuffer buffer =
              ByteBuffer.allocate((int) (size > 0 ? room : Math.min(room, SMALL_READ)));
          while (Transfers.fill(channel, buffer, position + buffer.position())
              && buffer.capacity() < room) {
            int larger = (int) Math.min(room, 2L * buffer.capacity());
            buffer = ByteBuffer.allocate(larger).put(buffer.flip());
          }
          return buffer.flip();
        });
  }

  /**
   * Fills the buffer from a position, unless the file ends first, and advances it. The promise has
   * the number of bytes read: 0 at the end. Leave the buffer alone until then.
   */
  public Promise<Integer> read(long position, ByteBuffer buffer) {
    check("FileHandle.read", position);
    if (requireNonNull(buffer, "buffer must not be null").isReadOnly()) {
      throw new IllegalArgumentException("buffer must not be read-only");
    }
    return file.read(
        "read",
        channel -> {
          int before = buffer.position();
          Transfers.fill(channel, buffer, position);
          return buffer.position() - before;
        });
  }

  /**
   * Writes all of the data at a position. Its bytes must not change until the promise settles.
   *
   * @throws IllegalStateException if the file was opened with {@code APPEND}
   */
  public Promise<Void> write(long position, ByteBuffer data) {
    check("FileHandle.write", position);
    if (appends) {
      throw new IllegalStateException(
          "A file opened with APPEND is written only at its end. Use write(data)");
    }
    return writeAt(position, data);
  }

  /**
   * Writes all of the data after what this method wrote last: at first at the beginning, and with
   * {@code APPEND} always at the end.
   */
  public Promise<Void> write(ByteBuffer data) {
    file.engine.checkThread("FileHandle.write");
    return writeAt(Transfers.CURRENT, data);
  }

  private Promise<Void> writeAt(long position, ByteBuffer data) {
    ByteBuffer own = requireNonNull(data, "data must not be null").slice();
    return file.change("write", channel -> Transfers.writeAll(channel, own, position));
  }

  /** The file's size in bytes. */
  public Promise<Long> size() {
    file.engine.checkThread("FileHandle.size");
    return file.read("fstat", FileChannel::size);
  }

  /**
   * Describes the open file, even if it has been renamed or deleted since. Where the JDK gives
   * files no identity, as on Windows, it fails with {@code ENOTSUP}.
   */
  public Promise<Stats> stat() {
    file.engine.checkThread("FileHandle.stat");
    return file.read("fstat", channel -> identity.stat());
  }

  /** Cuts the file to this size, or fills it up with zeros. */
  public Promise<Void> truncate(long size) {
    file.engine.checkThread("FileHandle.truncate");
    Ranges.checkAtLeast(0, "size", size);
    return file.change("ftruncate", channel -> Transfers.resize(channel, size, appends));
  }

  /** Waits until what was written before, and the file's metadata, have reached the disk. */
  public Promise<Void> sync() {
    file.engine.checkThread("FileHandle.sync");
    return file.change("fsync", channel -> channel.force(true));
  }

  /** Like {@link #sync()}, without the metadata that reading the content does not need. */
  public Promise<Void> datasync() {
    file.engine.checkThread("FileHandle.datasync");
    return file.change("fdatasync", channel -> channel.force(false));
  }

  /** Closes the file after all earlier calls. Calling it again gives the same promise. */
  public Promise<Void> close() {
    file.engine.checkThread("FileHandle.close");
    return file.close();
  }

  @Override
  public String toString() {
    return "FileHandle[" + file.path + "]";
  }

  private void check(String operation, long position) {
    file.engine.checkThread(operation);
    Ranges.checkAtLeast(0, "position", position);
  }
}
