package io.phaseloop.stream;

import io.phaseloop.internal.engine.Engine;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The loan of a chunk whose source will use its memory again. Only a sink that {@linkplain
 * AbstractWritableStream#borrowsChunks() borrows chunks} meets one. The loan ends when {@code
 * doWrite} returns, unless the sink calls {@link #retain}. The loop's thread owns it.
 */
public final class LentChunk {
  private enum State {
    IN_WRITE,
    RETAINED,
    ENDED
  }

  private final Engine engine;
  private final ByteBuffer bytes;

  /** Null if the source needs its memory back as soon as {@code doWrite} returns. */
  private final @Nullable Runnable onReturn;

  private State state = State.IN_WRITE;

  LentChunk(Engine engine, ByteBuffer bytes, @Nullable Runnable onReturn) {
    this.engine = engine;
    this.bytes = bytes;
    this.onReturn = onReturn;
  }

  /**
   * The chunk's remaining bytes, which any thread may use until {@link #release}. They are a copy
   * if the source cannot wait that long.
   *
   * @throws IllegalStateException if {@code doWrite} has returned, or this was called before
   */
  public ByteBuffer retain() {
    engine.checkThread("LentChunk.retain");
    if (state != State.IN_WRITE) {
      throw new IllegalStateException("retain may be called once, inside doWrite");
    }
    state = State.RETAINED;
    return onReturn == null ? Chunks.copy(bytes) : bytes;
  }

  /**
   * Gives retained bytes back to the source, which may overwrite them at once. Further calls do
   * nothing. A sink that is destroyed need not call it.
   */
  public void release() {
    engine.checkThread("LentChunk.release");
    endIf(State.RETAINED);
  }

  void writeReturned() {
    endIf(State.IN_WRITE);
  }

  private void endIf(State expected) {
    if (state == expected) {
      state = State.ENDED;
      if (onReturn != null) {
        onReturn.run();
      }
    }
  }
}
