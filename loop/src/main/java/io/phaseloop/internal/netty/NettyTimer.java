package io.phaseloop.internal.netty;

import io.netty.util.concurrent.ScheduledFuture;
import io.phaseloop.internal.timer.Timers;
import io.phaseloop.internal.util.Nanos;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.Delayed;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A task of type {@code T} scheduled through Netty's view, in the loop's store. Thread-safe. */
abstract class NettyTimer<T, V extends @Nullable Object> extends LazyFuture<V>
    implements ScheduledFuture<V> {
  private @Nullable T task;

  private NettyTimer(NettyLoop loop, T task) {
    super(loop);
    this.task = Objects.requireNonNull(task, "task must not be null");
  }

  /** Runs the task, and completes the future or sets the timer again. */
  abstract void fire(T task) throws Exception;

  @Override
  public final void run() {
    T due = task;
    if (due == null || isDone()) {
      return;
    }
    try {
      fire(due);
    } catch (Throwable error) {
      promise().tryFailure(error);
      loop.engine().faults().overlooked(error);
    }
    if (isDone()) {
      task = null;
    }
  }

  @Override
  public final String describe() {
    return "Netty timer";
  }

  @Override
  public final boolean cancel(boolean mayInterruptIfRunning) {
    if (!tryCancel()) {
      return false;
    }
    task = null;
    loop.timers().cancel(this);
    return true;
  }

  @Override
  protected final void abandon() {
    cancel(false);
  }

  @Override
  public final long getDelay(TimeUnit unit) {
    long leftNanos = deadlineNanos() - loop.timers().nowNanos();
    return unit.convert(Math.max(leftNanos, 0), TimeUnit.NANOSECONDS);
  }

  @Override
  public final int compareTo(Delayed other) {
    if (other instanceof NettyTimer<?, ?> timer && timer.loop == loop) {
      return Long.compare(deadlineNanos(), timer.deadlineNanos());
    }
    return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
  }

  static final class Running extends NettyTimer<Runnable, @Nullable Void> {
    Running(NettyLoop loop, Runnable task) {
      super(loop, task);
    }

    @Override
    void fire(Runnable task) {
      if (tryBegin()) {
        task.run();
        succeed(null);
      }
    }
  }

  static final class Calling<V extends @Nullable Object> extends NettyTimer<Callable<V>, V> {
    Calling(NettyLoop loop, Callable<V> task) {
      super(loop, task);
    }

    @Override
    void fire(Callable<V> task) throws Exception {
      if (tryBegin()) {
        succeed(task.call());
      }
    }
  }

  static final class Repeating extends NettyTimer<Runnable, @Nullable Void> {
    private final long periodNanos;
    private final boolean fixedRate;

    /**
     * How far the runs are behind their rate. It is kept apart from the deadline, since a deadline
     * in the past would go ahead of every other timer until it had caught up.
     */
    private long lagNanos;

    Repeating(NettyLoop loop, Runnable task, long periodNanos, boolean fixedRate) {
      super(loop, task);
      this.periodNanos = periodNanos;
      this.fixedRate = fixedRate;
    }

    @Override
    void fire(Runnable task) {
      task.run();
      Timers timers = loop.timers();
      long nowNanos = timers.nowNanos();
      long nextNanos = Nanos.after(fixedRate ? deadlineNanos() - lagNanos : nowNanos, periodNanos);
      lagNanos = Math.max(nowNanos - nextNanos, 0);
      timers.setAt(this, nextNanos + lagNanos);
    }
  }
}
