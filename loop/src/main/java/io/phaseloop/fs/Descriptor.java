package io.phaseloop.fs;

import io.phaseloop.ThrowingConsumer;
import io.phaseloop.ThrowingFunction;
import io.phaseloop.ThrowingSupplier;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The channel of an {@link OpenFile}, shared with pool threads under this object's lock. When the
 * loop ends, jobs that are under way finish. The last of them to end also makes the writes that
 * were still queued, and closes the channel.
 */
final class Descriptor {
  volatile boolean mayBlock;
  volatile long size;
  private final Path path;
  private @Nullable FileChannel channel;

  /** How many jobs have been given the channel and have not ended. */
  private int jobs;

  private boolean closedEarly;
  private @Nullable IOException earlyCloseFailure;

  /** The failure of a job that the loop has not heard of. */
  private @Nullable Exception unreported;

  /** The writes that were queued when the loop ended. Null while it runs. */
  private @Nullable List<ThrowingConsumer<FileChannel>> lastWrites;

  Descriptor(Path path) {
    this.path = path;
  }

  void open(
      ThrowingSupplier<FileChannel> opener, Optional<Stats> stats, Predicate<FileChannel> firstUse)
      throws Exception {
    mayBlock = FileJobs.mayBlock(stats);
    try {
      FileChannel opened = opener.get();
      size = stats.filter(Stats::isFile).isPresent() ? sizeOf(opened) : 0;
      boolean usedUp = size > 0 && firstUse.test(opened);
      synchronized (this) {
        channel = opened;
      }
      if (usedUp) {
        closeEarly();
      }
    } catch (Exception e) {
      failed(e);
      throw e;
    } finally {
      closeIfLoopEnded();
    }
  }

  /** Asks the open file, since the path may have been replaced after it was looked at. */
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

  /** Makes a job of work on the channel, which stays open for it even if the loop ends first. */
  <T> ThrowingSupplier<T> job(FileCall call, ThrowingFunction<FileChannel, T> work) {
    FileChannel given;
    synchronized (this) {
      jobs++;
      given = channel;
    }
    return () -> {
      try {
        if (given == null) {
          throw call.failure("EBADF");
        }
        return call.get(() -> work.apply(given));
      } catch (Exception e) {
        failed(e);
        throw e;
      } finally {
        synchronized (this) {
          jobs--;
        }
        closeIfLoopEnded();
      }
    };
  }

  /** The loop has heard from every job. Any that is still counted was refused, and never ran. */
  synchronized void noJobRuns() {
    jobs = 0;
    unreported = null;
  }

  void abandon(List<ThrowingConsumer<FileChannel>> waiting) {
    synchronized (this) {
      lastWrites = waiting;
    }
    closeIfLoopEnded();
  }

  /** Closes the channel in a job that has other work, and leaves a failure for {@link #close}. */
  void closeEarly() {
    IOException failure = null;
    try {
      close();
    } catch (IOException e) {
      failure = e;
    }
    synchronized (this) {
      closedEarly = true;
      earlyCloseFailure = failure;
    }
  }

  synchronized boolean isClosedEarly() {
    return closedEarly;
  }

  void close() throws IOException {
    FileChannel open;
    synchronized (this) {
      IOException failure = earlyCloseFailure;
      if (failure != null) {
        earlyCloseFailure = null;
        throw failure;
      }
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

  private void closeIfLoopEnded() {
    FileChannel open;
    Exception failure;
    List<ThrowingConsumer<FileChannel>> writes;
    synchronized (this) {
      if (lastWrites != null && earlyCloseFailure != null) {
        unreported = earlyCloseFailure;
        earlyCloseFailure = null;
      }
      if (lastWrites == null
          || (jobs > 0 && !mayBlock)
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
