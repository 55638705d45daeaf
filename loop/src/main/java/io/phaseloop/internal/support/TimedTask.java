package io.phaseloop.internal.support;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Interrupts;
import io.phaseloop.internal.timer.SharedTimers;
import io.phaseloop.internal.timer.TimerNode;
import io.phaseloop.internal.util.Nanos;
import org.jspecify.annotations.Nullable;

/**
 * A scheduler's delayed or periodic task, and its handle. A period is a fixed rate, so late runs
 * catch up. Any thread may dispose it; its links are guarded by the loop's {@link SharedTimers}.
 */
public abstract class TimedTask extends TimerNode {
  /** The period of a task that runs once. A period of zero repeats without delay. */
  public static final long ONCE = -1;

  final TaskGroup group;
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
    if (isResident()) {
      group.pool.countResident(1);
    }
  }

  @Override
  public final void run() {
    if (mayMove()) {
      group.noteTimerFired();
    }
    Interrupts interrupts = group.pool.announce(this);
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
      if (interrupts != null) {
        interrupts.end();
      }
      if (!again || !repeat()) {
        abandon();
      }
    }
  }

  private boolean repeat() {
    if (isRetired() || !group.isOpen()) {
      return false;
    }
    if (periodNanos == 0) {
      return engine().timers().scheduleNow(this);
    }
    engine().timers().setAt(this, Nanos.after(deadlineNanos(), periodNanos));
    return true;
  }

  public final void dispose() {
    if (!isRetired()) {
      if (isResident()) {
        leavePool();
      }
      body = null;
      if (!engine().timers().cancel(this) && !group.interruptIfRunning(this)) {
        group.noteCancel();
      }
    }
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
  protected final boolean isObsolete() {
    return isDisposed();
  }

  @Override
  protected final boolean mayMove() {
    return !group.isWorker && periodNanos == ONCE && group.pool.sharesWork() && group.isOpen();
  }

  @Override
  protected final boolean entering() {
    boolean listed = group.list(this);
    body = listed ? body : null;
    return listed;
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
    body = null;
    retire();
  }

  final boolean isTimed(long delayNanos) {
    return delayNanos > 0 || periodNanos > 0;
  }

  private boolean isResident() {
    return periodNanos != ONCE && !group.isWorker;
  }

  private synchronized void leavePool() {
    if (body != null) {
      body = null;
      group.pool.countResident(-1);
    }
  }

  final boolean hasBody() {
    return body != null;
  }

  final void dropFrom(SharedTimers store) {
    body = null;
    store.drop(this);
  }

  /** For a draining pool: returns true if the pool must wait for this timer. */
  final boolean awaitOrDropFrom(SharedTimers store) {
    if (periodNanos == ONCE) {
      awaited = true;
    } else {
      dropFrom(store);
    }
    return awaited;
  }

  private Engine engine() {
    return group.home();
  }
}
