package io.phaseloop.adapter;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.VirtualTime;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * Tasks that run on one loop and can be cancelled together: a worker. Thread-safe.
 *
 * <p>Queued tasks look at the group's flag when their turn comes, so only timers are listed. The
 * list belongs to the loop's thread.
 */
public class TaskGroup {
  private static final AtomicReferenceFieldUpdater<TaskGroup, @Nullable Engine> HOME =
      AtomicReferenceFieldUpdater.newUpdater(TaskGroup.class, Engine.class, "home");

  final TaskPool pool;

  /** The loop whose turn it was when the group was made. */
  private final Engine dealt;

  /** Whether the first task may still move the group to the caller's loop. */
  private final boolean movable;

  /** The pool finds the timers of its own groups in the store, which spares them the list. */
  private final boolean listsTimers;

  /** For a movable group, decided by the first task. */
  private volatile @Nullable Engine home;

  // The canceller sets the first and reads the second. The submitter sets the second, and then the
  // loop reads the first. So a timer is either refused or found, even one still on its way.
  private volatile boolean cancelled;
  private volatile boolean hadTimers;

  private @Nullable TimedTask latestTimer;

  /** A worker. */
  public TaskGroup(TaskPool pool) {
    this.pool = pool;
    this.dealt = pool.nextLoop();
    this.movable = pool.keepsTimers();
    this.listsTimers = true;
  }

  /** The group of a pool's direct tasks on one loop. */
  TaskGroup(TaskPool pool, Engine engine) {
    this.pool = pool;
    this.dealt = engine;
    this.movable = false;
    this.listsTimers = false;
  }

  /** Queues a task of this group, and returns false if it is refused. */
  public final boolean submit(Task task) {
    return isOpen() && loop(false).tryExecute(task);
  }

  /** Schedules a task of this group, and returns false if it is refused. */
  public final boolean submit(TimedTask task, long delayNanos) {
    if (!isOpen()) {
      return false;
    }
    Engine engine = loop(task.isTimed(delayNanos));
    if (!hadTimers) {
      hadTimers = true;
    }
    return delayNanos > 0
        ? engine.timers().schedule(task, delayNanos)
        : engine.timers().scheduleNow(task);
  }

  /** Why a task was refused, or null if the reason is that this group was disposed. */
  public final @Nullable RejectedExecutionException rejection() {
    return cancelled ? null : pool.rejection(loop(false));
  }

  /** Cancels every task that has not begun, and refuses new ones. */
  public final void dispose() {
    if (!cancelled) {
      cancelled = true;
      if (hadTimers) {
        loop(true).timers().tidy(this::cancelTimers);
      }
    }
  }

  public final boolean isDisposed() {
    return cancelled || pool.isCancelled();
  }

  /** See {@link TaskPool#virtualTime()}. */
  public final @Nullable VirtualTime virtualTime() {
    return pool.virtualTime();
  }

  final boolean isOpen() {
    return !cancelled && pool.isOpen();
  }

  final Engine loop(boolean forTimer) {
    if (!movable) {
      return dealt;
    }
    Engine engine;
    while ((engine = home) == null) {
      HOME.compareAndSet(this, null, forTimer ? pool.timerLoopOr(dealt) : dealt);
    }
    return engine;
  }

  /** Returns false if the group is cancelled. */
  final boolean list(TimedTask timer) {
    if (isDisposed()) {
      return false;
    }
    if (!listsTimers) {
      return true;
    }
    if (latestTimer != null) {
      latestTimer.later = timer;
      timer.earlier = latestTimer;
    }
    latestTimer = timer;
    return true;
  }

  final void unlist(TimedTask timer) {
    if (!listsTimers) {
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

  private void cancelTimers() {
    while (latestTimer != null) {
      latestTimer.dispose();
    }
  }
}
