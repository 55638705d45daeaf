package io.phaseloop.internal.engine;

import io.phaseloop.internal.handoff.Doorbell;
import io.phaseloop.internal.timer.Timers;
import org.jspecify.annotations.Nullable;

/**
 * What schedulers ask of a loop besides running a task: dropping cancelled tasks, and sharing work
 * with its <em>siblings</em>, the other loops of the same scheduler. Any thread may call a method
 * unless it says otherwise.
 */
public final class Scheduling {
  private final Engine engine;
  private final Tasks tasks;
  private final Timers timers;
  private final Doorbell doorbell;
  private final PollPhase poll;

  Scheduling(Engine engine) {
    this.engine = engine;
    this.tasks = engine.tasks();
    this.timers = engine.timers();
    this.doorbell = engine.doorbell();
    this.poll = engine.poll();
  }

  /** The task that is queued next, so that the running one can merge it. The loop's thread only. */
  public @Nullable Object nextTask() {
    return tasks.peek();
  }

  /** Takes out what {@link #nextTask()} has just given. */
  public void skipNextTask() {
    tasks.skip();
  }

  /** Notes that a task from {@link Engine#trySchedule} has become obsolete. */
  public void noteCancel() {
    tasks.noteCancel(engine.inLoop());
  }

  /** Drops the obsolete tasks that have piled up while the loop was stuck. */
  public void sweepTasks() {
    tasks.sweep();
  }

  /**
   * Gives the loop siblings, from its next task on. It then publishes how long it has been at each
   * task, and also runs the tasks of this queue.
   */
  public void join(SharedQueue queue) {
    tasks.join(queue);
    engine.stampsTasks = true;
  }

  public boolean hasSiblings() {
    return tasks.hasSiblings();
  }

  /** For a loop with siblings: how long it has been at its present task. */
  public long busyNanos(long nowNanos) {
    return doorbell.busyNanos(nowNanos);
  }

  /** Starts {@link #busyNanos} anew. The loop's thread only. */
  public void noteProgress() {
    doorbell.announceBusy(System.nanoTime());
  }

  /** For a loop with siblings: whether it is waiting for work. */
  public boolean isIdle() {
    return poll.isIdle();
  }

  public boolean isAsleep() {
    return doorbell.isAsleep();
  }

  /** Has the loop look at its {@link SharedQueue}. */
  public void wakeUp() {
    doorbell.ring();
  }

  /**
   * Frees the cancelled timers of a loop that one callback has held for a while, and has helpers
   * take the tasks and overdue timers that may move.
   */
  public void relieve() {
    SharedQueue queue = tasks.siblings();
    if (queue == null || !queue.helpers.areAvailable()) {
      timers.shared().relieve(timers.nowNanos(), null);
      return;
    }
    timers.shared().relieve(timers.nowNanos(), timer -> queue.add(timer, System.nanoTime()));
    if (!queue.isEmpty()) {
      queue.markStuck();
      doorbell.ring();
      queue.helpers.recruit();
    }
  }
}
