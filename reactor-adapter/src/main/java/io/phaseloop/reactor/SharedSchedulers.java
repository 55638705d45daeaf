package io.phaseloop.reactor;

import static io.phaseloop.reactor.SchedulerSettings.isAskedBy;

import io.phaseloop.Loop;
import io.phaseloop.internal.config.Settings;
import io.phaseloop.internal.engine.NettyVersion;
import io.phaseloop.internal.engine.StockThread;
import io.phaseloop.internal.support.Installs;
import io.phaseloop.internal.support.OwnLoops;
import io.phaseloop.internal.support.TaskPool;
import io.phaseloop.reactor.internal.ReactorThreadMarker;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.Loggers;

/**
 * The factory that swaps Reactor's shared schedulers. It serves private schedulers too, whose
 * arguments may be the very same, so it looks at who asks. Those come from the factory that was
 * there before.
 */
final class SharedSchedulers implements Schedulers.Factory {
  private static final String PARALLEL_NAME = "parallel-phaseloop-%d";

  private static final Installs<Choice> INSTALLS =
      new Installs<>(SharedSchedulers::activate, SharedSchedulers::restore);

  // Nested installs share these, as they would share the stock threads.
  private static final Slot PARALLEL = new Slot(SharedSchedulers::ownParallel, true);
  private static final Slot SINGLE = new Slot(SharedSchedulers::ownSingle, true);

  private static final SharedElastic ELASTIC = new SharedElastic();

  /** What was there before the first install. Guarded by {@link #INSTALLS}. */
  private static @Nullable Before before;

  private record Before(Schedulers.Snapshot snapshot, Schedulers.Factory factory) {}

  /** One install. A test's has all three on its own loop and pool. */
  private record Choice(Slot parallel, Slot single, @Nullable Loop test) {}

  private final Map<?, ?> decorators = SchedulerSettings.decorators();
  private final Choice choice;
  private final Schedulers.Factory former;

  private SharedSchedulers(Choice choice, Schedulers.Factory former) {
    this.choice = choice;
    this.former = former;
  }

  static Disposable install() {
    NettyVersion.require();
    OwnLoops.warmUp();
    return install(new Choice(PARALLEL, SINGLE, null));
  }

  static Disposable install(List<Loop> parallel) {
    Slot shared =
        new Slot(
            () -> new TaskPool(parallel, loops(PARALLEL_NAME, parallel.size()), TaskErrors.RULE),
            false);
    Disposable undo = install(new Choice(shared, SINGLE, null));
    return Disposables.composite(undo, Installs.share(parallel)::run);
  }

  /** Puts all three on a test's loop and its pool. */
  static Disposable install(Loop test) {
    return install(new Choice(on(test), on(test), test));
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

  private static Disposable install(Choice choice) {
    Runnable undo;
    synchronized (INSTALLS) {
      if (before == null
          && choice.test() == null
          && (keepsStockElastic(SchedulerSettings.factory())
              || Schedulers.DEFAULT_BOUNDED_ELASTIC_ON_VIRTUAL_THREADS
              || !SchedulerSettings.decorators().isEmpty())) {
        ELASTIC.keepStock();
      }
      undo = INSTALLS.push(choice);
    }
    new ReactorThreadMarker().mark();
    return Disposables.composite(() -> undo(choice, undo));
  }

  private static void undo(Choice choice, Runnable undo) {
    synchronized (INSTALLS) {
      undo.run();
      List<Choice> others = INSTALLS.inForce();
      // Reactor disposes this one when it is next told to shut down. It starts no thread.
      BooleanSupplier isOver = Schedulers.single()::isDisposed;
      if (others.isEmpty()) {
        ELASTIC.retire(isOver);
      }
      if (choice.test() != null) {
        return;
      }
      if (others.stream().noneMatch(other -> other.parallel() == choice.parallel())) {
        choice.parallel().retire(SharedSchedulers::ownParallel, isOver);
      }
      if (others.stream().noneMatch(other -> other.single() == choice.single())) {
        choice.single().retire(SharedSchedulers::ownSingle, isOver);
      }
    }
  }

  private static void activate(Choice choice) {
    Before first = before;
    Schedulers.Factory former = first == null ? SchedulerSettings.factory() : first.factory();
    // Unlike setFactory, this disposes nothing: assembled pipelines keep working.
    Schedulers.Snapshot snapshot =
        Schedulers.setFactoryWithSnapshot(new SharedSchedulers(choice, former));
    if (first == null) {
      before = new Before(snapshot, former);
    }
    Schedulers.boundedElastic(); // Caches the view, so that a shutdown finds it.
  }

  /** {@code Schedulers.shutdownNow()} cannot see what an install has set aside. */
  private static void passOnShutdown() {
    if (!isAskedBy("cache")) {
      ELASTIC.dispose();
    }
    if (isAskedBy("shutdownNow") && !isAskedBy("setFactory")) {
      for (Choice each : INSTALLS.inForce()) {
        each.parallel().dispose();
        each.single().dispose();
      }
      INSTALLS.whileUndone(Schedulers::shutdownNow);
    }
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
    return takesOver("parallel", "newParallel", choice.parallel())
        ? choice.parallel().scheduler()
        : former.newParallel(size, threads);
  }

  @Override
  public Scheduler newSingle(ThreadFactory threads) {
    return takesOver("single", "newSingle", choice.single())
        ? choice.single().scheduler()
        : former.newSingle(threads);
  }

  @Override
  public Scheduler newBoundedElastic(int cap, int queueCap, ThreadFactory threads, int ttlSeconds) {
    if (!isAskedBy("boundedElastic")) {
      return former.newBoundedElastic(cap, queueCap, threads, ttlSeconds);
    }
    return elastic(
        keepsStockElastic(former) ? null : ELASTIC.lane(cap, queueCap, ttlSeconds),
        () -> former.newBoundedElastic(cap, queueCap, threads, ttlSeconds));
  }

  private static boolean keepsStockElastic(Schedulers.Factory factory) {
    return !Settings.BOUNDED_ELASTIC.get()
        || SchedulerSettings.overrides(factory, "newBoundedElastic");
  }

  /** Only the shared scheduler is made this way: Reactor has no public method for it. */
  @Override
  public Scheduler newThreadPerTaskBoundedElastic(int cap, int queueCap, ThreadFactory threads) {
    return elastic(null, () -> former.newThreadPerTaskBoundedElastic(cap, queueCap, threads));
  }

  /**
   * Reactor asks anew after each change of factory, and disposes the answer at a shutdown. A stock
   * scheduler decorates each thread that it starts, so decorators count whenever they are added.
   */
  private Scheduler elastic(@Nullable Scheduler lane, Supplier<Scheduler> stockMaker) {
    Loop test = choice.test();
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
    if (!isAskedBy(shared)) {
      return false;
    }
    boolean hasFactory = SchedulerSettings.overrides(former, factoryMethod);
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
        // Reactor also disposes the scheduler of a thread that loses the race for first use.
        scheduler = new LoopScheduler(maker, () -> !isAskedBy("cache"));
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
        taken.life.retire(standIn, isOver);
      }
    }

    private synchronized @Nullable LoopScheduler take() {
      LoopScheduler taken = scheduler;
      scheduler = null;
      return taken;
    }
  }
}
