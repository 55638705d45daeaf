package io.phaseloop.zlib;

import static java.util.Objects.requireNonNull;

import io.phaseloop.Lane;
import io.phaseloop.WorkerPool;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.HighWaterMark;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A stage that compresses, from {@link Zlib}. It cuts its input into blocks of 256 KiB and
 * compresses up to 8 at once, so a long stream uses several cores. The output is one ordinary
 * member, whose bytes depend neither on how the input was chunked nor on the number of cores.
 *
 * <p>Nothing comes out before a block is full, the input ends, or it is {@linkplain #flush()
 * flushed}. The loop's thread owns it.
 */
public final class Compressor extends DuplexStream<ByteBuffer, ByteBuffer> {
  /** Large enough that setting up a deflater for each costs a few percent. */
  static final int BLOCK_BYTES = 256 << 10;

  /** How far back deflate can refer. */
  private static final int HISTORY_BYTES = 32 << 10;

  private static final int MOST_BLOCKS = 8;

  /** Known by its array, since a written buffer arrives as a view. */
  private static final byte[] FLUSH = new byte[0];

  private final ZlibOptions options;
  private final Framing framing;
  private final Lane lane = WorkerPool.current().cpu();

  /** Two per thread, so that none waits for the loop between blocks. */
  private final int mostBlocks = Math.min(2 * lane.maxThreads(), MOST_BLOCKS);

  /** The blocks in the pool, and those that wait for an earlier one, in order. */
  private final ArrayDeque<Slot> slots = new ArrayDeque<>();

  private byte[] header;

  /** The history, and then the block being gathered. */
  private byte[] gathered = {};

  private int historyBytes;
  private int length;

  /** The write in flight: what is left of its chunk, and its callback. */
  private @Nullable ByteBuffer input;

  private @Nullable Callback written;
  private @Nullable Callback ended;
  private boolean outputHasRoom = true;

  Compressor(Format format, ZlibOptions options) {
    super(HighWaterMark.bytes(), HighWaterMark.bytes());
    this.options = options;
    this.framing = new Framing(format);
    this.header = framing.header(options.level);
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
  protected void doWrite(ByteBuffer chunk, Callback done) {
    input = chunk;
    written = done;
    takeInput();
  }

  @Override
  protected void doFinal(Callback done) {
    ended = done;
    submit(framing.trailer());
  }

  @Override
  protected void doRead() {
    outputHasRoom = true;
    takeInput();
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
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
    boolean flush = options.flushEachWrite || (chunk.hasArray() && chunk.array() == FLUSH);
    while (true) {
      gather(chunk);
      int size = length - historyBytes;
      if (size == 0 || (size < BLOCK_BYTES && !flush)) {
        break;
      }
      if (!outputHasRoom || slots.size() >= mostBlocks) {
        return;
      }
      submit(null);
    }
    Callback done = requireNonNull(written);
    input = null;
    written = null;
    done.done();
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
    lane.submit(() -> block.deflate(options))
        .whenSettled(
            output -> {
              slot.output = output;
              emit();
            },
            this::destroy);
  }

  private void emit() {
    for (Slot first; (first = slots.peek()) != null && first.output != null; ) {
      slots.remove();
      outputHasRoom = push(first.output);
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
