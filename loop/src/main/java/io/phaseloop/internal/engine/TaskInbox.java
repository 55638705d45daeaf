package io.phaseloop.internal.engine;

import io.phaseloop.internal.handoff.Inbox;
import io.phaseloop.internal.handoff.InboxGate;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.util.Ring;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The inbox of tasks. Only the loop can take an item out of the lock-free queue, so while one
 * callback holds the loop, cancelled tasks would pile up there without limit. When producers find
 * the loop stuck, later tasks therefore go to an overflow list, from which any thread can remove
 * cancelled ones under the gate's lock. Everything in the queue is older than everything in that
 * list.
 */
final class TaskInbox extends Inbox<Object> {
  /** Looking at the loop's progress costs a cache miss, so one offer in this many does it. */
  private static final int OFFERS_PER_LOOK = 256;

  /** Longer than a sleeping loop takes to wake. */
  private static final long STUCK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private final InboxGate gate;

  /** Written under the gate's lock, which also guards its content and the next field. */
  private volatile @Nullable Ring<Object> overflow;

  private int cancelsSinceSweep;

  // The loop's progress when a producer last checked. Producers race to write these, which at worst
  // starts an overflow early or late.
  private volatile long takenAtLook = -1;
  private volatile long lookedAtNanos;

  TaskInbox(InboxGate gate) {
    super(gate);
    this.gate = gate;
  }

  @Override
  public boolean offer(Object task) {
    return overflow == null ? super.offer(task) : offerToOverflow(task);
  }

  @Override
  public boolean isEmpty() {
    return super.isEmpty() && overflow == null;
  }

  @Override
  public int size() {
    Ring<Object> list = overflow;
    return super.size() + (list == null ? 0 : list.estimatedSize());
  }

  @Override
  public void collect(Consumer<? super Object> taker) {
    super.collect(taker);
    Ring<Object> rest;
    synchronized (gate) {
      rest = overflow;
      overflow = null;
    }
    for (Object task; rest != null && (task = rest.poll()) != null; ) {
      taker.accept(task);
    }
  }

  boolean overflows() {
    return overflow != null;
  }

  /** Moves the overflow to the loop's empty ring, if all that is older has been taken. */
  void endOverflow(Ring<Object> local) {
    synchronized (gate) {
      Ring<Object> list = overflow;
      if (list != null && super.isEmpty()) {
        local.swap(list);
        overflow = null;
      }
    }
  }

  /** Called after a task that can be cancelled was offered. Any thread. */
  void lookForStall() {
    if ((offers() & (OFFERS_PER_LOOK - 1)) != 0 || overflow != null) {
      return;
    }
    long taken = polls();
    long nowNanos = System.nanoTime();
    if (taken != takenAtLook) {
      lookedAtNanos = nowNanos;
      takenAtLook = taken;
    } else if (nowNanos - lookedAtNanos >= STUCK_NANOS) {
      startOverflow();
    }
  }

  /**
   * Notes that a queued task was cancelled. The overflow is swept once cancels reach half its size,
   * so the cost per cancel is constant.
   */
  void noteCancel() {
    if (overflow != null) {
      synchronized (gate) {
        Ring<Object> list = overflow;
        if (list != null && 2 * ++cancelsSinceSweep > list.size()) {
          sweep();
        }
      }
    }
  }

  /** Drops the cancelled tasks of the overflow. Any thread. */
  void sweep() {
    synchronized (gate) {
      Ring<Object> list = overflow;
      cancelsSinceSweep = 0;
      if (list != null) {
        list.removeIf(LoopTask::isObsolete);
      }
    }
  }

  /**
   * The caller must ring the doorbell afterwards: the loop may have just emptied the queue and be
   * going to sleep, and only it can end the overflow.
   */
  private void startOverflow() {
    synchronized (gate) {
      if (overflow == null && !gate.isShut()) {
        overflow = new Ring<>();
      }
    }
  }

  private boolean offerToOverflow(Object task) {
    synchronized (gate) {
      Ring<Object> list = overflow;
      if (list == null || gate.isShut()) {
        return super.offer(task);
      }
      list.add(task);
      return true;
    }
  }
}
