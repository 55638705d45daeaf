package io.phaseloop.reactor;

import io.phaseloop.reactor.internal.ByLoop;

/**
 * A connection for each loop of a group. Thread-safe.
 *
 * @param <T> the kind of connection
 */
public final class PerLoop<T> implements AutoCloseable {
  private final ByLoop<T> connections;
  private final Runnable closer;

  PerLoop(ByLoop<T> connections, Runnable closer) {
    this.connections = connections;
    this.closer = closer;
  }

  /** The calling loop's connection. Any other thread gets the first loop's. */
  public T get() {
    return connections.get();
  }

  /** Closes the connections, and leaves the loops running. It waits, except on a loop. */
  @Override
  public void close() {
    closer.run();
  }
}
