package io.phaseloop.internal.support;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.stepping.VirtualTime;
import io.phaseloop.internal.timer.SharedTimers;
import io.phaseloop.internal.util.VarHandles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * Tasks that run on one loop and can be cancelled together: a worker. A pool also keeps its direct
 * tasks in such groups, one for each loop. Thread-safe.
 *
 * <p>Queued tasks look at the group's flag when their turn comes. A worker lists its tasks and
 * timers only so that a cancel frees them at once, even if the loop is stuck.
 */
public class TaskGroup {
  private static final AtomicReferenceFieldUpdater<TaskGroup, @Nullable Engine> HOME =
      AtomicReferenceFieldUpdater.newUpdater(TaskGroup.class, Engine.class, "home");

  private static final VarHandle CANCELLED =
      VarHandles.handle(MethodHandles.lookup(), "cancelled", boolean.class);

  /** How many direct timers a loop fires between two looks at its siblings. */
  private static final int TIMERS_PER_LOOK = 64;

  final TaskPool pool;
  final boolean isWorker;

  /** Whether its tasks are only queued and run: not listed, interrupted, timed or moved. */
  final boolean isPlain;

  /** The index of the loop whose turn it was when the group was made. */
  private final int place;

  /** Decided by the first task. It changes later only if that loop was retired and has ended. */
  private volatile @Nullable Engine home;

  // A canceller sets {@code cancelled} and then reads {@code hadTimers}. A submitter sets {@code
  // hadTimers}, and reads {@code cancelled} as the timer enters the store. So a racing timer is
  // either refused, or found and cancelled.
  private volatile boolean cancelled;
  private volatile boolean hadTimers;

  private @Nullable Task latestTask;

  /** Guarded by the home loop's {@link SharedTimers}. */
  private @Nullable TimedTask latestTimer;

  /** A spare loop may count at the same time. A lost count only delays the look at the siblings. */
  private int timersFired;

  /** A worker. */
  public TaskGroup(TaskPool pool) {
    this.pool = pool;
    this.place = pool.nextTurn();
    this.isWorker = true;
    this.isPlain = false;
    pool.countResident(1);
  }

  /** A group of the pool's direct tasks. */
  TaskGroup(TaskPool pool, int place) {
    this.pool = pool;
    this.place = place;
    this.isWorker = false;
    this.isPlain = !pool.interrupts && pool.longTasks == null;
  }

  /** Queues a task of this group, and returns false if it is refused. */
  public final boolean submit(Task task) {
    Engine engine = home;
    return isOpen() && ((isPlain && engine != null) ? engine.trySchedule(task) : route(task));
  }

  private boolean route(Task task) {
    if (!isWorker && pool.sharesWork()) {
      pool.share(place, task);
      return true;
    }
    if (isWorker) {
      task.earlier = latestTask;
      latestTask = task;
    }
    Engine engine = home;
    LongTasks learner = pool.longTasks;
    if (learner != null && (engine == null || !isWorker) && task.hasProvedLong(learner)) {
      if (!isWorker && learner.spare.size() > 1) {
        learner.spare.share(place, task);
        return true;
      }
      Engine spare = learner.spare.running(place);
      if (isWorker) {
        HOME.compareAndSet(this, null, spare);
        engine = home;
      } else if (spare != null && spare.trySchedule(task)) {
        return true;
      }
    }
    while (engine == null || !engine.trySchedule(task)) {
      if ((engine = nextHome(engine, false)) == null) {
        return false;
      }
    }
    return true;
  }

  /** Schedules a task of this group, and returns false if it is refused. */
  public final boolean submit(TimedTask task, long delayNanos) {
    if (!isOpen()) {
      return false;
    }
    if (!hadTimers) {
      hadTimers = true;
    }
    Engine engine = home;
    while (engine == null
        || !(delayNanos > 0
            ? engine.timers().scheduleShared(task, delayNanos)
            : engine.timers().scheduleNow(task))) {
      if ((engine = nextHome(engine, task.isTimed(delayNanos))) == null) {
        return false;
      }
    }
    return true;
  }

  /** Why a task was refused, or null if the reason is that this group was disposed. */
  public final @Nullable RejectedExecutionException rejection() {
    return cancelled ? null : pool.rejection(home);
  }

