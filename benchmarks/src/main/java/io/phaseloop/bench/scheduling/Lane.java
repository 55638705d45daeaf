package io.phaseloop.bench.scheduling;

/** One thread that runs tasks and timers, behind whichever API is being measured. */
interface Lane {
  void submit(Runnable task);

  /** Returns what {@link #cancel} takes. */
  Object setTimer(Runnable task, int delayMillis);

  void cancel(Object timer);
}
