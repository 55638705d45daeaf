package io.phaseloop.fs;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.Registration;
import io.phaseloop.Timer;
import io.phaseloop.fs.internal.BorrowedFile;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A file's bytes, from {@link Fs#createReadStream}, in chunks of the size of its mark. It opens the
 * file on the next tick, as Node does, reads once it has a consumer, and closes the file at its end
 * or when destroyed.
 *
 * <p>For a fast consumer it reads up to 16 chunks ahead of its mark, as long as they fit in 1 MiB,
 * and lets go of them if the consumer stops. A file that shrinks below what is still to be read
 * fails the stream with {@code EIO}.
 */
public sealed class FileReadStream extends ReadableStream<ByteBuffer> {
  private static final int MOST_CHUNKS_PER_TRIP = 8;
  private static final int MOST_BYTES_PER_TRIP = 512 * 1024;

  /** The job that opens a file of no more chunks than this reads all of it. */
  private static final int MOST_CHUNKS_ON_OPENING = 4;

  /** That job also closes the file if a stream may hold it all anyway: its mark and one chunk. */
  private static final int MOST_CHUNKS_TO_CLOSE_EARLY = 2;

  /** A consumer that needs a trip to the pool less often than this gets no read-ahead. */
  private static final long SLOW_TRIP_NANOS = 4_000_000;

  /** Chunks that were read ahead are dropped once the consumer has taken none for this long. */
  private static final Duration STALL = Duration.ofMillis(20);

  /** Files under /sys report the size of a memory page, whatever they hold. No page is larger. */
  private static final long LARGEST_PAGE = 64 * 1024;

  private final OpenFile file;
  private final OpenEvent opening;
  private final ReadOptions options;

  /** Chunks that have been read and not yet pushed. */
  private final ArrayDeque<ByteBuffer> ahead = new ArrayDeque<>();

  /** Chunks that a sink has borrowed and given back, for later trips to fill again. */
  private final ArrayDeque<ByteBuffer> spare = new ArrayDeque<>(0);

  /** The trips under way, and finished ones that wait for an earlier one, in the file's order. */
  private final ArrayDeque<ReadTrip> trips = new ArrayDeque<>();

  private int chunksComing;
  private long fetched;
  private long bytesRead;
  private int chunksPerTrip = 1;
  private long lastTripNanos;

  /** Whether the stream takes another chunk now. */
  private boolean wanted;

  /** Whether a trip has met the end or a failure. */
  private boolean atEnd;

  /** Written by the job that opens the file, and read by the loop once that has completed. */
  private @Nullable ReadTrip tripOnOpening;

  /** A failed read, which is reported after the chunks that were read before it. */
  private @Nullable Throwable failure;

  private @Nullable Lent lent;
  private @Nullable Timer stallCheck;

  private FileReadStream(OpenFile file, ReadOptions options) {
    super(HighWaterMark.bytes(options.values.highWaterMark));
    this.file = file;
    this.options = options;
    closeWithLoop();
    opening = new OpenEvent(file);
    Callback opened = beginOpening();
    file.engine.nextTick(() -> open(opened));
    if (options.values.signal != null) {
      abortOn(options.values.signal);
    }
  }

