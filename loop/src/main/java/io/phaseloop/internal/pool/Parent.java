package io.phaseloop.internal.pool;

import org.jspecify.annotations.Nullable;

/** A running job, as the submitter of other jobs that it may be going to wait for. Immutable. */
public final class Parent {
  /** Set while a loop runs a function on a job's behalf. */
  private static final ThreadLocal<@Nullable Parent> REPRESENTED = new ThreadLocal<>();

  private final Worker worker;
  private final long step;

  private Parent(Worker worker) {
    this.worker = worker;
    this.step = worker.step();
  }

  /** The job that this thread is running or acting for, if any. */
  public static @Nullable Parent current() {
    return Thread.currentThread() instanceof Worker worker ? new Parent(worker) : REPRESENTED.get();
  }

  /** Runs an action on this thread, and takes the jobs that it submits for this job's children. */
  public void represent(Runnable action) {
    REPRESENTED.set(this);
    try {
      action.run();
    } finally {
      REPRESENTED.remove();
    }
  }

  boolean isRunningIn(Crew crew) {
    return worker.crew == crew && worker.step() == step;
  }
}
