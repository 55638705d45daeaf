package io.phaseloop.tck.schedulers;

import java.util.concurrent.TimeUnit;
import reactor.core.Disposable;

/** A scheduler or a worker of either library. Disposing a scheduler shuts it down. */
interface Tasks extends Disposable {
  Disposable now(Runnable task);

  Disposable after(Runnable task, long delay, TimeUnit unit);

  Disposable every(Runnable task, long delay, long period, TimeUnit unit);

  /** A scheduler. */
  interface Pool extends Tasks {
    Tasks worker();

    long clock(TimeUnit unit);
  }
}
