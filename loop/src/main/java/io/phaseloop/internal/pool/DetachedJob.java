package io.phaseloop.internal.pool;

import java.util.function.IntSupplier;

/** A job that no loop waits for. */
public final class DetachedJob extends Job {
  private final Runnable task;

  public DetachedJob(Runnable task) {
    this.task = task;
  }

  @Override
  protected void work() {
    task.run();
  }

  @Override
  protected void handBack(IntSupplier backlog) {}

  @Override
  public void run() {}
}
