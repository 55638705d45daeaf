package io.phaseloop.tck.schedulers;

import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import reactor.core.Disposable;
import reactor.core.scheduler.Scheduler;

/** A Reactor scheduler, for the tests that both libraries share. */
record ReactorPool(Scheduler scheduler) implements Tasks.Pool {
  /** The scheduler behind the wrapper that keeps users from disposing a shared one. */
  Scheduler unwrapped() {
    return scheduler instanceof Supplier<?> wrapper && wrapper.get() instanceof Scheduler inner
        ? inner
        : scheduler;
  }

  @Override
  public Disposable now(Runnable task) {
    return scheduler.schedule(task);
  }

  @Override
  public Disposable after(Runnable task, long delay, TimeUnit unit) {
    return scheduler.schedule(task, delay, unit);
  }

  @Override
  public Disposable every(Runnable task, long delay, long period, TimeUnit unit) {
    return scheduler.schedulePeriodically(task, delay, period, unit);
  }

  @Override
  public Tasks worker() {
    return new Worker(scheduler.createWorker());
  }

  @Override
  public long clock(TimeUnit unit) {
    return scheduler.now(unit);
  }

  @Override
  public void dispose() {
    unwrapped().dispose();
  }

  private record Worker(Scheduler.Worker worker) implements Tasks {
    @Override
    public Disposable now(Runnable task) {
      return worker.schedule(task);
    }

    @Override
    public Disposable after(Runnable task, long delay, TimeUnit unit) {
      return worker.schedule(task, delay, unit);
    }

    @Override
    public Disposable every(Runnable task, long delay, long period, TimeUnit unit) {
      return worker.schedulePeriodically(task, delay, period, unit);
    }

    @Override
    public void dispose() {
      worker.dispose();
    }

    @Override
    public boolean isDisposed() {
      return worker.isDisposed();
    }
  }
}
