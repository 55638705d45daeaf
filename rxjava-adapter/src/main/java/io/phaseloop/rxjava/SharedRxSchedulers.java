package io.phaseloop.rxjava;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.StockThread;
import io.phaseloop.internal.support.Installs;
import io.phaseloop.internal.support.OwnLoops;
import io.phaseloop.internal.support.TaskPool;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.functions.Function;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Swaps RxJava's shared schedulers, through the handlers that it asks on every look-up. */
final class SharedRxSchedulers {
  private static final Installs<Install> INSTALLS =
      new Installs<>(SharedRxSchedulers::activate, SharedRxSchedulers::restore);

  /**
   * One install. A test's also replaces {@code io()}, and ignores the user's handlers.
   *
   * @param isDefault whether {@code computation()} is on loops of its own
   */
  private record Install(
      InstalledScheduler computation,
      InstalledScheduler single,
      @Nullable Scheduler io,
      boolean isDefault) {}

  /**
   * Our scheduler handler. It passes our scheduler to the user's handler that it has replaced,
   * which may wrap it or return another.
   */
  private record Handler(
      @Nullable Scheduler scheduler,
      @Nullable Function<? super Scheduler, ? extends Scheduler> replaced,
      boolean asksReplaced)
      implements Function<Scheduler, Scheduler> {
    static Handler over(
        @Nullable Function<? super Scheduler, ? extends Scheduler> present,
        @Nullable Scheduler scheduler,
        boolean asksReplaced) {
      return new Handler(
          scheduler, present instanceof Handler ours ? ours.replaced : present, asksReplaced);
    }

    @Override
    public Scheduler apply(Scheduler stock) throws Throwable {
      if (scheduler instanceof InstalledScheduler installed && installed.stock != stock) {
        installed.stock = stock;
      }
      Scheduler chosen = scheduler == null ? stock : scheduler;
      return asksReplaced && replaced != null ? replaced.apply(chosen) : chosen;
    }
  }

  /**
   * A scheduler of an install. {@code Schedulers.shutdown()} and {@code start()} reach only the
   * latest one, so it passes them on to those of outer installs, and to the stock one.
   */
  private static final class InstalledScheduler extends LoopRxScheduler {
    private final boolean isSingle;

    /** The scheduler that this one hides. */
    volatile @Nullable Scheduler stock;

    InstalledScheduler(Supplier<TaskPool> maker, boolean isSingle) {
      super(maker);
      this.isSingle = isSingle;
    }

    @Override
    public void start() {
      tellAll(LoopRxScheduler::startOwn, Scheduler::start);
    }

    @Override
    public void shutdown() {
      tellAll(LoopRxScheduler::shutDownOwn, Scheduler::shutdown);
    }

    private void tellAll(Consumer<LoopRxScheduler> ours, Consumer<Scheduler> others) {
      ours.accept(this);
      List<InstalledScheduler> inForce =
          INSTALLS.inForce().stream()
              .map(install -> isSingle ? install.single() : install.computation())
              .toList();
      Scheduler hidden = stock;
      if (inForce.contains(this)) {
        inForce.forEach(ours);
        if (hidden != null) {
          others.accept(hidden);
        }
      }
    }
  }

  private SharedRxSchedulers() {}

  /** With no loops, {@code computation()} gets its own. Nested installs share those. */
  static Disposable install(@Nullable List<Loop> loops) {
    OwnLoops.warmUp();
    synchronized (INSTALLS) {
      InstalledScheduler computation =
          loops == null
              ? new InstalledScheduler(SharedRxSchedulers::ownComputation, false)
              : new InstalledScheduler(
                  () -> new TaskPool(loops, computationLoops(loops.size()), RxTasks.ON_FAILURE),
                  false);
      InstalledScheduler single = new InstalledScheduler(SharedRxSchedulers::ownSingle, true);
      for (Install other : INSTALLS.inForce()) {
        computation = loops == null && other.isDefault() ? other.computation() : computation;
        single = other.io() == null ? other.single() : single;
      }
      Install install = new Install(computation, single, null, loops == null);
      Runnable undo = INSTALLS.push(install);
      Runnable unshare = Installs.share(loops == null ? List.of() : loops);
      return Disposable.fromRunnable(
          () -> {
            unshare.run();
            undo(install, undo);
          });
    }
  }

