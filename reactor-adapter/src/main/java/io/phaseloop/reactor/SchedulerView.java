package io.phaseloop.reactor;

import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Scannable;
import reactor.core.scheduler.Scheduler;

/**
 * Forwards each call to a scheduler that is chosen anew at that call. Disposing the view runs a
 * callback, and leaves the target to that.
 */
final class SchedulerView implements Scheduler, Scannable, Supplier<Scheduler> {
  private final Supplier<Scheduler> target;
  private final Runnable onDispose;

  SchedulerView(Supplier<Scheduler> target, Runnable onDispose) {
    this.target = target;
    this.onDispose = onDispose;
  }

  /** The present target. Reactor's own shared schedulers can be unwrapped in the same way. */
  @Override
  public Scheduler get() {
    return target.get();
  }

  @Override
  public Disposable schedule(Runnable task) {
    return get().schedule(task);
  }

  @Override
  public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
    return get().schedule(task, delay, unit);
  }

  @Override
  public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
    return get().schedulePeriodically(task, delay, period, unit);
  }

  @Override
  public Worker createWorker() {
    return get().createWorker();
  }

  @Override
  public long now(TimeUnit unit) {
    return get().now(unit);
  }

  @Override
  public void init() {
    // Reactor calls this at once, and the default would create the target before its first use.
  }

  @Override
  @SuppressWarnings("deprecation") // It still restarts a stock scheduler.
  public void start() {
    get().start();
  }

  @Override
  public void dispose() {
    onDispose.run();
  }

  @Override
  public boolean isDisposed() {
    return get().isDisposed();
  }

  @Override
  @SuppressWarnings("rawtypes") // Reactor's signature.
  public @Nullable Object scanUnsafe(Attr key) {
    return Scannable.from(get()).scanUnsafe(key);
  }
}
