package io.phaseloop.bench.http;

/** How a service that is under measurement gets its threads. */
public enum SetUp {
  /** Each library with its defaults. */
  STOCK,
  /** Stock in a second JVM. How far it is from the first shows the noise of a run. */
  CONTROL,
  /** Stock, with an I/O thread per core and Netty's flush consolidation on Redis's connection. */
  TUNED,
  /** Swapped in, with no setting. */
  DEFAULT,
  /** On shared loops, each with a Redis connection of its own. */
  SHARED
}
