package io.phaseloop.reactor;

import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Scannable;
import reactor.core.scheduler.Scheduler;

/** A view of a scheduler that is chosen at each call. Disposing it only tells its maker. */
final class SchedulerView implements Scheduler, Scannable, Supplier<Scheduler> {
  private final Supplier<Scheduler> target;
  private final Runnable onDispose;

  SchedulerView(Supplier<Scheduler> target, Runnable onDispose) {
    this.target = target;
    this.onDispose = onDispose;
  }

  /** Unwraps it, in the way of Reactor's own shared schedulers. */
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
    // The default would choose now.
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
