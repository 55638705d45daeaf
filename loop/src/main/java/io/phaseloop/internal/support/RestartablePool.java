package io.phaseloop.internal.support;

import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler's life: its present {@link TaskPool}, a new one after each restart, and a stand-in
 * for the pipelines that outlive an install and its loops. Thread-safe.
 */
public final class RestartablePool {
  private record Retirement(Supplier<TaskPool> standIn, BooleanSupplier isOver) {}

  // Written under the lock.
  private Supplier<TaskPool> maker;
  private volatile TaskPool pool;
  private volatile @Nullable Retirement retirement;

  public RestartablePool(Supplier<TaskPool> maker) {
    this.maker = maker;
    this.pool = maker.get();
  }

  public TaskPool pool() {
    TaskPool present = pool;
    Retirement retired = retirement;
    return retired == null ? present : afterRetirement(retired);
  }

  /** Starts anew after a shutdown, and otherwise does nothing. */
  public synchronized void restart() {
    if (!pool.isOpen()) {
      renew();
    }
  }

  /**
   * Notes that the library no longer knows this scheduler, though pipelines may. Its own loops end
   * whenever they have no work.
   *
   * @param standIn makes a pool of its own, should the user close the loops that it is on
   * @param isOver tells that the library has shut down its schedulers since, and so this one too
   */
  public synchronized void retire(Supplier<TaskPool> standIn, BooleanSupplier isOver) {
    retirement = new Retirement(standIn, isOver);
    pool.retire(isOver);
  }

  private TaskPool afterRetirement(Retirement retired) {
    if (pool.isOpen() && pool.isShutDown()) {
      synchronized (this) {
        if (pool.isOpen() && pool.isShutDown()) {
          maker = retired.standIn();
          renew();
        }
      }
    }
    return pool;
  }

  private void renew() {
    TaskPool fresh = maker.get();
    Retirement retired = retirement;
    if (retired != null) {
      fresh.retire(retired.isOver());
    }
    pool = fresh;
  }
}
