package io.phaseloop.zlib;

import io.phaseloop.Lane;
import io.phaseloop.WorkerPool;
import io.phaseloop.internal.util.ReadAhead;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.HighWaterMark;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stage that decompresses, one job and one chunk of output at a time, so it holds at most its
 * mark and one chunk however far the input expands. While its consumer keeps up, the next job runs
 * as the consumer works. The loop's thread owns it, except that a running job has the decoder.
 */
final class Decompressor extends DuplexStream<ByteBuffer, ByteBuffer> {
  /** The largest chunk, at which the trip to the pool costs a few percent. */
  static final int CHUNK_BYTES = 256 << 10;

  /** What a chunk of input costs to keep, apart from its bytes. */
  private static final int CHUNK_OVERHEAD = 64;

  private final Decoder decoder;
  private final Lane lane = WorkerPool.current().cpu();
  private final ArrayDeque<Input> backlog = new ArrayDeque<>();

  /**
   * Sets the size of the next chunk of output. Input is accepted early up to half that size, so
   * that no job waits for the source.
   */
  private final ReadAhead ahead = new ReadAhead(CHUNK_BYTES / 4, CHUNK_BYTES);

  private long backlogBytes;
  private @Nullable Callback written;
  private @Nullable Callback ended;
  private @Nullable Callback destroyed;
  private boolean running;

  /** Whether the output has ended with its data, and further input is dropped. */
  private boolean pastData;

  /** Whether the end or an error has been found. */
  private boolean stopped;

  private record Input(ByteBuffer bytes, long weight) {}

  /** What a job made, how many inputs it used up, and the error that stopped it. */
  private record Result(ByteBuffer output, int usedUp, @Nullable ZlibException error) {}

  Decompressor(Format format, ZlibOptions options) {
    super(HighWaterMark.bytes(), HighWaterMark.bytes());
    this.decoder = new Decoder(format, options);
  }

  @Override
  protected boolean endsWithItsInput() {
    return true;
  }

  @Override
  protected void doWrite(ByteBuffer chunk, Callback done) {
    if (pastData) {
      done.done();
      return;
    }
    Input input = new Input(chunk, (long) chunk.remaining() + CHUNK_OVERHEAD);
    backlog.add(input);
    backlogBytes += input.weight();
    written = done;
    advance();
  }

  @Override
  protected void doFinal(Callback done) {
    ended = done;
    advance();
  }

  @Override
  protected void doRead() {
    ahead.asked();
    advance();
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    stopped = true;
    backlog.clear();
    cutOffWrite(written);
    destroyed = done;
    releaseIfDestroyed();
  }

  private void advance() {
    if (ahead.hasRoom()) {
      startJob();
    }
    if (stopped) {
      return;
    }
    // After its callback, a writer may fill the buffer again.
    if (written != null
        && (isWriteObserved() ? backlog.isEmpty() : backlogBytes < ahead.bytes() / 2)) {
      Callback done = written;
      written = null;
      done.done();
    } else if (ended != null && backlog.isEmpty()) {
      stopped = true;
      ended.done();
      if (decoder.isComplete()) {
        pushEnd();
      } else {
        pushError(ZlibException.cutShort());
      }
    }
  }

  private void startJob() {
    if (!running && !stopped && !backlog.isEmpty()) {
      running = true;
      List<Input> inputs = List.copyOf(backlog);
      long guess = 8 * backlogBytes;
      int limit = ahead.bytes();
      lane.submit(() -> decode(inputs, new Output(guess, limit)))
          .whenSettled(this::decoded, this::failed);
    }
  }

  /** On the pool. As in Node, what a damaged chunk of input gave in this job is withheld. */
  private Result decode(List<Input> inputs, Output output) {
    int usedUp = 0;
    for (Input input : inputs) {
      int sound = output.length();
      try {
        decoder.decode(input.bytes(), output);
      } catch (ZlibException e) {
        output.truncate(sound);
        return new Result(output.toBuffer(), usedUp, e);
      }
      if (output.isFull()) {
        break;
      }
      usedUp++;
    }
    return new Result(output.toBuffer(), usedUp, null);
  }

  private void decoded(Result result) {
    running = false;
    if (releaseIfDestroyed()) {
      return;
    }
    for (int i = 0; i < result.usedUp(); i++) {
      backlogBytes -= backlog.remove().weight();
    }
    stopped = result.error() != null;
    pastData = decoder.isPastData();
    if (pastData) {
      backlog.clear();
      backlogBytes = 0;
    }
    if (result.output().hasRemaining()) {
      if (isFlowing() && readableLength() == 0) {
        startJob(); // This chunk is not going to be buffered, so there is room for the next.
      }
      ahead.pushed(result.output().remaining(), push(result.output()));
    }
    if (result.error() != null) {
      pushError(result.error());
    }
    advance();
    if (pastData) {
      pushEnd();
    }
  }

  private void failed(Throwable error) {
    running = false;
    if (!releaseIfDestroyed()) {
      destroy(error);
    }
  }

  private boolean releaseIfDestroyed() {
    if (destroyed != null && !running) {
      decoder.close();
      destroyed.done();
    }
    return destroyed != null;
  }
}
