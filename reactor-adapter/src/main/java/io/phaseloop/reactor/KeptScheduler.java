package io.phaseloop.reactor;

import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Scannable;
import reactor.core.scheduler.Scheduler;

/** A view of a scheduler that was there before an install. Disposing it only tells its maker. */
final class KeptScheduler implements Scheduler, Scannable, Supplier<Scheduler> {
  private final Scheduler kept;
  private final Runnable onDispose;

  KeptScheduler(Scheduler kept, Runnable onDispose) {
    this.kept = kept;
    this.onDispose = onDispose;
  }

  /** Unwraps it, in the way of Reactor's own shared schedulers. */
  @Override
  public Scheduler get() {
    return kept;
  }

  @Override
  public Disposable schedule(Runnable task) {
    return kept.schedule(task);
  }

  @Override
  public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
    return kept.schedule(task, delay, unit);
  }

  @Override
  public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
    return kept.schedulePeriodically(task, delay, period, unit);
  }

  @Override
  public Worker createWorker() {
    return kept.createWorker();
  }

  @Override
  public long now(TimeUnit unit) {
    return kept.now(unit);
  }

  @Override
  public void dispose() {
    onDispose.run();
  }

  @Override
  public boolean isDisposed() {
    return kept.isDisposed();
  }

  @Override
  @SuppressWarnings("rawtypes") // Reactor's signature.
  public @Nullable Object scanUnsafe(Attr key) {
    return Scannable.from(kept).scanUnsafe(key);
  }
}
