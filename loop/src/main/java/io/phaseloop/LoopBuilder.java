package io.phaseloop;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoopGroup;
import io.phaseloop.internal.config.Settings;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.LoopThreads;
import io.phaseloop.internal.engine.NettyVersion;
import io.phaseloop.internal.util.Nanos;
import io.phaseloop.internal.util.Scope;
import io.phaseloop.internal.util.Throwables;
import io.phaseloop.internal.watch.Watchdog;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The options of a loop, from {@link Loop#builder()}. It may be used again; it is not shared. */
public final class LoopBuilder {
  @Nullable Transport transport;
  boolean debug = Settings.DEBUG.get();
  private LongSupplier clock = System::nanoTime;
  @Nullable Consumer<? super Throwable> errorHandler;
  @Nullable WorkerPool pool;
  private boolean daemon;
  private boolean startsOnFirstUse;
  private boolean watched = true;
  private Supplier<@Nullable Duration> stallLimit = () -> Settings.STALL_LIMIT.get().orElse(null);

  LoopBuilder() {
    NettyVersion.require();
    transport = Settings.TRANSPORT.get().map(Transport::load).orElse(null);
  }

  /**
   * Uses this transport and no other. The default is the setting {@code phaseloop.transport}.
   *
   * @throws IllegalStateException if it cannot load here, saying why
   */
  public LoopBuilder transport(Transport transport) {
    requireNonNull(transport, "transport must not be null").checkAvailable();
    this.transport = transport;
    return this;
  }

  /**
   * Times all timers by this clock in place of {@link System#nanoTime()}. It must never go back,
   * and any thread may read it. The loop sleeps in real time, so after moving a virtual clock from
   * another thread, wake the loop with an empty task. For tests, see {@link TestLoop}.
   */
  public LoopBuilder clock(LongSupplier nanoTime) {
    this.clock = requireNonNull(nanoTime, "nanoTime must not be null");
    return this;
  }

  /**
   * Gives this handler every exception and rejection that nobody else handles, on the loop's
   * thread. It is the first {@link Loop#onUncaughtException} listener.
   */
  public LoopBuilder errorHandler(Consumer<? super Throwable> handler) {
    this.errorHandler = requireNonNull(handler, "handler must not be null");
    return this;
  }

  /** Does files, crypto and other jobs in this pool, in place of {@link WorkerPool#shared()}. */
  public LoopBuilder pool(WorkerPool pool) {
    this.pool = requireNonNull(pool, "pool must not be null");
    return this;
  }

  /**
   * Sets whether {@link Loop#keptAliveBy()} tells where each thing was created, and a {@link
   * CodedError} where its operation was started, at the price of a walk of the stack for each
   * timer, promise and stream. The default is the setting {@code phaseloop.debug}.
   */
  public LoopBuilder debug(boolean debug) {
    this.debug = debug;
    return this;
  }

  /** Sets whether the JVM may exit while started loops run. By default it may not. */
  public LoopBuilder daemon(boolean daemon) {
    this.daemon = daemon;
    return this;
  }

  /**
   * Gives each started loop its thread only with its first task, timer or channel, as Netty does.
   * Until then it does not keep the JVM alive, and monitoring does not list it.
   */
  public LoopBuilder startOnFirstUse() {
    startsOnFirstUse = true;
    return this;
  }

  /**
   * Has the watchdog warn when one callback, or one run of ticks and microtasks, holds the loop for
   * this long. That is real time, whatever the loop's {@linkplain #clock clock}. The default is the
   * setting {@code phaseloop.stall-limit}, such as {@code 200ms} or {@code off}, or else a second.
   * Zero is no limit, as {@code off} is.
   */
  public LoopBuilder stallLimit(Duration limit) {
    boolean isOff = requireNonNull(limit, "limit must not be null").isZero();
    if (!isOff && limit.compareTo(Duration.ofMillis(1)) < 0) {
      throw new IllegalArgumentException(
          "stallLimit must be at least 1 ms, or zero for no limit, but is " + limit);
    }
    stallLimit = () -> isOff ? null : limit;
    watched = true;
    return this;
  }

  /** Leaves the loop unwatched: no warnings, no stall table, and no Flight Recorder events. */
  public LoopBuilder withoutWatchdog() {
    watched = false;
    return this;
  }

  /** {@link Loop#run} with these options. */
  public void run(ThrowingConsumer<? super Loop> main) {
    requireNonNull(main, "main must not be null");
    String thread = Thread.currentThread().getName();
    if (Engine.current() != null) {
      throw new IllegalStateException(
          ("Loop.run cannot be nested: thread \"%s\" is running a loop already. Use Loop.current()"
                  + " and chain the work as a promise, or start another loop with Loop.start")
              .formatted(thread));
    }
    LoopThreads.announce();
    Loop loop = new Loop(thread, true, this, clock, null);
    watcher(loop).run();
    // This loop's failures are thrown to the caller, even if that is a job of some request.
    Scope outer = Scope.enter(Scope.withTaker(Scope.current(), null));
    Runnable first = Scope.bind(() -> call(main, loop));
    Scope.enter(null);
    Throwable failure;
    try {
      failure = loop.engine().lifecycle().runHere(loop.asNetty(), first);
    } finally {
      Scope.enter(outer);
    }
    if (failure != null) {
      throw Throwables.unchecked(failure);
    }
  }

  /** {@link Loop#runAndGet} with these options. */
  public <T extends @Nullable Object> T runAndGet(
      ThrowingFunction<? super Loop, ? extends Promise<T>> main) {
    requireNonNull(main, "main must not be null");
    AtomicReference<@Nullable Outcome<T>> outcome = new AtomicReference<>();
    StringBuilder stuck = new StringBuilder();
    run(
        loop -> {
          Promise.attempt(() -> main.apply(loop))
              .whenSettled(
                  value -> outcome.set(new Outcome.Fulfilled<>(value)),
                  error -> {
                    outcome.set(new Outcome.Rejected<>(error));
                    loop.engine().report(error);
                  });
          loop.onExit(
              code -> {
                if (outcome.get() == null) {
                  stuck.append(Liveness.stuckFunctions(loop.engine()));
                }
              });
        });
    if (outcome.get() instanceof Outcome.Fulfilled<T> fulfilled) {
      return fulfilled.value();
    }
    if (outcome.get() instanceof Outcome.Rejected<T> rejected) {
      throw Throwables.unchecked(rejected.reason());
    }
    throw new IllegalStateException(
        "The loop ended with the promise still pending: nothing was left that could settle it. To"
            + " wait for another thread, use Promise.from(CompletionStage)"
            + stuck);
  }

  /** {@link Loop#start} with these options. */
  public Loop start(String name) {
    return start(requireNonNull(name, "name must not be null"), null);
  }

  /** Starts this many loops with these options, on threads named {@code name-1} and so on. */
  public LoopGroup startGroup(String name, int size) {
    requireNonNull(name, "name must not be null");
    if (size < 1) {
      throw new IllegalArgumentException("A group needs at least 1 loop, not " + size);
    }
    return new LoopGroup(name, size, this);
  }

  Loop start(String name, @Nullable EventLoopGroup parent) {
    LoopThreads.announce();
    Loop loop = new Loop(name, false, this, clock, parent);
    if (startsOnFirstUse) {
      loop.engine().lifecycle().startOnFirstUse(loop.asNetty(), daemon, watcher(loop));
    } else {
      watcher(loop).run();
      loop.engine().lifecycle().start(loop.asNetty(), daemon);
    }
    return loop;
  }

  /** What puts a loop under the watchdog. The settings are read now, so a bad one throws here. */
  private Runnable watcher(Loop loop) {
    Duration limit = watched ? stallLimit.get() : null;
    Duration threshold = watched ? Settings.STALL_THRESHOLD.get().orElse(null) : null;
    if (limit == null && threshold == null) {
      return () -> {};
    }
    return () ->
        Watchdog.watch(
            loop.engine(),
            limit == null ? Nanos.NEVER : Nanos.of(limit),
            threshold == null ? Nanos.NEVER : Nanos.of(threshold));
  }

  private static void call(ThrowingConsumer<? super Loop> main, Loop loop) {
    try {
      main.accept(loop);
    } catch (Exception e) {
      Throwables.rethrow(e);
    }
  }
}
