package io.phaseloop.stream;

import io.phaseloop.Promise;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** An input stream, read and closed on an executor. */
final class InputStreamSource extends ReadableStream<ByteBuffer> {
  private static final int CHUNK_BYTES = 65_536;
  private static final ByteBuffer END = ByteBuffer.allocate(0);

  private final InputStream in;
  private final Executor executor;
  private final LoopEnd loopEnd =
      new LoopEnd(engine) {
        @Override
        void cutOff(Throwable reason) {
          destroy(reason);
        }
      };

  /**
   * The read in flight. A read may block for ever, so destroying the stream completes this future,
   * and the loop stops waiting.
   */
  private @Nullable CompletableFuture<ByteBuffer> read;

  /** Belongs to the read in flight. */
  private byte @Nullable [] scratch;

  InputStreamSource(InputStream in, Executor executor) {
    super(HighWaterMark.bytes());
    this.in = in;
    this.executor = executor;
  }

  @Override
  protected void doRead() {
    loopEnd.open();
    CompletableFuture<ByteBuffer> result = new CompletableFuture<>();
    read = result;
    executor.execute(
        () -> {
          try {
            result.complete(readChunk());
          } catch (Throwable thrown) {
            result.completeExceptionally(thrown);
          }
        });
    Promise.from(result).whenSettled(this::arrived, this::pushError);
  }

  @Override
  protected void doDestroy(@Nullable Throwable error, Callback done) {
    loopEnd.release();
    if (read != null) {
      read.complete(END);
    }
    done.after(BlockingCalls.close(executor, in));
  }

  @SuppressWarnings("ReferenceEquality") // END is a marker.
  private void arrived(ByteBuffer chunk) {
    read = null;
    if (chunk == END) {
      pushEnd();
    } else {
      push(chunk);
    }
  }

  /**
   * A short chunk is copied, or it would keep a whole 64 KiB array while counting as a few bytes.
   */
  private ByteBuffer readChunk() throws IOException {
    byte[] bytes = scratch == null ? new byte[CHUNK_BYTES] : scratch;
    int length = in.read(bytes);
    scratch = length < CHUNK_BYTES ? bytes : null;
    if (length < 0) {
      return END;
    }
    return ByteBuffer.wrap(length < CHUNK_BYTES ? Arrays.copyOf(bytes, length) : bytes);
  }
}
