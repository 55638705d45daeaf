package io.phaseloop.internal.handoff;

/** A callback that wants to know if the loop ends without running it. */
public abstract class LoopTask implements Runnable {
  /**
   * The task's place among timers, on the loop's clock: a timer's deadline, or when a task was
   * queued. Zero puts a task ahead of every timer. Written before the task is queued.
   */
  public long deadlineNanos;

  protected LoopTask() {}

  /** Called in place of {@link #run()} when the loop has ended. */
  protected void abandon() {}

  /** Whether the task was cancelled, so that a queue may drop it unrun. Any thread. */
  protected boolean isObsolete() {
    return false;
  }

  /** Tells a task that its loop has ended without running it. */
  public static void tellAbandoned(LoopTask task) {
    task.abandon();
  }

  public static boolean isObsolete(Object task) {
    return task instanceof LoopTask known && known.isObsolete();
  }
}
