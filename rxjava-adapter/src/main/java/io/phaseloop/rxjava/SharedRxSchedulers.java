package io.phaseloop.rxjava;

import io.phaseloop.adapter.Installs;
import io.phaseloop.adapter.SharedLoops;
import io.phaseloop.adapter.TaskPool.Placement;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.functions.Function;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import org.jspecify.annotations.Nullable;

/** Swaps RxJava's shared schedulers, through the handlers that it asks on every look-up. */
final class SharedRxSchedulers {
  private static final Installs<Shared> INSTALLS =
      new Installs<>(SharedRxSchedulers::activate, SharedRxSchedulers::restore);

  /** One install. Only a test's replaces {@code io()}. */
  private record Shared(Scheduler computation, Scheduler single, @Nullable Scheduler io) {}

  /** One of our handlers, with the user's that it replaced. */
  private record Swap(
      Scheduler scheduler, @Nullable Function<? super Scheduler, ? extends Scheduler> replaced)
      implements Function<Scheduler, Scheduler> {
    static Swap over(
        @Nullable Function<? super Scheduler, ? extends Scheduler> present, Scheduler scheduler) {
      return new Swap(scheduler, present instanceof Swap ours ? ours.replaced : present);
    }

    @Override
    public Scheduler apply(Scheduler stock) {
      return scheduler;
    }
  }

  private SharedRxSchedulers() {}

  static Disposable install(Scheduler computation) {
    Scheduler single = new LoopRxScheduler(() -> SharedLoops.single("rxjava"), Placement.SPREAD);
    return install(computation, single, null);
  }

  static Disposable install(Scheduler computation, Scheduler single, @Nullable Scheduler io) {
    return Disposable.fromRunnable(INSTALLS.push(new Shared(computation, single, io)));
  }

  private static void activate(Shared shared) {
    RxJavaPlugins.setComputationSchedulerHandler(
        Swap.over(RxJavaPlugins.getComputationSchedulerHandler(), shared.computation()));
    RxJavaPlugins.setSingleSchedulerHandler(
        Swap.over(RxJavaPlugins.getSingleSchedulerHandler(), shared.single()));
    Scheduler io = shared.io();
    if (io == null) {
      restoreIo();
    } else {
      RxJavaPlugins.setIoSchedulerHandler(Swap.over(RxJavaPlugins.getIoSchedulerHandler(), io));
    }
  }

  /** A handler that the user has set since is left in place. */
  private static void restore() {
    if (RxJavaPlugins.getComputationSchedulerHandler() instanceof Swap ours) {
      RxJavaPlugins.setComputationSchedulerHandler(ours.replaced());
    }
    if (RxJavaPlugins.getSingleSchedulerHandler() instanceof Swap ours) {
      RxJavaPlugins.setSingleSchedulerHandler(ours.replaced());
    }
    restoreIo();
  }

  private static void restoreIo() {
    if (RxJavaPlugins.getIoSchedulerHandler() instanceof Swap ours) {
      RxJavaPlugins.setIoSchedulerHandler(ours.replaced());
    }
  }
}
