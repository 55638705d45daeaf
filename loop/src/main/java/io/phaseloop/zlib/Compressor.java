package io.phaseloop.zlib;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Lane;
import io.phaseloop.WorkerPool;
import io.phaseloop.internal.util.ReadAhead;
import io.phaseloop.stream.ByteSink;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.HighWaterMark;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.Deflater;
import org.jspecify.annotations.Nullable;

/**
 * A stage that compresses, from {@link Zlib}. It cuts its input into blocks of 64 KiB and
 * compresses up to 32 at once while its consumer keeps up, so a long stream uses several cores. The
 * output is one ordinary member, whose bytes depend neither on how the input was chunked nor on the
 * number of cores.
 *
 * <p>Nothing comes out before a block is full, the input ends, or it is {@linkplain #flush()
 * flushed}. The loop's thread owns it.
 */
public final class Compressor extends DuplexStream<ByteBuffer, ByteBuffer> implements ByteSink {
  /**
   * Large enough that setting up a deflater for each costs a few percent, and small enough that a
   * stream whose consumer has stopped holds little.
   */
  static final int BLOCK_BYTES = 64 << 10;

  /** How far back deflate can refer. */
  private static final int HISTORY_BYTES = 32 << 10;

  private static final int MOST_BLOCKS = 32;

  /**
   * While no more streams than this are compressing in the JVM, each may work {@link
   * #HEAD_START_BYTES} further ahead of its consumer than {@link #ahead} allows. A few streams need
   * that to use all cores; many do not, and together they would hold too much.
   */
  private static final int FEW_STREAMS = 4;

  private static final int HEAD_START_BYTES = 2 * BLOCK_BYTES;
  private static final AtomicInteger STREAMS_AT_WORK = new AtomicInteger();

  /**
   * Marks the write of {@link #flush}. It is recognized by its array, since {@code doWrite} gets a
   * new view of each buffer.
   */
  private static final byte[] FLUSH = new byte[0];

  private final ZlibOptions options;
  private final Framing framing;
  private final Lane lane = WorkerPool.current().cpu();

  /** Enough queued blocks to keep the lane's threads busy while the loop waits for a core. */
  private final int mostBlocks = Math.min(8 * lane.maxThreads(), MOST_BLOCKS);

  /** The blocks in the pool, and those that wait for an earlier one, in order. */
  private final ArrayDeque<Slot> slots = new ArrayDeque<>();

  /** Limits the output that is buffered, with what the slots are expected to give. */
  private final ReadAhead ahead = new ReadAhead(BLOCK_BYTES, MOST_BLOCKS * BLOCK_BYTES / 2);

  /**
   * Idle deflaters, which jobs take and put back. Their native memory is freed when no job is left.
   */
  private final Queue<Deflater> deflaters = new ConcurrentLinkedQueue<>();

  private int jobs;
  private boolean atWork;
  private int lastOutputBytes = BLOCK_BYTES;
  private byte[] header;

  /** The end of the input before this block, for matches to refer to, and then the block so far. */
  private byte[] gathered = {};

  private int historyBytes;
  private int length;

  /** The write in flight: what is left of its chunk, and its callback. */
  private @Nullable ByteBuffer input;

  private @Nullable Callback written;
  private @Nullable Callback ended;

  Compressor(Format format, ZlibOptions options) {
    super(HighWaterMark.bytes(), HighWaterMark.bytes());
    this.options = options;
    this.framing = new Framing(format);
    this.header = framing.header(options.values.level);
  }

  /**
   * Has everything written so far come out, in a form that a reader can decompress without waiting
   * for more. Each flush costs some bytes and time. After the end it does nothing.
   */
  public void flush() {
    if (isWritable()) {
      write(ByteBuffer.wrap(FLUSH));
    }
  }

  @Override
  protected boolean endsWithItsInput() {
    return true;
  }

  @Override
  protected void doWrite(ByteBuffer chunk, Callback done) {
    input = chunk;
    written = done;
    takeInput();
  }

