package io.phaseloop.reactor;

import static io.phaseloop.reactor.internal.PrivateMember.isCalledBySchedulers;

import io.phaseloop.Loop;
import io.phaseloop.internal.config.Settings;
import io.phaseloop.internal.engine.NettyVersion;
import io.phaseloop.internal.engine.StockThread;
import io.phaseloop.internal.support.Installs;
import io.phaseloop.internal.support.OwnLoops;
import io.phaseloop.internal.support.TaskPool;
import io.phaseloop.reactor.internal.PrivateMember;
import io.phaseloop.reactor.internal.ReactorThreadMarker;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.Loggers;

/**
 * The factory that swaps Reactor's shared schedulers. Reactor also asks it for private schedulers,
 * such as {@code newParallel}'s, and those requests go on to the factory that was there before.
 */
final class SharedSchedulers implements Schedulers.Factory {
  private static final String PARALLEL_NAME = "parallel-phaseloop-%d";

  private static final Installs<Install> INSTALLS =
      new Installs<>(SharedSchedulers::activate, SharedSchedulers::restore);

  // Nested installs share these, as they would share the stock threads.
  private static final Slot PARALLEL = new Slot(SharedSchedulers::ownParallel, true);
  private static final Slot SINGLE = new Slot(SharedSchedulers::ownSingle, true);

  private static final SharedElastic ELASTIC = new SharedElastic();

  /** What was there before the first install. Guarded by {@link #INSTALLS}. */
  private static @Nullable Original before;

  private record Original(Schedulers.Snapshot snapshot, Schedulers.Factory factory) {}

  /** One install. In a test's, all three shared schedulers are on the test's loop and pool. */
  private record Install(Slot parallel, Slot single, @Nullable Loop test) {}

  private final Map<?, ?> decorators = executorDecorators();
  private final Install install;
  private final Schedulers.Factory former;

  private SharedSchedulers(Install install, Schedulers.Factory former) {
    this.install = install;
    this.former = former;
  }

  static Disposable install() {
    NettyVersion.require();
    OwnLoops.warmUp();
    return install(new Install(PARALLEL, SINGLE, null));
  }

  static Disposable install(List<Loop> parallel) {
    Slot shared =
        new Slot(
            () -> new TaskPool(parallel, loops(PARALLEL_NAME, parallel.size()), TaskErrors.RULE),
            false);
    Disposable undo = install(new Install(shared, SINGLE, null));
    return Disposables.composite(undo, Installs.share(parallel)::run);
  }

  /** Puts all three on a test's loop and its pool. */
  static Disposable install(Loop test) {
    return install(new Install(on(test), on(test), test));
  }

  private static Slot on(Loop loop) {
    return new Slot(() -> new TaskPool(List.of(loop), TaskErrors.RULE), false);
  }

  private static TaskPool ownParallel() {
    return new TaskPool(loops(PARALLEL_NAME, Schedulers.DEFAULT_POOL_SIZE), TaskErrors.RULE);
  }

  private static TaskPool ownSingle() {
    return new TaskPool(loops("single-phaseloop-reactor", 1), TaskErrors.RULE);
  }

  private static OwnLoops loops(String name, int size) {
    return new OwnLoops(name, size, StockThread.REACTOR, Thread.NORM_PRIORITY);
  }

  private static Disposable install(Install install) {
    PrivateMember.Feature.SCHEDULERS.check();
    Runnable undo;
    synchronized (INSTALLS) {
      if (before == null
          && install.test() == null
          && (keepsStockElastic(currentFactory())
              || Schedulers.DEFAULT_BOUNDED_ELASTIC_ON_VIRTUAL_THREADS
              || !executorDecorators().isEmpty())) {
        ELASTIC.keepStock();
      }
      undo = INSTALLS.push(install);
    }
    new ReactorThreadMarker().mark();
    return Disposables.composite(() -> undo(install, undo));
  }

  private static void undo(Install install, Runnable undo) {
    synchronized (INSTALLS) {
      undo.run();
      List<Install> others = INSTALLS.inForce();
      // Pipelines may still hold our schedulers. Those must end at the next shutdownNow(), which
      // we notice by the disposal of the current single(). Asking for that starts no thread.
      BooleanSupplier isOver = Schedulers.single()::isDisposed;
      if (others.isEmpty()) {
        ELASTIC.retire(isOver);
      }
      if (install.test() != null) {
        return;
      }
      if (others.stream().noneMatch(other -> other.parallel() == install.parallel())) {
        install.parallel().retire(SharedSchedulers::ownParallel, isOver);
      }
      if (others.stream().noneMatch(other -> other.single() == install.single())) {
        install.single().retire(SharedSchedulers::ownSingle, isOver);
      }
    }
  }

  private static void activate(Install install) {
    Original first = before;
    Schedulers.Factory former = first == null ? currentFactory() : first.factory();
    // Unlike setFactory, this disposes nothing: assembled pipelines keep working.
    Schedulers.Snapshot snapshot =
        Schedulers.setFactoryWithSnapshot(new SharedSchedulers(install, former));
    if (first == null) {
      before = new Original(snapshot, former);
    }
    Schedulers.boundedElastic(); // Caches the view, so that a shutdown finds it.
  }

  /**
   * Runs when Reactor disposes our {@code boundedElastic()}. {@code Schedulers.shutdownNow()} sees
   * only the current schedulers, so this passes it on to those of outer installs, and to the stock
   * ones. A change of factory calls it too, but must leave those alone.
   */
  private static void passOnShutdown() {
    if (!isLoserOfFirstUse()) {
      ELASTIC.dispose();
    }
    if (isCalledBySchedulers("shutdownNow") && !isCalledBySchedulers("setFactory")) {
      for (Install each : INSTALLS.inForce()) {
        each.parallel().dispose();
        each.single().dispose();
      }
      INSTALLS.whileUndone(Schedulers::shutdownNow);
    }
  }

