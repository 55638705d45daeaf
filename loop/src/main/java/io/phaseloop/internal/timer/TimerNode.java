package io.phaseloop.internal.timer;

import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.util.VarHandles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * A timer as the store sees it. {@link #run()} is called when it is due. Any thread may retire it.
 * The other fields belong to the loop's thread or, for a shared timer, to whoever holds the lock of
 * {@link SharedTimers}; a thread that sets a new timer writes them before it hands the timer over.
 */
public abstract class TimerNode extends LoopTask {
  static final short NOT_STORED = -1;

  private static final VarHandle RETIRED =
      VarHandles.handle(MethodHandles.lookup(), "retired", boolean.class);

  /** Breaks ties between equal deadlines. */
  long sequence;

  short slot = NOT_STORED;
  int index;
  boolean unreferenced;

  /** Whether it lives in {@link SharedTimers}. Decided when it is first set. */
  boolean shared;

  private volatile boolean retired;

  protected TimerNode() {}

  /** What kind of timer it is, for people. */
  public String describe() {
    return "timer";
  }

  /** When the timer is, or last was, due, on the loop's clock. */
  protected final long deadlineNanos() {
    return deadlineNanos;
  }

  /** Whether the timer will never run again. */
  protected final boolean isRetired() {
    return retired;
  }

  /** Keeps the timer from being set again. One that is in a store needs a cancel instead. */
  protected final void retire() {
    RETIRED.setRelease(this, true);
  }

  protected final boolean isReferenced() {
    return !unreferenced;
  }

  /**
   * Whether, when due, the timer goes behind tasks that are waiting. Executors promise that: a
   * timeout must not beat the result that was queued in time.
   */
  protected boolean waitsForTasks() {
    return true;
  }

  /** Whether another loop may run this shared timer, if it is overdue on its own. */
  protected boolean mayMove() {
    return false;
  }

  /** Called as a shared timer enters the store. Returning false keeps it out. */
  protected boolean entering() {
    return true;
  }

  /** Called when a shared timer has left the store, due or not. */
  protected void left() {}

  final boolean isBefore(TimerNode other) {
    return isBefore(other.deadlineNanos, other.sequence);
  }

  final boolean isBefore(long otherDeadlineNanos, long otherSequence) {
    return deadlineNanos < otherDeadlineNanos
        || (deadlineNanos == otherDeadlineNanos && sequence < otherSequence);
  }
}