  @Override
  protected void doFinal(Callback done) {
    ended = done;
    if (length > historyBytes || slots.isEmpty()) {
      submit(framing.trailer());
    } else {
      // Nothing is left to compress, so the end can leave with the last block, and needs no job.
      Slot end = new Slot();
      end.output = Block.emptyLast(framing.trailer());
      slots.add(end);
      setAtWork(false);
    }
  }

  @Override
  protected void doRead() {
    ahead.asked();
    takeInput();
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    setAtWork(false);
    slots.clear();
    gathered = FLUSH;
    input = null;
    cutOffWrite(written);
    done.done();
  }

  @SuppressWarnings("ByteBufferBackingArray") // Only the array's identity is used.
  private void takeInput() {
    ByteBuffer chunk = input;
    if (chunk == null) {
      return;
    }
    boolean flush = options.values.flushEachWrite || (chunk.hasArray() && chunk.array() == FLUSH);
    for (long size; (size = (long) length - historyBytes + chunk.remaining()) > 0; ) {
      if (size < BLOCK_BYTES && !flush) {
        gather(chunk);
        break;
      }
      if (!maySubmit()) {
        return;
      }
      gather(chunk);
      submit(null);
    }
    Callback done = requireNonNull(written);
    input = null;
    written = null;
    done.done();
  }

  private boolean maySubmit() {
    if (!ahead.hasRoom() || slots.isEmpty()) {
      return ahead.hasRoom();
    }
    long expected = readableLength() + (slots.size() + 1L) * lastOutputBytes;
    int allowed = ahead.bytes() + (STREAMS_AT_WORK.get() <= FEW_STREAMS ? HEAD_START_BYTES : 0);
    // A further block does not help while other streams keep the lane's threads busy.
    return slots.size() < mostBlocks
        && expected <= allowed
        && lane.stats().queueLength() < slots.size() + lane.maxThreads();
  }

  private void gather(ByteBuffer chunk) {
    int most = historyBytes + BLOCK_BYTES;
    int size = Math.min(chunk.remaining(), most - length);
    if (length + size > gathered.length) {
      gathered = Arrays.copyOf(gathered, Math.min(Math.max(length + size, 4 * length), most));
    }
    chunk.get(gathered, length, size);
    framing.count(ByteBuffer.wrap(gathered, length, size));
    length += size;
  }

  private void submit(byte @Nullable [] trailer) {
    Block block = new Block(header, ByteBuffer.wrap(gathered, 0, length), historyBytes, trailer);
    header = new byte[0];
    historyBytes = trailer == null ? Math.min(length, HISTORY_BYTES) : 0;
    gathered = Arrays.copyOfRange(gathered, length - historyBytes, length);
    length = historyBytes;
    Slot slot = new Slot();
    slots.add(slot);
    setAtWork(trailer == null);
    jobs++;
    lane.submit(() -> deflate(block))
        .whenSettled(
            output -> {
              slot.output = output;
              emit();
              jobEnded();
            },
            error -> {
              destroy(error);
              jobEnded();
            });
  }

  /** On the pool. */
  private ByteBuffer deflate(Block block) {
    Deflater used = deflaters.poll();
    Deflater deflater =
        used != null ? used : options.values.codecs.newDeflater(options.values.level);
    try {
      return block.deflate(deflater, options);
    } finally {
      deflater.reset();
      deflaters.add(deflater);
    }
  }

  private void jobEnded() {
    if (--jobs == 0) {
      deflaters.forEach(Deflater::end);
      deflaters.clear();
    }
  }

  private void setAtWork(boolean isAtWork) {
    if (atWork != isAtWork) {
      atWork = isAtWork;
      STREAMS_AT_WORK.addAndGet(isAtWork ? 1 : -1);
    }
  }

  private void emit() {
    for (Slot first; (first = slots.peek()) != null && first.output != null; ) {
      slots.remove();
      lastOutputBytes = first.output.remaining();
      ahead.pushed(lastOutputBytes, push(first.output));
    }
    if (ended == null) {
      takeInput();
    } else if (slots.isEmpty() && !isDestroyed()) {
      ended.done();
      pushEnd();
    }
  }

  private static final class Slot {
    @Nullable ByteBuffer output;
  }
}
