package io.phaseloop.net;

import io.phaseloop.Promise;

/**
 * What a {@link Cluster} runs on each loop: a {@link Server}, or a protocol's server on top of one.
 * The cluster calls these methods on the loop that made it.
 */
public interface Clusterable {
  /** The server that takes the connections. */
  Server netServer();

  /** Closes {@link #netServer()}, and is fulfilled once the work under way is done. */
  Promise<Void> close();

  /** Destroys every open connection. */
  void closeAllConnections();
}
