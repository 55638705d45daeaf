package io.phaseloop.fs;

import io.phaseloop.Registration;
import io.phaseloop.fs.internal.Loan;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A file's bytes, from {@link Fs#createReadStream}, in chunks of the size of its mark. It opens the
 * file at once, reads once it has a consumer, and closes the file at its end or when destroyed.
 *
 * <p>Reading overlaps the consumer's work. The stream is up to two chunks ahead of its mark, and
 * for a fast consumer up to 16, as long as they fit in 1 MiB. A pipe or a device is read only on
 * demand.
 */
public final class FileReadStream extends ReadableStream<ByteBuffer> {
  private static final int MOST_CHUNKS_PER_TRIP = 8;
  private static final int MOST_BYTES_PER_TRIP = 512 * 1024;

  /** With trips further apart than this, their cost no longer matters and memory does. */
  private static final long SLOW_TRIP_NANOS = 4_000_000;

  /** Files that misstate their size, as those under /sys do, claim a page at most. */
  private static final long LARGEST_PAGE = 64 * 1024;

  static {
    Loan.provide(FileReadStream::lend);
  }

  private final OpenFile file;
  private final OpenEvent opening;
  private final ReadOptions options;
  private final ArrayDeque<ByteBuffer> ahead = new ArrayDeque<>();

  /** Those under way, and those that wait for an earlier one, in the file's order. */
  private final ArrayDeque<ReadTrip> trips = new ArrayDeque<>();

  private int chunksComing;
  private long fetched;
  private long bytesRead;
  private int chunksPerTrip = 1;
  private long lastTripNanos;
  private boolean wanted;
  private boolean atEnd;

  /** Follows the chunks that were read before it. */
  private @Nullable Throwable failure;

  private @Nullable Lent loan;

  FileReadStream(OpenFile file, ReadOptions options) {
    super(HighWaterMark.bytes(options.highWaterMark));
    this.file = file;
    this.options = options;
    opening = new OpenEvent(file);
    opening.open(this, beginOpening(), () -> WholeFiles.openToRead(file.path));
    if (options.signal != null) {
      abortOn(options.signal);
    }
  }

  public Path path() {
    return file.path;
  }

  /** How many bytes have entered the stream's buffer or gone to its consumers. */
  public long bytesRead() {
    return bytesRead;
  }

  /** How many bytes have come from the file: {@link #bytesRead()} and those read ahead. */
  public long bytesFetched() {
    return fetched;
  }

  /** Listens for the file being open: Node's {@code open} and {@code ready}. */
  public Registration onOpen(Runnable listener) {
    return opening.add(listener);
  }

  private Optional<Loan> lend() {
    FileChannel channel = file.channel();
    long count = Math.min(file.sizeAtOpen() - options.start, options.length());
    boolean unread = trips.isEmpty() && fetched == 0 && loan == null && !isDestroyed();
    // Native transports reach into the JDK's class for the descriptor.
    if (channel == null
        || !channel.getClass().getName().equals("sun.nio.ch.FileChannelImpl")
        || !unread
        || file.sizeAtOpen() <= LARGEST_PAGE
        || count <= 0) {
      return Optional.empty();
    }
    loan = new Lent(channel, count);
    return Optional.of(loan);
  }

  @Override
  protected void endTransfer() {
    if (loan != null) {
      loan.recall.run();
    }
  }

  @Override
  protected void doRead() {
    wanted = true;
    supply();
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    endTransfer();
    ahead.clear();
    trips.clear();
    done.after(file.cutOff());
  }

  private void supply() {
    fetchIfDue(); // First, so that the pool reads while consumers run.
    for (ByteBuffer chunk; wanted && (chunk = ahead.poll()) != null; ) {
      bytesRead += chunk.remaining();
      wanted = push(chunk);
    }
    if (!atEnd) {
      fetchIfDue();
    } else if (ahead.isEmpty()) {
      if (failure == null) {
        pushEnd();
      } else {
        pushError(failure);
      }
    }
  }

  private void fetchIfDue() {
    while (isFetchDue()) {
      long asked = bytesAsked();
      boolean byPosition = options.start > 0 || file.sizeAtOpen() > LARGEST_PAGE;
      ReadTrip trip =
          new ReadTrip(
              byPosition ? options.start + asked : Transfers.CURRENT,
              options.length() - asked,
              options.highWaterMark,
              nextTripSize());
      trips.add(trip);
      chunksComing += trip.count;
      file.read("read", channel -> file.mayBlock() ? trip.takeReady(channel) : trip.fill(channel))
          .whenSettled(more -> arrived(trip, more, null), error -> arrived(trip, false, error));
    }
  }

  private boolean isFetchDue() {
    if (atEnd || isDestroyed() || !(trips.isEmpty() || mayOverlap())) {
      return false;
    }
    return file.mayBlock()
        ? wanted && ahead.isEmpty()
        : ahead.size() + chunksComing <= chunksPerTrip;
  }

  /** At full speed, a second trip keeps the pool reading while the loop wakes for the first. */
  private boolean mayOverlap() {
    return chunksPerTrip > 1
        && chunksPerTrip == mostChunksPerTrip()
        && file.sizeAtOpen() > LARGEST_PAGE
        && bytesAsked() < Math.min(file.sizeAtOpen() - options.start, options.length());
  }

  private long bytesAsked() {
    return fetched + (long) chunksComing * options.highWaterMark;
  }

  private int mostChunksPerTrip() {
    return Math.min(MOST_CHUNKS_PER_TRIP, MOST_BYTES_PER_TRIP / options.highWaterMark);
  }

  private int nextTripSize() {
    long nowNanos = System.nanoTime();
    int most = mostChunksPerTrip();
    boolean fast = fetched > 0 && nowNanos - lastTripNanos < SLOW_TRIP_NANOS;
    lastTripNanos = nowNanos;
    chunksPerTrip = Math.max(1, fast ? Math.min(2 * chunksPerTrip, most) : chunksPerTrip / 2);
    return chunksPerTrip;
  }

  private void arrived(ReadTrip trip, boolean more, @Nullable Throwable error) {
    trip.arrive(more, error);
    if (isDestroyed() || atEnd) {
      return;
    }
    while (!atEnd && !trips.isEmpty() && trips.element().arrived) {
      ReadTrip first = trips.remove();
      chunksComing -= first.count;
      for (ByteBuffer chunk : first.chunks) {
        fetched += chunk.remaining();
        ahead.add(chunk);
      }
      atEnd = !first.more;
      failure = first.error;
    }
    supply();
  }

  private final class Lent extends Loan {
    private final FileChannel channel;
    private final long count;
    private Runnable recall = () -> {};

    Lent(FileChannel channel, long count) {
      this.channel = channel;
      this.count = count;
    }

    @Override
    public Path path() {
      return file.path;
    }

    @Override
    public FileChannel channel() {
      return channel;
    }

    @Override
    public long position() {
      return options.start + fetched;
    }

    @Override
    public long remaining() {
      return count - fetched;
    }

    @Override
    public void advance(long bytes) {
      fetched += bytes;
      bytesRead += bytes;
    }

    @Override
    public void onRecall(Runnable action) {
      recall = action;
    }
  }
}
