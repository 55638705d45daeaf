package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * A timer as the store sees it. {@link #run()} is called when it is due. The loop's thread owns
 * every field but the state; a thread that sets a timer writes the deadline and the sequence before
 * it queues it.
 */
public abstract class TimerNode extends LoopTask {
  /** Known to the loop: in the store, or running. */
  static final int ADMITTED = 0;

  /** On its way from another thread. */
  static final int QUEUED = 1;

  static final int CANCELLED = 2;

  static final short NOT_STORED = -1;

  /** The sequence of a timer from another thread, until it first enters the store. */
  static final long ON_ITS_WAY = -1;

  private static final VarHandle STATE = Fields.handle(MethodHandles.lookup(), "state", int.class);

  long deadlineNanos;

  /** Breaks ties between equal deadlines. */
  long sequence;

  short slot = NOT_STORED;
  int index;
  boolean unreferenced;
  private volatile int state;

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
    return state == CANCELLED;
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

  /**
   * Whether the timer stays behind the missed runs of a periodic one of its kind, as on a stock
   * scheduler. Only this kind may be set for a time that has passed.
   */
  protected boolean waitsForMissedRuns() {
    return false;
  }

  /** Called as the timer enters the store. Returning false keeps it out. */
  protected boolean entering() {
    return true;
  }

  /** Called when the timer has left the store, due or not. */
  protected void left() {}

  final void setState(int next) {
    STATE.setRelease(this, next);
  }

  final int swapState(int next) {
    return (int) STATE.getAndSet(this, next);
  }

  final boolean tryAdmit() {
    return state == QUEUED && STATE.compareAndSet(this, QUEUED, ADMITTED);
  }

  final boolean isBefore(TimerNode other) {
    return isBefore(other.deadlineNanos, other.sequence);
  }

  final boolean isBefore(long otherDeadlineNanos, long otherSequence) {
    return deadlineNanos < otherDeadlineNanos
        || (deadlineNanos == otherDeadlineNanos && sequence < otherSequence);
  }
}
