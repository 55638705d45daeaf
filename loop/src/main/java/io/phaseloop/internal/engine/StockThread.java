package io.phaseloop.internal.engine;

/**
 * The kind of stock thread that a loop replaces. Each library refuses to block only on its own
 * threads, so on a replacement only that library may refuse, or code that worked before would fail.
 */
public enum StockThread {
  /** None: the user made the loop, and every library refuses to block on it. */
  NONE,
  /** Reactor's or Reactor Netty's. */
  REACTOR,
  RXJAVA,
  /** A plain Netty loop, as a database driver makes. */
  NETTY
}
