package io.phaseloop.fs;

import io.phaseloop.ThrowingConsumer;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.ThrowingSupplier;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The channel of an {@link OpenFile}, shared with pool threads under this object's lock. When the
 * loop ends, jobs that are under way finish. The last one out makes the writes that were still
 * waiting, and closes it.
 */
final class Descriptor {
  volatile boolean mayBlock;
  volatile long size;
  private final Path path;
  private @Nullable FileChannel channel;
  private int loans;

  /** The failure of a job that the loop has not heard of. */
  private @Nullable Exception unreported;

  /** Null until the loop has ended. */
  private @Nullable List<ThrowingConsumer<FileChannel>> lastWrites;

  Descriptor(Path path) {
    this.path = path;
  }

  void open(ThrowingSupplier<FileChannel> opener, Optional<Stats> stats) throws Exception {
    mayBlock = FileJobs.mayBlock(stats);
    try {
      FileChannel opened = opener.get();
      size = stats.filter(Stats::isFile).isPresent() ? sizeOf(opened) : 0;
      synchronized (this) {
        channel = opened;
      }
    } catch (Exception e) {
      failed(e);
      throw e;
    } finally {
      closeIfForsaken();
    }
  }

  /** Of the open file: the path may lead to another than when it was looked at. */
  private static long sizeOf(FileChannel opened) {
    try {
      return opened.size();
    } catch (IOException unknown) {
      return 0; // It is read to its end, like any file of unknown size.
    }
  }

  synchronized @Nullable FileChannel channel() {
    return channel;
  }

  <T> ThrowingSupplier<T> lend(FileCall call, ThrowingFunction<FileChannel, T> work) {
    FileChannel lent;
    synchronized (this) {
      loans++;
      lent = channel;
    }
    return () -> {
      try {
        if (lent == null) {
          throw call.failure("EBADF");
        }
        return call.get(() -> work.apply(lent));
      } catch (Exception e) {
        failed(e);
        throw e;
      } finally {
        synchronized (this) {
          loans--;
        }
        closeIfForsaken();
      }
    };
  }

  /** No job is under way, so a loan that is still counted went to one that the lane refused. */
  synchronized void recallLoans() {
    loans = 0;
    unreported = null;
  }

  void abandon(List<ThrowingConsumer<FileChannel>> waiting) {
    synchronized (this) {
      lastWrites = waiting;
    }
    closeIfForsaken();
  }

  void close() throws IOException {
    FileChannel open;
    synchronized (this) {
      open = channel;
      channel = null;
    }
    if (open != null) {
      open.close();
    }
  }

  private synchronized void failed(Exception error) {
    unreported = error;
  }

  private void closeIfForsaken() {
    FileChannel open;
    Exception failure;
    List<ThrowingConsumer<FileChannel>> writes;
    synchronized (this) {
      if (lastWrites == null
          || (loans > 0 && !mayBlock)
          || (channel == null && unreported == null)) {
        return;
      }
      open = channel;
      channel = null;
      failure = unreported;
      unreported = null;
      writes = mayBlock ? List.of() : lastWrites; // A pipe might never take them.
    }
    try (open) {
      if (failure != null && !mayBlock) {
        throw failure; // Later writes would leave a gap.
      }
      for (int i = 0; open != null && i < writes.size(); i++) {
        writes.get(i).accept(open);
      }
    } catch (Exception e) {
      System.getLogger("io.phaseloop")
          .log(System.Logger.Level.WARNING, "The file " + path + " failed after its loop ended", e);
    }
  }
}
