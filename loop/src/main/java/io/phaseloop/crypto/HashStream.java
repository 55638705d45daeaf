package io.phaseloop.crypto;

import io.phaseloop.Lane;
import io.phaseloop.Promise;
import io.phaseloop.Resolvers;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.DuplexStream;
import io.phaseloop.stream.HighWaterMark;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * A stage that passes bytes on unchanged, and hashes them in the CPU lane on their way. It holds up
 * to 1 MiB beyond its marks, so that the pool need not wait for the loop. A chunk comes out only
 * once it is hashed, so its consumer may change it.
 *
 * <p>Like any stage, it stops while nobody takes its output. For the digest alone, use {@link
 * Crypto#hash(String, io.phaseloop.stream.ReadableStream)}.
 */
public final class HashStream extends DuplexStream<ByteBuffer, ByteBuffer> {
  private static final int WINDOW_BYTES = 1024 * 1024;
  private static final int BYTES_BETWEEN_REPORTS = WINDOW_BYTES / 2;

  /** A job gives up its thread after this much, so that other jobs of the lane get their turn. */
  private static final int BYTES_PER_JOB = 8 * WINDOW_BYTES;

  /** What a chunk counts for at least, since a tiny one costs more than its bytes. */
  private static final int LEAST_WEIGHT = 256;

  private final Engine engine = Engine.require("A new stream");
  private final Runnable progress = this::advance;
  private final Lane lane;

  /** The running job's; between jobs, the loop's. */
  private final Hasher hasher;

  // The job moves chunks from the first queue to the second.
  private final Queue<ByteBuffer> unhashed = new ConcurrentLinkedQueue<>();
  private final Queue<ByteBuffer> hashed = new ConcurrentLinkedQueue<>();

  private long heldWeight;
  private boolean hashing;
  private boolean wanted = true;
  private @Nullable Callback heldWrite;
  private @Nullable Callback heldEnd;
  private @Nullable Resolvers<byte[]> promised;
  private byte @Nullable [] digest;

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

  @Override
  protected void doWrite(ByteBuffer chunk, Callback done) {
    doWritev(List.of(chunk), done);
  }

  @Override
  protected void doWritev(List<ByteBuffer> chunks, Callback done) {
    for (ByteBuffer chunk : chunks) {
      heldWeight += weigh(chunk);
      unhashed.add(chunk);
    }
    hashIfDue();
    if (heldWeight < WINDOW_BYTES) {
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
    wanted = true;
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
      lane.run(this::hashInPool)
          .whenSettled(
              ended -> {
                hashing = false;
                hashIfDue();
                advance();
              },
              this::destroy);
    }
  }

  private void hashInPool() {
    long total = 0;
    long unreported = 0;
    for (ByteBuffer chunk; total < BYTES_PER_JOB && (chunk = unhashed.poll()) != null; ) {
      total += weigh(chunk);
      unreported += weigh(chunk);
      hasher.update().accept(chunk.duplicate());
      hashed.add(chunk);
      if (unreported >= BYTES_BETWEEN_REPORTS) {
        unreported = 0;
        engine.tryExecute(progress);
      }
    }
  }

  /** Consumers and producers run inside this, and may call back into it. */
  private void advance() {
    for (ByteBuffer chunk; wanted && (chunk = hashed.poll()) != null; ) {
      heldWeight -= weigh(chunk);
      wanted = push(chunk);
    }
    if (isDestroyed()) {
      return;
    }
    Callback write = heldWrite;
    if (write != null && heldWeight < WINDOW_BYTES) {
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

  private static int weigh(ByteBuffer chunk) {
    return Math.max(chunk.remaining(), LEAST_WEIGHT);
  }
}
