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
  private static final Installs<Choice> INSTALLS =
      new Installs<>(SharedRxSchedulers::activate, SharedRxSchedulers::restore);

  /**
   * One install. Only a test's replaces {@code io()}, and passes over the user's handlers.
   *
   * @param isDefault whether {@code computation()} is on loops of its own
   */
  private record Choice(
      Installed computation, Installed single, @Nullable Scheduler io, boolean isDefault) {}

  /**
   * One of our handlers, in front of the user's that it replaced. That one may wrap the scheduler
   * that it is given, or give another.
   */
  private record Swap(
      @Nullable Scheduler scheduler,
      @Nullable Function<? super Scheduler, ? extends Scheduler> replaced,
      boolean asksReplaced)
      implements Function<Scheduler, Scheduler> {
    static Swap over(
        @Nullable Function<? super Scheduler, ? extends Scheduler> present,
        @Nullable Scheduler scheduler,
        boolean asksReplaced) {
      return new Swap(
          scheduler, present instanceof Swap ours ? ours.replaced : present, asksReplaced);
    }

    @Override
    public Scheduler apply(Scheduler stock) throws Throwable {
      if (scheduler instanceof Installed installed && installed.stock != stock) {
        installed.stock = stock;
      }
      Scheduler chosen = scheduler == null ? stock : scheduler;
      return asksReplaced && replaced != null ? replaced.apply(chosen) : chosen;
    }
  }

  /** {@code Schedulers.shutdown()} sees only the latest install, which must tell the rest. */
  private static final class Installed extends LoopRxScheduler {
    private final boolean isSingle;

    /** The scheduler that this one hides. */
    volatile @Nullable Scheduler stock;

    Installed(Supplier<TaskPool> maker, boolean isSingle) {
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
      List<Installed> inForce =
          INSTALLS.inForce().stream()
              .map(choice -> isSingle ? choice.single() : choice.computation())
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
      Installed computation =
          loops == null
              ? new Installed(SharedRxSchedulers::ownComputation, false)
              : new Installed(
                  () -> new TaskPool(loops, computationLoops(loops.size()), RxTasks.ON_FAILURE),
                  false);
      Installed single = new Installed(SharedRxSchedulers::ownSingle, true);
      for (Choice other : INSTALLS.inForce()) {
        computation = loops == null && other.isDefault() ? other.computation() : computation;
        single = other.io() == null ? other.single() : single;
      }
      Choice choice = new Choice(computation, single, null, loops == null);
      Runnable undo = INSTALLS.push(choice);
      Runnable unshare = Installs.share(loops == null ? List.of() : loops);
      return Disposable.fromRunnable(
          () -> {
            unshare.run();
            undo(choice, undo);
          });
    }
  }

  /** Puts all three on a test's loop and its pool. */
  static Disposable install(Loop test, Scheduler io) {
    List<Loop> loops = List.of(test);
    return Disposable.fromRunnable(
        INSTALLS.push(new Choice(on(loops, false), on(loops, true), io, false)));
  }

  private static void undo(Choice choice, Runnable undo) {
    synchronized (INSTALLS) {
      undo.run();
      List<Choice> others = INSTALLS.inForce();
      if (others.stream().noneMatch(other -> other.computation() == choice.computation())) {
        choice.computation().life.retire(SharedRxSchedulers::ownComputation, () -> false);
      }
      if (others.stream().noneMatch(other -> other.single() == choice.single())) {
        choice.single().life.retire(SharedRxSchedulers::ownSingle, () -> false);
      }
    }
  }

  private static Installed on(List<Loop> loops, boolean isSingle) {
    return new Installed(() -> new TaskPool(loops, RxTasks.ON_FAILURE), isSingle);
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
  private static void activate(Choice choice) {
    Scheduler io = choice.io();
    boolean yields = io == null;
    boolean keepsComputation =
        choice.isDefault() && RxJavaPlugins.getInitComputationSchedulerHandler() != null;
    boolean keepsSingle = yields && RxJavaPlugins.getInitSingleSchedulerHandler() != null;
    RxJavaPlugins.setComputationSchedulerHandler(
        Swap.over(
            RxJavaPlugins.getComputationSchedulerHandler(),
            keepsComputation ? null : choice.computation(),
            yields));
    RxJavaPlugins.setSingleSchedulerHandler(
        Swap.over(
            RxJavaPlugins.getSingleSchedulerHandler(),
            keepsSingle ? null : choice.single(),
            yields));
    if (io == null) {
      restoreIo();
    } else {
      RxJavaPlugins.setIoSchedulerHandler(
          Swap.over(RxJavaPlugins.getIoSchedulerHandler(), io, false));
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
