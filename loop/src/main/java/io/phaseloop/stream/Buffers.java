package io.phaseloop.stream;

/** What the bridge does with elements of a publisher that are {@link java.nio.ByteBuffer}s. */
public enum Buffers {
  /**
   * Copies each inside {@code onNext}. This is right for any publisher, also one that recycles its
   * buffers, as Reactor Netty does.
   */
  COPY,

  /** Takes each for good. The publisher must never use the buffer or its bytes again. */
  KEEP
}
