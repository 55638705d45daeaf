package io.phaseloop.stream;

/** What a pipe does with its sink when it is over. */
public enum AtEnd {
  /** Ends the sink after the last chunk, and destroys it after a failure. */
  END_SINK,

  /**
   * Leaves the sink open either way, for more to be written. The pipe is done when the sink has
   * taken the last chunk, which may still be in its buffer.
   */
  KEEP_SINK_OPEN
}
