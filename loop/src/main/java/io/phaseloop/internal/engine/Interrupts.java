package io.phaseloop.internal.engine;

import io.phaseloop.internal.handoff.Backoff;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.util.VarHandles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Lets other threads interrupt the task that a loop is running, and never a later one. The loop
 * publishes a task here and then checks whether it was cancelled; a canceller marks the task and
 * then reads what is published. So at least one of the two sees the other's write.
 */
public final class Interrupts {
  private static final VarHandle RUNNING =
      VarHandles.handle(MethodHandles.lookup(), "running", Object.class);

  /** Replaces the task while its interrupt is being sent. {@link #end()} waits until it is gone. */
  private static final Object SENDING = new Object();

  private volatile @Nullable Object running;

  /** Written by the loop before it announces a task. */
  private @Nullable Thread thread;

  Interrupts() {}

  /** Announces a task, on the loop's thread. */
  public void begin(LoopTask task) {
    Thread own = Thread.currentThread();
    if (thread != own) {
      thread = own;
    }
    running = task;
  }

  /** No interrupt arrives after this, and none is left pending. The loop's thread only. */
  public void end() {
    for (int tries = 0; ; tries++) {
      Object task = running;
      if (task == null) {
        return;
      }
      if (task != SENDING && RUNNING.compareAndSet(this, task, (Object) null)) {
        Thread.interrupted();
        return;
      }
      Backoff.pause(tries);
    }
  }

  /** The task that may be interrupted now. Any thread. */
  public @Nullable LoopTask running() {
    for (int tries = 0; ; tries++) {
      Object task = running;
      if (task != SENDING) {
        return (LoopTask) task;
      }
      Backoff.pause(tries);
    }
  }

  /** Interrupts the loop's thread if it is running this task. Any thread. */
  public void interrupt(LoopTask task) {
    if (running == task && RUNNING.compareAndSet(this, (Object) task, SENDING)) {
      try {
        if (thread != null) {
          thread.interrupt();
        }
      } finally {
        running = task;
      }
    }
  }
}
