package io.phaseloop.reactor;

import static java.util.Objects.requireNonNull;

import io.phaseloop.reactor.internal.PoolAffinity;
import io.phaseloop.reactor.internal.PrivateMember;
import io.r2dbc.pool.ConnectionPool;

/** R2DBC's pool on shared loops. It needs r2dbc-pool, which this library does not bring. */
@SuppressWarnings("exports") // Whoever calls this requires the pool already.
public final class LoopR2dbc {
  private LoopR2dbc() {}

  /**
   * Has the pool give each request a connection of the request's own loop, where one is free. The
   * pool's limits, timeouts and metrics are unchanged. A request that waits may be overtaken by at
   * most 32 later ones. Thread-safe.
   *
   * @return the same pool
   * @throws IllegalStateException if this version of the pool cannot be changed
   */
  public static ConnectionPool preferOwnLoop(ConnectionPool pool) {
    requireNonNull(pool, "pool must not be null");
    PrivateMember.Feature.R2DBC_POOLS.check();
    PoolAffinity.install(PrivateMember.R2DBC_POOL.get(pool), loop -> {});
    return pool;
  }
}