  /**
   * When threads race for the first use of a shared scheduler, Reactor asks us once for each, and
   * disposes the losers' answers. Ours are all one scheduler, which must live on.
   */
  private static boolean isLoserOfFirstUse() {
    return isCalledBySchedulers("parallel", "single", "boundedElastic");
  }

  private static Schedulers.Factory currentFactory() {
    return PrivateMember.SCHEDULER_FACTORY.get(null);
  }

  /** A live view. */
  private static Map<?, ?> executorDecorators() {
    return PrivateMember.EXECUTOR_DECORATORS.get(null);
  }

  /** Whether a factory has a way of its own to make one kind of scheduler. */
  private static boolean overrides(Schedulers.Factory factory, String method) {
    return Stream.of(factory.getClass().getMethods())
        .filter(each -> each.getName().equals(method))
        .anyMatch(each -> each.getDeclaringClass() != Schedulers.Factory.class);
  }

  private static void restore() {
    if (before != null) {
      // Takes our schedulers out first, or resetFrom would dispose them.
      Schedulers.setFactoryWithSnapshot(new Schedulers.Factory() {});
      Schedulers.resetFrom(before.snapshot());
      before = null;
    }
  }

  @Override
  public Scheduler newParallel(int size, ThreadFactory threads) {
    return takesOver("parallel", "newParallel", install.parallel())
        ? install.parallel().scheduler()
        : former.newParallel(size, threads);
  }

  @Override
  public Scheduler newSingle(ThreadFactory threads) {
    return takesOver("single", "newSingle", install.single())
        ? install.single().scheduler()
        : former.newSingle(threads);
  }

  @Override
  public Scheduler newBoundedElastic(int cap, int queueCap, ThreadFactory threads, int ttlSeconds) {
    if (!isCalledBySchedulers("boundedElastic")) {
      return former.newBoundedElastic(cap, queueCap, threads, ttlSeconds);
    }
    return elastic(
        keepsStockElastic(former) ? null : ELASTIC.lane(cap, queueCap, ttlSeconds),
        () -> former.newBoundedElastic(cap, queueCap, threads, ttlSeconds));
  }

  private static boolean keepsStockElastic(Schedulers.Factory factory) {
    return !Settings.BOUNDED_ELASTIC.get() || overrides(factory, "newBoundedElastic");
  }

  /** Only the shared scheduler is made this way: Reactor has no public method for it. */
  @Override
  public Scheduler newThreadPerTaskBoundedElastic(int cap, int queueCap, ThreadFactory threads) {
    return elastic(null, () -> former.newThreadPerTaskBoundedElastic(cap, queueCap, threads));
  }

  /**
   * Returns a view, because Reactor asks anew after each change of factory and the lane must
   * outlive that. The view goes to a stock scheduler as soon as the user adds an executor
   * decorator, since a stock {@code boundedElastic()} applies late decorators to the threads that
   * it starts afterwards.
   */
  private Scheduler elastic(@Nullable Scheduler lane, Supplier<Scheduler> stockMaker) {
    Loop test = install.test();
    if (test != null) {
      return LoopSchedulers.from(test.pool().blocking());
    }
    // A pipeline keeps the stock scheduler that it has used, also after the undo or a shutdown.
    AtomicReference<@Nullable Scheduler> used = new AtomicReference<>();
    return new SchedulerView(
        () -> {
          if (lane != null && decorators.isEmpty()) {
            return lane;
          }
          Scheduler stock = used.get();
          if (stock == null) {
            stock =
                INSTALLS.inForce().isEmpty()
                    ? Schedulers.boundedElastic()
                    : ELASTIC.stock(stockMaker);
            used.set(stock);
          }
          return stock;
        },
        SharedSchedulers::passOnShutdown);
  }

  /** The user's factory or decorator may carry values between threads, which a loop would lose. */
  private boolean takesOver(String shared, String factoryMethod, Slot slot) {
    if (!isCalledBySchedulers(shared)) {
      return false;
    }
    boolean hasFactory = overrides(former, factoryMethod);
    if (slot.isDefault && (hasFactory || !decorators.isEmpty())) {
      Loggers.getLogger("io.phaseloop")
          .info(
              "phaseloop: {}() is left to the application's {}",
              shared,
              hasFactory ? "Schedulers.Factory" : "executor decorators");
      return false;
    }
    return true;
  }

  /** One shared scheduler, made at first use and again after a shutdown. Thread-safe. */
  private static final class Slot {
    /** Whether the loops are ours, as opposed to named by the user. */
    final boolean isDefault;

    private final Supplier<TaskPool> maker;
    private @Nullable LoopScheduler scheduler;

    Slot(Supplier<TaskPool> maker, boolean isDefault) {
      this.maker = maker;
      this.isDefault = isDefault;
    }

    synchronized Scheduler scheduler() {
      if (scheduler == null || scheduler.isDisposed()) {
        scheduler = new LoopScheduler(maker, () -> !isLoserOfFirstUse());
      }
      return scheduler;
    }

    void dispose() {
      LoopScheduler taken = take();
      if (taken != null) {
        taken.dispose();
      }
    }

    void retire(Supplier<TaskPool> standIn, BooleanSupplier isOver) {
      LoopScheduler taken = take();
      if (taken != null) {
        taken.restartable.retire(standIn, isOver);
      }
    }

    private synchronized @Nullable LoopScheduler take() {
      LoopScheduler taken = scheduler;
      scheduler = null;
      return taken;
    }
  }
}
