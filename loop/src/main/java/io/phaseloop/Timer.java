package io.phaseloop;

/**
 * A timer from {@link Loop#setTimeout} or {@link Loop#setInterval}. Any thread may cancel it; the
 * other methods belong to the loop's thread.
 */
public sealed interface Timer permits Timeout {
  /**
   * Stops the timer for good and frees its callback at once. On the loop's thread that works up to
   * the moment the callback runs; from another, the callback may already be starting.
   */
  void cancel();

  /**
   * Starts the delay again from now. That revives a timer that has fired, not a cancelled one. As
   * in Node, it changes nothing inside an interval's own callback.
   */
  Timer refresh();

  /** Makes the timer keep {@link Loop#run} alive, as it does at first. A flag, not a count. */
  Timer ref();

  /** Lets {@link Loop#run} end without waiting. The timer still fires if the loop lasts. */
  Timer unref();

  boolean hasRef();
}
