package io.phaseloop.internal.engine;

import io.phaseloop.internal.handoff.LoopTask;

/**
 * The loop's half of a job that runs on another thread. {@link #run()} is called in the poll phase;
 * {@link #abandon()}, on either thread, if the loop ended first.
 */
public abstract class Completion extends LoopTask {
  /** The poll phase during which the job began, if any. */
  long startedInPoll;

  protected Completion() {}
}
