package io.phaseloop.reactor.internal;

import static java.util.Objects.requireNonNull;

import io.netty.util.HashedWheelTimer;
import io.netty.util.Timeout;
import io.netty.util.Timer;
import io.netty.util.TimerTask;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Lettuce's stock timer, except that cancelling a timeout lets go of its task at once.
 *
 * <p>Each Redis command sets a timeout, whose task leads to the command's subscriber and so to the
 * whole request. Netty's timer keeps a cancelled timeout until its next tick, up to 100 ms later.
 * Every collection would therefore copy thousands of finished requests, which takes a busy service
 * up to a tenth of its CPU time. Thread-safe.
 */
final class ReleasingTimer extends HashedWheelTimer {
  private static final TimerTask RELEASED = timeout -> {};

  private ReleasingTimer() {
    super(new DefaultThreadFactory("lettuce-timer", true));
  }

  /** Starting waits for the timer's thread, so it is not left to the first command on a loop. */
  static Timer started() {
    ReleasingTimer timer = new ReleasingTimer();
    timer.start();
    return timer;
  }

  @Override
  public Timeout newTimeout(TimerTask task, long delay, TimeUnit unit) {
    Entry entry = new Entry(requireNonNull(task, "task"));
    entry.inWheel = super.newTimeout(entry, delay, unit);
    return entry;
  }

  /** The task that the wheel holds, and the timeout that the caller holds. */
  private final class Entry implements TimerTask, Timeout {
    // Neither is volatile. The wheel's queue makes the task visible to the timer's thread, which
    // never runs a timeout whose cancel has succeeded.
    private TimerTask task;
    private @Nullable Timeout inWheel;

    Entry(TimerTask task) {
      this.task = task;
    }

    @Override
    public void run(Timeout expired) throws Exception {
      inWheel = expired; // This may come before newTimeout has returned.
      task.run(this);
    }

    @Override
    public boolean cancel() {
      boolean cancelled = requireNonNull(inWheel).cancel();
      if (cancelled) {
        task = RELEASED;
      }
      return cancelled;
    }

    @Override
    public Timer timer() {
      return ReleasingTimer.this;
    }

    @Override
    public TimerTask task() {
      return task;
    }

    @Override
    public boolean isExpired() {
      return requireNonNull(inWheel).isExpired();
    }

    @Override
    public boolean isCancelled() {
      return requireNonNull(inWheel).isCancelled();
    }
  }
}
