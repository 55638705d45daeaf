package io.phaseloop.tck.schedulers;

import io.reactivex.rxjava3.core.Scheduler;
import java.util.concurrent.TimeUnit;
import reactor.core.Disposable;

/** An RxJava scheduler, for the tests that both libraries share. */
record RxPool(Scheduler scheduler) implements Tasks.Pool {
  @Override
  public Disposable now(Runnable task) {
    return new Handle(scheduler.scheduleDirect(task));
  }

  @Override
  public Disposable after(Runnable task, long delay, TimeUnit unit) {
    return new Handle(scheduler.scheduleDirect(task, delay, unit));
  }

  @Override
  public Disposable every(Runnable task, long delay, long period, TimeUnit unit) {
    return new Handle(scheduler.schedulePeriodicallyDirect(task, delay, period, unit));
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
    scheduler.shutdown();
  }

  /** RxJava's disposable as Reactor's. */
  record Handle(io.reactivex.rxjava3.disposables.Disposable handle) implements Disposable {
    @Override
    public void dispose() {
      handle.dispose();
    }

    @Override
    public boolean isDisposed() {
      return handle.isDisposed();
    }
  }

  private record Worker(Scheduler.Worker worker) implements Tasks {
    @Override
    public Disposable now(Runnable task) {
      return new Handle(worker.schedule(task));
    }

    @Override
    public Disposable after(Runnable task, long delay, TimeUnit unit) {
      return new Handle(worker.schedule(task, delay, unit));
    }

    @Override
    public Disposable every(Runnable task, long delay, long period, TimeUnit unit) {
      return new Handle(worker.schedulePeriodically(task, delay, period, unit));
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
