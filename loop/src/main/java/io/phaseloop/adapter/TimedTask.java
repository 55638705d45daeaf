package io.phaseloop.adapter;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.TimerNode;
import io.phaseloop.internal.util.Nanos;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler's delayed or periodic task, and its handle. A period is a fixed rate, so late runs
 * catch up. Any thread may dispose it; the rest belongs to the loop's.
 */
public abstract class TimedTask extends TimerNode {
  /** The period of a task that runs once. A period of zero repeats without delay. */
  public static final long ONCE = -1;

  private final TaskGroup group;
  private final long periodNanos;
  private @Nullable Runnable body;

  /** Whether the pool is draining, and waits for this timer. */
  private boolean awaited;

  @Nullable TimedTask earlier;
  @Nullable TimedTask later;

  protected TimedTask(TaskGroup group, Runnable body, long periodNanos) {
    this.group = group;
    this.body = body;
    this.periodNanos = periodNanos;
  }

  /** Null after a cancel. */
  protected final @Nullable Runnable body() {
    return body;
  }

  @Override
  public final void run() {
    Runnable action = isDisposed() || (periodNanos != ONCE && !group.isOpen()) ? null : body;
    boolean again = action != null && periodNanos != ONCE;
    try {
      if (action != null) {
        action.run();
      }
    } catch (Throwable error) {
      again &= periodNanos > 0 && group.pool.onFailure.keepsRepeating();
      group.pool.onFailure.report(error);
    } finally {
      if (!again || !repeat()) {
        engine().timers().cancel(this);
      }
    }
  }

  private boolean repeat() {
    if (isRetired() || !group.isOpen()) {
      return false;
    }
    if (periodNanos == 0) {
      return engine().tryExecute(this);
    }
    engine().timers().setAt(this, Nanos.after(deadlineNanos(), periodNanos));
    return true;
  }

  public final void dispose() {
    body = null;
    engine().timers().cancel(this);
  }

  public final boolean isDisposed() {
    return isRetired() || group.isDisposed();
  }

  @Override
  public final String describe() {
    String period = periodNanos == ONCE ? "" : " every " + Nanos.inWords(periodNanos);
    return "scheduler's task" + period;
  }

  @Override
  protected final boolean waitsForMissedRuns() {
    return true;
  }

  @Override
  protected final boolean entering() {
    return group.list(this);
  }

  @Override
  protected final void left() {
    group.unlist(this);
    if (awaited) {
      awaited = false;
      group.pool.arriveAfterTasks(engine());
    }
  }

  @Override
  protected final void abandon() {
    dispose();
  }

  final boolean isTimed(long delayNanos) {
    return delayNanos > 0 || periodNanos > 0;
  }

  final boolean belongsTo(TaskPool pool) {
    return group.pool == pool;
  }

  /** For a draining pool: returns true if the pool must wait for this timer. */
  final boolean awaitOrCancel() {
    if (periodNanos == ONCE) {
      awaited = true;
    } else {
      dispose();
    }
    return awaited;
  }

  private Engine engine() {
    return group.loop(true);
  }
}