  /** Cancels every task, and refuses new ones. */
  public final void dispose() {
    if (cancelled || (boolean) CANCELLED.getAndSet(this, true)) {
      return;
    }
    pool.countResident(-1);
    Engine engine = home;
    if (engine == null) {
      return;
    }
    if (pool.interrupts && !engine.inLoop()) {
      LoopTask running = engine.interrupts().running();
      if (running != null && isOwnAndNotCancelled(running)) {
        engine.interrupts().interrupt(running);
      }
    }
    for (Task task = latestTask; task != null; task = task.earlier) {
      if (task.hasBody()) {
        task.forgetBody();
        engine.scheduling().noteCancel();
      }
    }
    latestTask = null;
    if (hadTimers) {
      engine.timers().shared().submit(this::cancelTimers);
      engine.scheduling().noteCancel(); // A periodic task's first run may be queued as a task.
    }
  }

  public final boolean isDisposed() {
    return cancelled || pool.isCancelled();
  }

  /** About how many of a worker's tasks have not ended. */
  public final int pendingTasks() {
    int count = 0;
    for (Task task = latestTask; task != null; task = task.earlier) {
      count += task.isDisposed() ? 0 : 1;
    }
    for (TimedTask timer = latestTimer; timer != null; timer = timer.earlier) {
      count += timer.isDisposed() ? 0 : 1;
    }
    return count;
  }

  /** See {@link TaskPool#virtualTime()}. */
  public final @Nullable VirtualTime virtualTime() {
    return pool.virtualTime();
  }

  final boolean isOpen() {
    return !cancelled && pool.isOpen();
  }

  /** The loop of a group that has accepted a task. */
  @SuppressWarnings("NullAway") // That task has set it.
  final Engine home() {
    return home;
  }

  /**
   * Ends the cancel of one task as the stock schedulers do: with an interrupt if another thread is
   * running it. Returns whether it is known to be running.
   */
  final boolean interruptIfRunning(LoopTask task) {
    if (!pool.interrupts || cancelled) {
      return false;
    }
    VarHandle.fullFence(); // Orders the caller's cancel before our read of the running task.
    Engine own = Engine.current();
    if (own != null && own.interrupts().running() == task) {
      return true;
    }
    Engine engine = isWorker ? home : pool.loopRunning(task);
    if (engine == null || engine.interrupts().running() != task) {
      return false;
    }
    engine.interrupts().interrupt(task);
    return true;
  }

  final void noteCancel() {
    Engine engine = home;
    if (engine != null) {
      engine.scheduling().noteCancel();
    }
    if (!isWorker) {
      pool.noteSharedCancel(place);
    }
  }

  /**
   * Now and then, looks for overdue timers on the sibling loops. The loops take turns in getting
   * timers, so if many fire here, about as many are due on a sibling, which a long task may be
   * holding up.
   */
  final void noteTimerFired() {
    if (++timersFired % TIMERS_PER_LOOK == 0) {
      pool.relieveHeldLoops();
    }
  }

  /** Returns false if the group is cancelled. */
  final boolean list(TimedTask timer) {
    if (isDisposed()) {
      return false;
    }
    // The pool finds its direct timers in the store, which spares them the list.
    if (isWorker) {
      if (latestTimer != null) {
        latestTimer.later = timer;
        timer.earlier = latestTimer;
      }
      latestTimer = timer;
    }
    return true;
  }

  final void unlist(TimedTask timer) {
    if (!isWorker) {
      return;
    }
    TimedTask earlier = timer.earlier;
    TimedTask later = timer.later;
    if (earlier != null) {
      earlier.later = later;
    }
    if (later != null) {
      later.earlier = earlier;
    } else {
      latestTimer = earlier;
    }
    timer.earlier = null;
    timer.later = null;
  }

  /** The loop to try after one that refused a task, or at first. Null if there is none. */
  private @Nullable Engine nextHome(@Nullable Engine refuser, boolean forTimer) {
    Engine next =
        refuser == null
            ? pool.loopFor(place, forTimer && isWorker)
            : pool.successor(place, refuser);
    if (next == null) {
      return null;
    }
    HOME.compareAndSet(this, refuser, next);
    return home;
  }

  private boolean isOwnAndNotCancelled(LoopTask running) {
    return running instanceof Task task
        ? task.group == this && task.hasBody()
        : running instanceof TimedTask timer && timer.group == this && timer.hasBody();
  }

  private void cancelTimers(SharedTimers timers) {
    while (latestTimer != null) {
      latestTimer.dropFrom(timers);
    }
  }
}
