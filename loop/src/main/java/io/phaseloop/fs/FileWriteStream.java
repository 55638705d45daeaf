package io.phaseloop.fs;

import io.phaseloop.Registration;
import io.phaseloop.ThrowingConsumer;
import io.phaseloop.internal.engine.FinalWrites;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.stream.AbstractWritableStream;
import io.phaseloop.stream.ByteSink;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.LentChunk;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A sink that writes a file, from {@link Fs#createWriteStream}. It opens the file at once. A
 * write's callback comes when the system has taken all of its bytes. A failure to close the file is
 * the stream's error, and comes after the finish event; {@code finished()} and {@code pipeTo} wait
 * for it.
 *
 * <p>From a pipe or a publisher it takes up to 1 MiB beyond its mark, so that writing overlaps the
 * source's work.
 *
 * <p>What has been written reaches the file even if the loop ends first. {@code Loop.close} waits
 * for that, also for the output of stages before this stream whose input has ended.
 */
public final class FileWriteStream extends AbstractWritableStream<ByteBuffer> implements ByteSink {
  private static final int MOST_BYTES_PER_TRIP = 512 * 1024;

  /** What a chunk counts for at least, since a tiny one costs more than its bytes. */
  private static final int LEAST_WEIGHT = 64;

  private final OpenFile file;
  private final OpenEvent opening;
  private final boolean syncs;
  private final boolean closesWithLastWrite;
  private long bytesWritten;

  /** The chunks of the next trip to the pool. */
  private List<ByteBuffer> waiting = new ArrayList<>();

  /** The loans of those that are borrowed. */
  private List<LentChunk> waitingLoans = new ArrayList<>(0);

  /** The chunks that wait in the stream's buffer, so that they can be written if the loop ends. */
  private List<ByteBuffer> queued = new ArrayList<>(0);

  private long bytesTaken;
  private long waitingWeight;
  private boolean writing;

  /** The write, or the end, that is not answered yet. */
  private @Nullable Callback held;

  /** Whether {@link #held} may be answered before its bytes are written. */
  private boolean mayAnswerEarly;

  /** Whether the next trip is put off until the end of this drain. */
  private boolean gathering;

  private boolean inputEnded;
  private @Nullable Callback destroying;

  FileWriteStream(OpenFile file, WriteOptions options) {
    super(HighWaterMark.bytes(options.values.highWaterMark));
    this.file = file;
    this.syncs = options.values.sync;
    this.closesWithLastWrite = !options.values.sync && !options.deletesOnClose();
    file.setWriter(new LastWrites());
    closeWithLoop();
    opening = new OpenEvent(file);
    opening.open(
        this,
        () -> {
          options.throwIfAborted(); // Opening would empty the file.
          return options.open(file.path);
        },
        channel -> false,
        beginOpening());
    if (options.values.signal != null) {
      abortOn(options.values.signal);
    }
  }

  public Path path() {
    return file.path;
  }

  /** How many bytes the system has taken. */
  public long bytesWritten() {
    return bytesWritten;
  }

  /** Listens for the file being open: Node's {@code open} and {@code ready}. */
  public Registration onOpen(Runnable listener) {
    return opening.add(listener);
  }

  @Override
  protected void buffered(ByteBuffer chunk) {
    queued.add(chunk);
  }

  @Override
  protected boolean borrowsChunks() {
    return true;
  }

  @Override
  protected void doWrite(ByteBuffer chunk, Callback done) {
    LentChunk loan = lentChunk();
    if (loan != null) {
      waitingLoans.add(loan);
    }
    doWritev(List.of(loan == null ? chunk : loan.retain()), done);
  }

  @Override
  protected void doWritev(List<ByteBuffer> chunks, Callback done) {
    queued = queued.isEmpty() ? queued : new ArrayList<>(0);
    for (ByteBuffer chunk : chunks) {
      bytesTaken += chunk.remaining();
      waitingWeight += Math.max(chunk.remaining(), LEAST_WEIGHT);
      waiting.add(chunk);
    }
    held = done;
    mayAnswerEarly = isFedUnobserved() && !file.mayBlock();
    if (mayAnswerEarly && !writing && !gathering) {
      // The source may have more chunks, or its end, in this drain. One trip can take them all.
      gathering = true;
      file.engine.drain().addLast(this::writeGathered);
    }
    advance();
  }

  @Override
  protected void doFinal(Callback done) {
    held =
        error -> {
          if (error == null && syncs) {
            done.after(file.change("fsync", channel -> channel.force(true)));
          } else {
            done.done(error);
          }
        };
    mayAnswerEarly = false;
    inputEnded = true;
    advance();
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    queued.clear();
    // Chunks whose write was answered early must still reach the file, unless writing failed.
    startTripIfIdle();
    if (!writing || file.mayBlock()) {
      done.after(file.cutOff());
    } else {
      destroying = done;
    }
  }

  private void writeGathered() {
    gathering = false;
    advance();
  }

  private void advance() {
    if (!(gathering && takesMore())) {
      startTripIfIdle();
    }
    if (!writing || takesMore()) {
      answer(null);
    }
  }

  private boolean takesMore() {
    return mayAnswerEarly && waitingWeight < MOST_BYTES_PER_TRIP;
  }

  private void startTripIfIdle() {
    if (!writing && !waiting.isEmpty() && !file.isClosing()) {
      write(waiting, waitingLoans);
      waiting = new ArrayList<>();
      waitingLoans = new ArrayList<>(0);
      waitingWeight = 0;
    }
  }

  private void write(List<ByteBuffer> chunks, List<LentChunk> loans) {
    long size = Transfers.sizeOf(chunks);
    ThrowingConsumer<FileChannel> work = channel -> Transfers.writeAll(channel, chunks);
    boolean closes = inputEnded && closesWithLastWrite && !file.mayBlock();
    writing = true;
    (closes ? file.lastChange("write", work) : file.change("write", work))
        .whenSettled(
            written -> {
              loans.forEach(LentChunk::release);
              bytesWritten += size;
              writing = false;
              advance();
              closeIfDue(null);
            },
            error -> {
              writing = false;
              waiting.clear();
              answer(error);
              destroy(error);
              closeIfDue(error);
            });
  }

  private void answer(@Nullable Throwable error) {
    Callback done = held;
    held = null;
    if (done != null) {
      done.done(error);
    }
  }

  private void closeIfDue(@Nullable Throwable writeError) {
    Callback done = destroying;
    if (done != null && !writing) {
      destroying = null;
      file.close()
          .whenSettled(
              closed -> done.done(writeError),
              closeError -> {
                if (writeError != null) {
                  Throwables.suppress(writeError, closeError);
                }
                done.done(writeError == null ? closeError : writeError);
              });
    }
  }

  private final class LastWrites implements OpenFile.Writer {
    @Override
    public void closing(FinalWrites finalWrites) {
      boolean ends = isDestroyed() || isInputComplete();
      long lastByte = bytesTaken + Transfers.sizeOf(queued);
      finalWrites.until(
          () -> isClosed() || file.mayBlock() || (!ends && bytesWritten >= lastByte),
          () -> bytesWritten);
    }

    @Override
    public void handOver() {
      if (file.isClosing()) {
        return;
      }
      List<ByteBuffer> rest = new ArrayList<>(waiting);
      waiting.clear(); // Or destroying the stream would write them again.
      if (!isDestroyed()) {
        rest.addAll(queued);
      }
      file.change("write", channel -> Transfers.writeAll(channel, rest));
      if (syncs) {
        file.change("fsync", channel -> channel.force(true));
      }
    }
  }
}