  static FileReadStream open(OpenFile file, ReadOptions options) {
    return new Lending(file, options);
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

  /** By now the caller has attached its consumer, so the job that opens can start reading too. */
  private void open(Callback opened) {
    if (file.isClosing()) {
      return; // The loop has ended.
    }
    // An open listener may change the file or the consumers before anything is read.
    boolean reads = isFlowing() && !opening.hasListeners();
    boolean sinkMaySend = mayBeTransferred();
    opening.open(
        this,
        () -> FileReads.open(file.path),
        channel -> reads && !(sinkMaySend && isLarge()) && readOnOpening(channel),
        error -> {
          ReadTrip trip = tripOnOpening;
          tripOnOpening = null;
          if (trip != null) {
            lastTripNanos = System.nanoTime();
            await(trip, FileJobs.nextPoll(file.engine));
          }
          opened.done(error);
        });
  }

  /** On the pool. Returns whether the file is no longer needed. */
  private boolean readOnOpening(FileChannel channel) {
    long bytes = Math.max(0, bytesInRange());
    long chunks =
        Math.max(1, (bytes + options.values.highWaterMark - 1) / options.values.highWaterMark);
    boolean small = chunks <= Math.min(MOST_CHUNKS_ON_OPENING, mostChunksPerTrip());
    ReadTrip trip = newTrip(0, small ? (int) chunks : 1);
    try {
      new FileCall("read", file.path).get(() -> trip.read(channel));
    } catch (Throwable thrown) {
      trip.error = thrown;
    }
    tripOnOpening = trip;
    return !trip.more && trip.error == null && trip.chunks.size() <= MOST_CHUNKS_TO_CLOSE_EARLY;
  }

  /** Whether the file's size can be trusted, so that it may be read out of order or twice. */
  private boolean isLarge() {
    return file.sizeAtOpen() > LARGEST_PAGE;
  }

  /** How many bytes the stream has, if the file keeps the size that it was opened with. */
  private long bytesInRange() {
    return Math.min(file.sizeAtOpen() - options.values.start, options.length());
  }

  private Optional<BorrowedFile> lendFile() {
    FileChannel channel = file.channel();
    long count = bytesInRange();
    boolean unread = trips.isEmpty() && fetched == 0 && lent == null && !isDestroyed();
    // Netty's native transports can send only the JDK's own class: they read its descriptor.
    if (channel == null
        || !channel.getClass().getName().equals("sun.nio.ch.FileChannelImpl")
        || !unread
        || !isLarge()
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
    spare.clear();
    trips.clear();
    done.after(file.cutOff());
  }

  private void supply() {
    fetchIfDue(); // First, so that the pool reads while consumers run.
    for (ByteBuffer chunk; wanted && (chunk = ahead.poll()) != null; ) {
      bytesRead += chunk.remaining();
      wanted = deliver(chunk);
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

  /** Lending pays only while there is more to read. A chunk that is pushed is never used again. */
  private boolean deliver(ByteBuffer chunk) {
    boolean lends =
        !atEnd && isLarge() && chunk.capacity() == options.values.highWaterMark && canLend();
    return lends ? lend(chunk, () -> reuse(chunk)) : push(chunk);
  }

  private void reuse(ByteBuffer chunk) {
    if (!atEnd && !isDestroyed()) {
      spare.add(chunk);
      watchForStall();
    }
  }

  private void watchForStall() {
    if (stallCheck == null
        && !(ahead.isEmpty() && spare.isEmpty())
        && !file.engine.lifecycle().isClosing()) {
      long before = bytesRead;
      stallCheck = Loop.current().setTimeout(() -> dropIfStalled(before), STALL);
      stallCheck.unref();
    }
  }

  private void dropIfStalled(long bytesReadBefore) {
    stallCheck = null;
    if (bytesRead != bytesReadBefore || !trips.isEmpty()) {
      watchForStall();
    } else if (isLarge() && file.channel() != null) { // Only then can they be read again.
      ahead.clear();
      spare.clear();
      fetched = bytesRead;
      chunksPerTrip = 1;
      atEnd = false;
      failure = null;
    }
  }

  private void fetchIfDue() {
    while (isFetchDue()) {
      ReadTrip trip = newTrip(bytesAsked(), nextTripSize());
      while (trip.spare.size() < trip.count && !spare.isEmpty()) {
        trip.spare.add(spare.removeLast()); // The latest is the likeliest to be in a CPU cache.
      }
      await(trip, file.read("read", trip::read));
    }
  }

  private ReadTrip newTrip(long bytesBefore, int chunks) {
    boolean byPosition = options.values.start > 0 || isLarge();
    return new ReadTrip(file, options, options.values.start + bytesBefore, byPosition, chunks);
  }

  private void await(ReadTrip trip, Promise<?> job) {
    trips.add(trip);
    chunksComing += trip.count;
    job.whenSettled(
        done -> arrived(trip),
        error -> {
          trip.error = error;
          arrived(trip);
        });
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
        && isLarge()
        && bytesAsked() < bytesInRange();
  }

  private long bytesAsked() {
    return fetched + (long) chunksComing * options.values.highWaterMark;
  }

  private int mostChunksPerTrip() {
    return Math.min(MOST_CHUNKS_PER_TRIP, MOST_BYTES_PER_TRIP / options.values.highWaterMark);
  }

  /**
   * Doubles while the consumer keeps up, and halves while it is slow. So a consumer that stops
   * early wastes about as much as it has taken.
   */
  private int nextTripSize() {
    long nowNanos = System.nanoTime();
    if (fetched == 0 || nowNanos - lastTripNanos >= SLOW_TRIP_NANOS) {
      chunksPerTrip /= 2;
    } else if (isFlowing()) {
      chunksPerTrip = Math.min(2 * chunksPerTrip, mostChunksPerTrip());
    }
    chunksPerTrip = Math.max(1, chunksPerTrip);
    lastTripNanos = nowNanos;
    return chunksPerTrip;
  }

  private void arrived(ReadTrip trip) {
    trip.arrived = true;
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
      // An idle pool thread may still refer to its last job, which must not hold these buffers.
      first.chunks.clear();
      first.spare.clear();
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
      return options.values.start + fetched;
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

  /** The class of every instance. It keeps the internal interface out of the API. */
  private static final class Lending extends FileReadStream implements BorrowedFile.Lender {
    Lending(OpenFile file, ReadOptions options) {
      super(file, options);
    }

    @Override
    public Optional<BorrowedFile> borrowFile() {
      return super.lendFile();
    }
  }
}
