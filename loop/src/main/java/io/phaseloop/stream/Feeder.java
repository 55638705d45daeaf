package io.phaseloop.stream;

/**
 * A pipe or a publisher that writes to a stream, and must be told when the stream has room or
 * stops.
 */
interface Feeder {
  /** The sink has room again, after it had said that it was full. */
  void sinkDrained();

  /** The sink has finished or is destroyed. It may be called more than once. */
  void sinkStopped();

  /** Whether it will end the sink with no more data from outside. */
  default boolean isAboutToEndSink() {
    return false;
  }

  /**
   * Whether it leaves the sink open, and so reports success only once its writes have completed.
   */
  default boolean awaitsWrites() {
    return false;
  }
}
