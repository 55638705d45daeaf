package io.phaseloop.crypto;

import io.phaseloop.Lane;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.util.ReadAhead;
import io.phaseloop.stream.ByteSink;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.LentChunk;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * A stage that passes bytes on unchanged, and hashes them in the CPU lane on their way. While its
 * consumer keeps up, it holds up to 1 MiB beyond its marks, so that the pool need not wait for the
 * loop. A chunk comes out only once it is hashed, so its consumer may change it.
 *
 * <p>Like any stage, it stops while nobody takes its output. For the digest alone, use {@link
 * Crypto#hash(String, io.phaseloop.stream.ReadableStream)}.
 */
public final class HashStream extends DuplexStream<ByteBuffer, ByteBuffer> implements ByteSink {
  private static final int WINDOW_BYTES = 1024 * 1024;
  private static final int FIRST_WINDOW_BYTES = 128 * 1024;

  /** A job gives up its thread after this much, so that other jobs of the lane get their turn. */
  private static final int BYTES_PER_JOB = 8 * WINDOW_BYTES;

  /** What a chunk counts for at least, since a tiny one costs more than its bytes. */
  private static final int LEAST_WEIGHT = 256;

  /** Hashing this much takes the loop about as long as waking a thread to do it. */
  private static final int MOST_BYTES_ON_LOOP = 16 * 1024;

  private final Engine engine = Engine.require("A new stream");
  private final Runnable progress = this::advance;
  private final Lane lane;

  /** Owned by the running job, and by the loop while none runs. */
  private final Hasher hasher;

  // The job moves chunks from the first queue to the second.
  private final Queue<Input> unhashed = new ConcurrentLinkedQueue<>();
  private final Queue<Input> hashed = new ConcurrentLinkedQueue<>();

  private ReadAhead window = new ReadAhead(FIRST_WINDOW_BYTES, WINDOW_BYTES);
  private long heldWeight;
  private boolean hashing;
  private boolean dropsOutput;

  /** The weight of all input so far. */
  private long takenWeight;

  private @Nullable Callback heldWrite;
  private @Nullable Callback heldEnd;
  private @Nullable Resolvers<byte[]> promised;
  private byte @Nullable [] digest;

  /** A chunk, and its loan if it is borrowed. */
  private record Input(ByteBuffer bytes, @Nullable LentChunk loan) {
    int weight() {
      return Math.max(bytes.remaining(), LEAST_WEIGHT);
    }

    void release() {
      if (loan != null) {
        loan.release();
      }
    }
  }

  HashStream(Lane lane, Hasher hasher) {
    super(HighWaterMark.bytes(), HighWaterMark.bytes());
    this.lane = lane;
    this.hasher = hasher;
  }

  /**
   * The digest of everything written, once the input has ended. If the stream is destroyed before
   * that, the promise is rejected like that of {@link #finished()}.
   */
  public Promise<byte[]> digest() {
    engine.checkThread("HashStream.digest");
    Resolvers<byte[]> outcome = promised;
    if (outcome == null) {
      outcome = Promise.withResolvers();
      promised = outcome;
      if (digest == null) {
        writableFinished().whenSettled(finished -> {}, outcome::reject);
      } else {
        outcome.resolve(digest);
      }
    }
    return outcome.promise();
  }

  /**
   * For a caller that wants only the digest. With no consumer to fall behind, the stage may hold
   * its full window from the start, and may borrow its chunks.
   */
  void dropOutput() {
    window = new ReadAhead(WINDOW_BYTES, WINDOW_BYTES);
    dropsOutput = true;
    resume();
  }

  @Override
  protected boolean borrowsChunks() {
    return dropsOutput;
  }

  @Override
  protected boolean endsWithItsInput() {
    return true;
  }

  @Override
  protected void doWrite(ByteBuffer chunk, Callback done) {
    LentChunk loan = lentChunk();
    take(loan == null ? new Input(own(chunk), null) : new Input(loan.retain(), loan));
    answerOrHold(done);
  }

  @Override
  protected void doWritev(List<ByteBuffer> chunks, Callback done) {
    for (ByteBuffer chunk : chunks) {
      take(new Input(own(chunk), null));
    }
    answerOrHold(done);
  }

  /** A write that has a callback is copied, since its writer may then fill the buffer again. */
  private ByteBuffer own(ByteBuffer chunk) {
    return isWriteObserved() ? ByteBuffer.allocate(chunk.remaining()).put(chunk).flip() : chunk;
  }

  private void take(Input input) {
    takenWeight += input.weight();
    if (dropsOutput && takenWeight <= MOST_BYTES_ON_LOOP) {
      // No job has begun yet, so the hasher is the loop's.
      hasher.update().accept(input.bytes());
      input.release();
    } else {
      heldWeight += input.weight();
      unhashed.add(input);
    }
  }

  private void answerOrHold(Callback done) {
    hashIfDue();
    if (heldWeight < window.bytes()) {
      done.done();
    } else {
      heldWrite = done;
    }
  }

  @Override
  protected void doFinal(Callback done) {
    heldEnd = done;
    advance();
  }

  @Override
  protected void doRead() {
    window.asked();
    advance();
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    unhashed.clear();
    hashed.clear();
    cutOffWrite(heldWrite);
    heldWrite = null;
    done.done();
  }

  private void hashIfDue() {
    if (!hashing && !unhashed.isEmpty()) {
      hashing = true;
      int bytesBetweenReports = window.bytes() / 2;
      lane.run(() -> hashInPool(bytesBetweenReports))
          .whenSettled(
              ended -> {
                hashing = false;
                hashIfDue();
                advance();
              },
              this::destroy);
    }
  }

  private void hashInPool(int bytesBetweenReports) {
    long total = 0;
    long unreported = 0;
    for (Input input; total < BYTES_PER_JOB && (input = unhashed.poll()) != null; ) {
      total += input.weight();
      unreported += input.weight();
      hasher.update().accept(input.bytes().duplicate());
      hashed.add(input);
      if (unreported >= bytesBetweenReports) {
        unreported = 0;
        engine.tryExecute(progress);
      }
    }
  }

  /** Consumers and producers run inside this, and may call back into it. */
  private void advance() {
    for (Input input; window.hasRoom() && (input = hashed.poll()) != null; ) {
      heldWeight -= input.weight();
      if (dropsOutput) {
        input.release();
      } else {
        window.pushed(input.bytes().remaining(), push(input.bytes()));
      }
    }
    if (isDestroyed()) {
      return;
    }
    Callback write = heldWrite;
    if (write != null && heldWeight < window.bytes()) {
      heldWrite = null;
      write.done();
    }
    Callback end = heldEnd;
    if (end != null && !hashing) {
      heldEnd = null;
      digest = hasher.finish().get();
      if (promised != null) {
        promised.resolve(digest);
      }
      end.done();
    }
    if (digest != null && hashed.isEmpty()) {
      pushEnd();
    }
  }
}
