package io.phaseloop.internal.netty;

import io.netty.util.concurrent.DefaultPromise;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.ScheduledFuture;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.TimerNode;
import io.phaseloop.internal.engine.Timers;
import io.phaseloop.internal.util.Nanos;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.Delayed;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A task scheduled through Netty's view, kept in the loop's one timer store. Thread-safe. */
final class NettyTimer<V> extends DefaultPromise<V> implements ScheduledFuture<V> {
  private final Node node = new Node();
  private final Timers timers;

  /** Zero for a task that runs once. */
  private final long periodNanos;

  private final boolean fixedRate;
  private @Nullable Callable<V> task;

  private NettyTimer(
      EventExecutor view, Timers timers, Callable<V> task, long periodNanos, boolean fixedRate) {
    super(view);
    this.timers = timers;
    this.task = task;
    this.periodNanos = periodNanos;
    this.fixedRate = fixedRate;
  }

  static ScheduledFuture<?> once(EventExecutor view, Engine engine, Runnable task, long delay) {
    return once(view, engine, Executors.callable(task), delay);
  }

  static <V> ScheduledFuture<V> once(
      EventExecutor view, Engine engine, Callable<V> task, long delayNanos) {
    return new NettyTimer<>(view, engine.timers(), task, 0, false).start(engine, delayNanos);
  }

  static ScheduledFuture<?> repeating(
      EventExecutor view,
      Engine engine,
      Runnable task,
      long delayNanos,
      long periodNanos,
      boolean fixedRate) {
    Objects.requireNonNull(task, "task");
    if (delayNanos < 0 || periodNanos <= 0) {
      throw new IllegalArgumentException(
          "Expected an initial delay >= 0 and a period > 0, but they are %d ns and %d ns"
              .formatted(delayNanos, periodNanos));
    }
    return new NettyTimer<>(view, engine.timers(), Executors.callable(task), periodNanos, fixedRate)
        .start(engine, delayNanos);
  }

  private ScheduledFuture<V> start(Engine engine, long delayNanos) {
    if (!timers.schedule(node, delayNanos)) {
      throw engine.rejection();
    }
    return this;
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    if (!super.cancel(false)) {
      return false;
    }
    task = null;
    timers.cancel(node);
    return true;
  }

  @Override
  public long getDelay(TimeUnit unit) {
    return unit.convert(Math.max(node.deadline() - timers.nowNanos(), 0), TimeUnit.NANOSECONDS);
  }

  @Override
  public int compareTo(Delayed other) {
    if (other instanceof NettyTimer<?> timer && timer.timers == timers) {
      return Long.compare(node.deadline(), timer.node.deadline());
    }
    return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
  }

  private final class Node extends TimerNode {
    long deadline() {
      return deadlineNanos();
    }

    @Override
    public void run() {
      Callable<V> body = task;
      if (body == null || isDone()) {
        return;
      }
      try {
        if (periodNanos > 0) {
          body.call();
          long fromNanos = fixedRate ? deadlineNanos() : timers.nowNanos();
          timers.setAt(this, Nanos.after(fromNanos, periodNanos));
        } else if (setUncancellable()) {
          task = null;
          trySuccess(body.call());
        }
      } catch (Throwable error) {
        task = null;
        tryFailure(error);
      }
    }

    @Override
    protected void abandon() {
      cancel(false);
    }
  }
}
