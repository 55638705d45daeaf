package io.phaseloop.stream;

/** What writes to a stream on someone's behalf, and waits for its room: a pipe or a publisher. */
interface Feeder {
  /** The sink has room again, after it had said that it was full. */
  void sinkDrained();

  /** The sink has finished or is destroyed. It may be called more than once. */
  void sinkStopped();

  /** Whether it will end the sink with no more data from outside. */
  default boolean isAboutToEndSink() {
    return false;
  }

  /** Whether its outcome says that its writes are done, with no end of the sink to wait for. */
  default boolean awaitsWrites() {
    return false;
  }
}
