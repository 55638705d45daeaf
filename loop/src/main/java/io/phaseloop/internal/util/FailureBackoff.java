package io.phaseloop.internal.util;

/**
 * Leaves out tries of something optional, such as a spin, while it keeps failing: one after the
 * first failure, and twice as many after each that follows. Not thread-safe.
 */
public final class FailureBackoff {
  private final int mostSkips;
  private int skipsLeft;
  private int skipsAfterFailure = 1;

  public FailureBackoff(int mostSkips) {
    this.mostSkips = mostSkips;
  }

  /** Whether to leave this try out. */
  public boolean skips() {
    if (skipsLeft == 0) {
      return false;
    }
    skipsLeft--;
    return true;
  }

  /** Notes how a try went. */
  public void note(boolean succeeded) {
    skipsLeft = succeeded ? 0 : skipsAfterFailure;
    skipsAfterFailure = succeeded ? 1 : Math.min(2 * skipsAfterFailure, mostSkips);
  }
}
