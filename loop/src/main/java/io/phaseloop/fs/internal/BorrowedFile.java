package io.phaseloop.fs.internal;

import io.phaseloop.stream.ReadableStream;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;

/**
 * A stream's open file in the hands of a sink. The stream goes on where the sink stops. The loop's
 * thread owns it.
 */
public abstract class BorrowedFile {
  /** A stream that can lend its file. */
  public interface Lender {
    Optional<BorrowedFile> borrowFile();
  }

  /**
   * Borrows the file behind the source of a {@code doTransfer}. It is empty unless that is an open,
   * unread stream, and its file is one of the system's own, regular and larger than 64 KiB.
   */
  public static Optional<BorrowedFile> from(ReadableStream<?> source) {
    return source instanceof Lender lender ? lender.borrowFile() : Optional.empty();
  }

  public abstract Path path();

  /** To be read by position only. The stream closes it. */
  public abstract FileChannel channel();

  /** Where in the file the next byte is. */
  public abstract long position();

  public abstract long remaining();

  /** Counts bytes that the sink has taken as read. */
  public abstract void advance(long bytes);

  /**
   * Sets what runs whenever the stream is destroyed or paused, or its consumers change. From then
   * on the sink must leave the channel alone.
   */
  public abstract void onRecall(Runnable action);
}
