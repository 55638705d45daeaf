package io.phaseloop.internal.support;

import io.phaseloop.internal.engine.Interrupts;
import io.phaseloop.internal.handoff.LoopTask;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler's immediate task, and its handle. Thread-safe. A cancel that races with the start may
 * lose either way, so neither needs an atomic operation, unless the task can be interrupted.
 */
public abstract class Task extends LoopTask {
  final TaskGroup group;

  /**
   * The worker's previous task, so that disposing the worker can find its tasks. Cleared when this
   * one runs. Threads race to write these links; a lost link only keeps a cancelled task's body
   * until its turn.
   */
  @Nullable Task earlier;

  /**
   * Null once the task has run or been cancelled. Not volatile, since a volatile field's handle
   * checks the type of each value, and that shows in a task's few nanoseconds.
   */
  private @Nullable Runnable body;

  protected Task(TaskGroup group, Runnable body) {
    this.group = group;
    this.body = body;
  }

  @Override
  public final void run() {
    if (!group.isPlain) {
      runWithCare();
      return;
    }
    Runnable action = group.isDisposed() ? null : body;
    try {
      if (action != null) {
        action.run();
      }
    } catch (Throwable error) {
      group.pool.onFailure.report(error);
    } finally {
      forgetBody();
    }
  }

  private void runWithCare() {
    earlier = null;
    Interrupts interrupts = group.pool.announce(this);
    Runnable action = group.isDisposed() ? null : body;
    LongTasks learner = group.pool.longTasks;
    try {
      if (action != null && learner != null) {
        learner.run(action);
      } else if (action != null) {
        action.run();
      }
    } catch (Throwable error) {
      group.pool.onFailure.report(error);
    } finally {
      forgetBody();
      if (interrupts != null) {
        interrupts.end();
      }
    }
  }

  @Override
  protected final void abandon() {
    forgetBody();
  }

  /**
   * Also unlinks the cancelled tasks before this one, which would otherwise stay reachable after
   * the queue drops them.
   */
  @Override
  protected final boolean isObsolete() {
    Task before = earlier;
    while (before != null && before.body == null) {
      before = before.earlier;
    }
    earlier = before;
    return isDisposed();
  }

  public final void dispose() {
    if (hasBody()) {
      forgetBody();
      if (!group.interruptIfRunning(this)) {
        group.noteCancel();
      }
    }
  }

  public final boolean isDisposed() {
    boolean over = body == null;
    VarHandle.acquireFence();
    return over || group.isDisposed();
  }

  final boolean hasProvedLong(LongTasks learner) {
    return learner.hasProvedLong(body);
  }

  /** Null once the task has run or been cancelled. */
  protected final @Nullable Runnable body() {
    return body;
  }

  final boolean hasBody() {
    return body != null;
  }

  final void forgetBody() {
    VarHandle.releaseFence(); // Whoever sees the task over also sees what it did.
    body = null;
  }
}