  /** Puts all three on a test's loop and its pool. */
  static Disposable install(Loop test, Scheduler io) {
    List<Loop> loops = List.of(test);
    return Disposable.fromRunnable(
        INSTALLS.push(new Install(on(loops, false), on(loops, true), io, false)));
  }

  private static void undo(Install install, Runnable undo) {
    synchronized (INSTALLS) {
      undo.run();
      List<Install> others = INSTALLS.inForce();
      if (others.stream().noneMatch(other -> other.computation() == install.computation())) {
        install.computation().restartable.retire(SharedRxSchedulers::ownComputation, () -> false);
      }
      if (others.stream().noneMatch(other -> other.single() == install.single())) {
        install.single().restartable.retire(SharedRxSchedulers::ownSingle, () -> false);
      }
    }
  }

  private static InstalledScheduler on(List<Loop> loops, boolean isSingle) {
    return new InstalledScheduler(() -> new TaskPool(loops, RxTasks.ON_FAILURE), isSingle);
  }

  private static TaskPool ownComputation() {
    int cores = Runtime.getRuntime().availableProcessors();
    int wanted = Integer.getInteger("rx3.computation-threads", 0);
    int size = wanted > 0 ? Math.min(wanted, cores) : cores;
    return new TaskPool(computationLoops(size), RxTasks.ON_FAILURE);
  }

  private static TaskPool ownSingle() {
    return new TaskPool(
        loops("single-phaseloop-rxjava", 1, "rx3.single-priority"), RxTasks.ON_FAILURE);
  }

  private static OwnLoops computationLoops(int size) {
    return loops("computation-phaseloop-%d", size, "rx3.computation-priority");
  }

  private static OwnLoops loops(String name, int size, String priorityProperty) {
    int wanted = Integer.getInteger(priorityProperty, Thread.NORM_PRIORITY);
    int priority = Math.max(Thread.MIN_PRIORITY, Math.min(wanted, Thread.MAX_PRIORITY));
    return new OwnLoops(name, size, StockThread.RXJAVA, priority);
  }

  /**
   * A scheduler that the user's init handler has made is left in place, unless loops were named.
   */
  private static void activate(Install install) {
    Scheduler io = install.io();
    boolean asksUsersHandler = io == null;
    boolean keepsComputation =
        install.isDefault() && RxJavaPlugins.getInitComputationSchedulerHandler() != null;
    boolean keepsSingle = asksUsersHandler && RxJavaPlugins.getInitSingleSchedulerHandler() != null;
    RxJavaPlugins.setComputationSchedulerHandler(
        Handler.over(
            RxJavaPlugins.getComputationSchedulerHandler(),
            keepsComputation ? null : install.computation(),
            asksUsersHandler));
    RxJavaPlugins.setSingleSchedulerHandler(
        Handler.over(
            RxJavaPlugins.getSingleSchedulerHandler(),
            keepsSingle ? null : install.single(),
            asksUsersHandler));
    if (io == null) {
      restoreIo();
    } else {
      RxJavaPlugins.setIoSchedulerHandler(
          Handler.over(RxJavaPlugins.getIoSchedulerHandler(), io, false));
    }
  }

  /** A handler that the user has set since is left in place. */
  private static void restore() {
    if (RxJavaPlugins.getComputationSchedulerHandler() instanceof Handler ours) {
      RxJavaPlugins.setComputationSchedulerHandler(ours.replaced());
    }
    if (RxJavaPlugins.getSingleSchedulerHandler() instanceof Handler ours) {
      RxJavaPlugins.setSingleSchedulerHandler(ours.replaced());
    }
    restoreIo();
  }

  private static void restoreIo() {
    if (RxJavaPlugins.getIoSchedulerHandler() instanceof Handler ours) {
      RxJavaPlugins.setIoSchedulerHandler(ours.replaced());
    }
  }
}
