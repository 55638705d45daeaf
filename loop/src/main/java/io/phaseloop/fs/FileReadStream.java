package io.phaseloop.fs;

import io.phaseloop.Loop;
import io.phaseloop.Registration;
import io.phaseloop.Timer;
import io.phaseloop.fs.internal.BorrowedFile;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A file's bytes, from {@link Fs#createReadStream}, in chunks of the size of its mark. It opens the
 * file at once, reads once it has a consumer, and closes the file at its end or when destroyed.
 *
 * <p>For a fast consumer it reads up to 16 chunks ahead of its mark, as long as they fit in 1 MiB,
 * and lets go of them if the consumer stops. A file that shrinks below what is still to be read
 * fails the stream with {@code EIO}.
 */
public final class FileReadStream extends ReadableStream<ByteBuffer> {
  private static final int MOST_CHUNKS_PER_TRIP = 8;
  private static final int MOST_BYTES_PER_TRIP = 512 * 1024;

  /** With trips further apart than this, their cost no longer matters and memory does. */
  private static final long SLOW_TRIP_NANOS = 4_000_000;

  /** A trip reads at most this share of what the consumer has taken, in case it stops early. */
  private static final int TAKEN_PER_CHUNK_AHEAD = 8;

  /** Chunks that were read ahead are dropped once the consumer has taken none for this long. */
  private static final Duration STALL = Duration.ofMillis(20);

  /** Files that misstate their size, as those under /sys do, claim a page at most. */
  private static final long LARGEST_PAGE = 64 * 1024;

  static {
    BorrowedFile.provide(FileReadStream::lendFile);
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

  private @Nullable Lent lent;
  private @Nullable Timer stallCheck;

  FileReadStream(OpenFile file, ReadOptions options) {
    super(HighWaterMark.bytes(options.highWaterMark));
    this.file = file;
    this.options = options;
    closeWithLoop();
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

  private Optional<BorrowedFile> lendFile() {
    FileChannel channel = file.channel();
    long count = Math.min(file.sizeAtOpen() - options.start, options.length());
    boolean unread = trips.isEmpty() && fetched == 0 && lent == null && !isDestroyed();
    // Native transports reach into the JDK's class for the descriptor.
    if (channel == null
        || !channel.getClass().getName().equals("sun.nio.ch.FileChannelImpl")
        || !unread
        || file.sizeAtOpen() <= LARGEST_PAGE
        || count <= 0) {
      return Optional.empty();
    }
    lent = new Lent(channel, count);
    return Optional.of(lent);
  }

  @Override
  protected void endTransfer() {
    if (lent != null) {
      lent.recall.run();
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
    if (stallCheck != null) {
      stallCheck.cancel();
    }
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
    watchForStall();
  }

  private void watchForStall() {
    if (stallCheck == null && !ahead.isEmpty() && !file.engine.lifecycle().isClosing()) {
      long before = bytesRead;
      stallCheck = Loop.current().setTimeout(() -> dropIfStalled(before), STALL);
      stallCheck.unref();
    }
  }

  private void dropIfStalled(long bytesReadBefore) {
    stallCheck = null;
    if (bytesRead != bytesReadBefore || !trips.isEmpty()) {
      watchForStall();
    } else if (file.sizeAtOpen() > LARGEST_PAGE) { // Others are not read by position.
      ahead.clear();
      fetched = bytesRead;
      chunksPerTrip = 1;
      atEnd = false;
      failure = null;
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
      long from = options.start + asked;
      trips.add(trip);
      chunksComing += trip.count;
      file.read(
              "read",
              channel -> file.mayBlock() ? trip.takeReady(channel) : fill(trip, from, channel))
          .whenSettled(more -> arrived(trip, more, null), error -> arrived(trip, false, error));
    }
  }

  /** On the pool. A file that has been cut must not pass for a whole one. */
  private boolean fill(ReadTrip trip, long from, FileChannel channel) throws IOException {
    boolean more = trip.fill(channel);
    long reached = from + Transfers.sizeOf(trip.chunks);
    if (!more && reached < file.sizeAtOpen() && reached <= options.end && hasShrunk(channel)) {
      throw new FileCall("read", file.path)
          .failure("EIO", "the file shrank while it was being read");
    }
    return more;
  }

  /** A file that misstates its size goes on doing so. */
  private boolean hasShrunk(FileChannel channel) throws IOException {
    return channel.size() != file.sizeAtOpen();
  }

  private boolean isFetchDue() {
    if (atEnd || isDestroyed() || !(trips.isEmpty() || mayOverlap())) {
      return false;
    }
    return (file.mayBlock() || chunksPerTrip == 1)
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
    long earned = 1 + bytesRead / options.highWaterMark / TAKEN_PER_CHUNK_AHEAD;
    int most = (int) Math.min(mostChunksPerTrip(), earned);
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

  private final class Lent extends BorrowedFile {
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
