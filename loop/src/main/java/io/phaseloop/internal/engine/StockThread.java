package io.phaseloop.internal.engine;

/**
 * The kind of stock thread that a loop stands in for. Each library refuses to block on its own
 * threads only, and so it must be with their stand-ins.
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
