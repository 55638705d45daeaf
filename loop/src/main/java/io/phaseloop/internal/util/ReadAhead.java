package io.phaseloop.internal.util;

/**
 * How far a stage may work ahead of its consumer. Working ahead keeps the pool busy, but all of it
 * is held if the consumer stops. So the allowance starts small, grows with what the consumer has
 * taken, and shrinks each time it keeps the stage waiting. Not thread-safe.
 */
public final class ReadAhead {
  /**
   * The allowance grows this slowly because the kernel accepts some megabytes for a socket whose
   * peer reads nothing, and that must not pass for a fast consumer.
   */
  private static final int TAKEN_PER_BYTE_AHEAD = 64;

  private static final long LONG_WAIT_NANOS = 10_000_000;

  private final int leastBytes;
  private final int mostBytes;
  private int bytes;
  private boolean full;
  private long fullSinceNanos;

  public ReadAhead(int leastBytes, int mostBytes) {
    this.leastBytes = leastBytes;
    this.mostBytes = mostBytes;
    this.bytes = leastBytes;
  }

  /** The present allowance. */
  public int bytes() {
    return bytes;
  }

  /** Whether the stage's output takes more. */
  public boolean hasRoom() {
    return !full;
  }

  /** Notes a chunk of output, and what {@code push} said to it. */
  public void pushed(int size, boolean hasRoom) {
    bytes = Math.min(mostBytes, bytes + (size + TAKEN_PER_BYTE_AHEAD - 1) / TAKEN_PER_BYTE_AHEAD);
    if (!hasRoom && !full) {
      fullSinceNanos = System.nanoTime();
    }
    full = !hasRoom;
  }

  /** Notes a call of {@code doRead}. */
  public void asked() {
    if (full && System.nanoTime() - fullSinceNanos > LONG_WAIT_NANOS) {
      bytes = Math.max(leastBytes, bytes / 2);
    }
    full = false;
  }
}
