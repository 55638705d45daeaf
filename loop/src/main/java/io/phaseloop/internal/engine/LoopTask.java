package io.phaseloop.internal.engine;

/** A callback that wants to know if the loop ends without running it. */
public abstract class LoopTask implements Runnable {
  protected LoopTask() {}

  /** Called in place of {@link #run()} when the loop has ended. */
  protected void abandon() {}
}
