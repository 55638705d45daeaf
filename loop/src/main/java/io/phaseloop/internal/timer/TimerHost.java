package io.phaseloop.internal.timer;

import io.phaseloop.internal.handoff.LoopTask;

/** What timers need from their loop. Any thread may call a method unless it says otherwise. */
public interface TimerHost {
  boolean inLoop();

  /** Whether the loop ends once nothing keeps it alive. */
  boolean endsWhenIdle();

  boolean isClosing();

  /** In debug mode, notes where users' code is setting this timer. */
  void noteOrigin(Object timer);

  /** Runs a timer, and then the ticks and microtasks that follow it. The loop's thread only. */
  void fire(TimerNode timer);

  /** Whether any task is queued. The loop's thread only. */
  boolean hasTasks();

  /**
   * Like {@link #hasTasks()}, without the tasks that a spare loop may take, which all have a stamp.
   * Another thread may ask, and get a stale answer.
   */
  boolean hasOwnTasks();

  /** Queues a task that may be cancelled, and returns false if the loop has closed. */
  boolean offerCancellable(LoopTask task);

  /** Says whether a shared timer is set, in which case queued tasks need a time stamp. */
  void sharedTimersSet(boolean any);
}
