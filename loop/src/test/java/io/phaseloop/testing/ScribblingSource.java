package io.phaseloop.testing;

import io.phaseloop.stream.HighWaterMark;
import io.phaseloop.stream.ReadableStream;
import java.nio.ByteBuffer;

/** Lends some bytes from one direct buffer, and wipes that as soon as each loan is over. */
public final class ScribblingSource extends ReadableStream<ByteBuffer> {
  /** Around the sizes at which a socket changes how it writes. */
  private static final int[] SIZES = {100, 70_000, 262_144, 65_536, 263_000, 20_000, 300_000};

  private final ByteBuffer memory = ByteBuffer.allocateDirect(300_000);
  private final byte[] zeros = new byte[memory.capacity()];
  private final ByteBuffer rest;
  private int loans;

  public ScribblingSource(byte[] bytes) {
    super(HighWaterMark.bytes());
    rest = ByteBuffer.wrap(bytes);
  }

  @Override
  protected void doRead() {
    int size = Math.min(rest.remaining(), SIZES[loans++ % SIZES.length]);
    if (size == 0) {
      pushEnd();
    } else if (!canLend()) {
      destroy(new AssertionError("The sink does not borrow"));
    } else {
      lend(memory.clear().put(rest.array(), rest.position(), size).flip());
      rest.position(rest.position() + size);
      memory.clear().put(zeros);
    }
  }
}
