package io.phaseloop.internal.pool;

import org.jspecify.annotations.Nullable;

/**
 * Ties a series of jobs to one thread: whichever is free for the first. Until the release, that
 * thread is <em>reserved</em>, and takes others' jobs only if the lane has no other to give them.
 * One job of the series may be queued at a time. Thread-safe.
 */
public final class Affinity {
  // Written under the lock of the LaneThreads.
  volatile @Nullable PoolThread thread;
  boolean released;

  public Affinity() {}
}
