package io.phaseloop.process;

import io.phaseloop.Promise;
import io.phaseloop.SystemException;
import io.phaseloop.stream.AbstractWritableStream;
import io.phaseloop.stream.ByteSink;
import io.phaseloop.stream.Callback;
import io.phaseloop.stream.HighWaterMark;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A stream onto a {@link StandardOutput}. Each chunk joins that queue as it is accepted, so it
 * keeps its place whatever becomes of the stream or the loop. The stream's own buffer only gives
 * the backpressure and times the callbacks. The loop's thread owns it.
 */
final class StandardSink extends AbstractWritableStream<ByteBuffer> implements ByteSink {
  private final StandardOutput output;

  /** Holds the JVM for the queue when the loop ends. */
  private final KeepAliveHandle keepAlive;

  /** Whether the buffer has chunks, all of which are in the queue already. */
  private boolean sentAhead;

  /** Belongs to the writing thread. Nothing follows a failed write, which would leave a gap. */
  private @Nullable SystemException failure;

  StandardSink(StandardOutput output, KeepAliveHandle keepAlive) {
    super(HighWaterMark.bytes());
    this.output = output;
    this.keepAlive = keepAlive;
  }

  @Override
  protected void buffered(ByteBuffer chunk) {
    sentAhead = true;
    send(chunk);
  }

  @Override
  protected void doWrite(ByteBuffer chunk, Callback done) {
    if (!sentAhead) {
      send(chunk);
    }
    done.after(allWritten());
  }

  @Override
  protected void doWritev(List<ByteBuffer> chunks, Callback done) {
    done.after(allWritten());
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    if (sentAhead) {
      done.after(allWritten());
    } else {
      done.done();
    }
  }

  private void send(ByteBuffer chunk) {
    keepAlive.open(); // A loop that is ending may have released the handle already.
    byte[] bytes = new byte[chunk.remaining()];
    chunk.get(chunk.position(), bytes);
    output.inTurn(
        () -> {
          try {
            if (failure == null) {
              output.write(bytes);
            }
          } catch (IOException e) {
            failure = SystemException.from(e, "write");
          }
        });
  }

  private Promise<Void> allWritten() {
    sentAhead = false;
    CompletableFuture<Void> result = new CompletableFuture<>();
    output.inTurn(
        () -> {
          if (failure == null) {
            result.complete(null);
          } else {
            result.completeExceptionally(failure);
          }
        });
    return Promise.from(result);
  }
}
