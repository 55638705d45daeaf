package io.phaseloop.internal.engine;

/** Runs a test's loop on a virtual clock, in place of the engine's own run and sleep. */
public interface TestDriver {
  /** Called in the poll phase, where a real loop would wait. */
  void poll();

  /** How many tasks the test has running on the pool that no promise stands for. Any thread. */
  int detachedJobs();
}
