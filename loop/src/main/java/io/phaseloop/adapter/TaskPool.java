package io.phaseloop.adapter;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.TimerNode;
import io.phaseloop.internal.engine.VirtualTime;
import io.phaseloop.internal.netty.NettyLoop;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One scheduler's view of some loops: it decides which loop gets a task, and can be shut down
 * without touching the loops or anyone else's tasks on them. Thread-safe.
 */
public final class TaskPool {
  /** Where a delayed task goes. Immediate tasks are always spread. */
  public enum Placement {
    /** To the next loop in turn, as in the stock pools. */
    SPREAD,
    /** To the loop that asks for it, if that is one of the pool's. */
    KEEP_TIMERS
  }

  /** The turn sits mid-array: submitters write it, and must not evict what the loops read. */
  private static final int TURN = 16;

  final FailureRule onFailure;
  private final int[] turn = new int[2 * TURN];
  private final Engine[] engines;
  private final TaskGroup[] direct;
  private final @Nullable TaskGroup only;
  private final boolean keepsTimers;
  private final CompletableFuture<@Nullable Void> drained = new CompletableFuture<>();
  private final AtomicInteger awaited = new AtomicInteger();
  private volatile boolean open = true;
  private volatile boolean cancelled;

  public TaskPool(List<Loop> loops, Placement placement, FailureRule onFailure) {
    this.onFailure = onFailure;
    engines = loops.stream().map(loop -> NettyLoop.engineOf(loop.asNetty())).toArray(Engine[]::new);
    direct = Arrays.stream(engines).map(e -> new TaskGroup(this, e)).toArray(TaskGroup[]::new);
    only = direct.length == 1 ? direct[0] : null;
    keepsTimers = placement == Placement.KEEP_TIMERS && engines.length > 1;
  }

  /** The group for a task that belongs to no worker. */
  public TaskGroup place(boolean delayed) {
    if (only != null) {
      return only;
    }
    int own = delayed ? callersLoop() : -1;
    return direct[own >= 0 ? own : nextTurn()];
  }

  /** The clock of a test's loop, if the pool is on one. */
  public @Nullable VirtualTime virtualTime() {
    return engines[0].virtualTime();
  }

  public int size() {
    return engines.length;
  }

  /** Whether new tasks are refused, by this pool or by all of its loops. */
  public boolean isShutDown() {
    return !open || Arrays.stream(engines).allMatch(engine -> engine.lifecycle().isShutDown());
  }

  /** Refuses new tasks and cancels those that have not begun. */
  public void shutDownNow() {
    open = false;
    cancelled = true;
    for (Engine engine : engines) {
      // Timers that are still on their way will be turned away as they arrive.
      engine.timers().tidy(() -> forEachOwn(engine.timers().stored(), TimedTask::dispose));
    }
  }

  /**
   * Refuses new tasks and cancels periodic ones. The future completes when the others have run or
   * been cancelled.
   */
  public CompletableFuture<@Nullable Void> drain() {
    open = false;
    if (awaited.compareAndSet(0, engines.length)) {
      for (Engine engine : engines) {
        Step.run(engine, () -> awaitTimers(engine));
      }
    }
    return drained.copy();
  }

  /** Why a live group of this pool, on this loop, refused a task. */
  RejectedExecutionException rejection(Engine engine) {
    return open
        ? engine.rejection()
        : new RejectedExecutionException(
            "The scheduler on " + this + " was shut down and takes no more tasks");
  }

  boolean isOpen() {
    return open;
  }

  boolean isCancelled() {
    return cancelled;
  }

  boolean keepsTimers() {
    return keepsTimers;
  }

  Engine nextLoop() {
    return engines[nextTurn()];
  }

  /** The caller's loop if delayed tasks should stay there, else the fallback. */
  Engine timerLoopOr(Engine fallback) {
    int own = callersLoop();
    return own >= 0 ? engines[own] : fallback;
  }

  /** Counts an awaited thing as over, once the loop has run what is about to be queued on it. */
  void arriveAfterTasks(Engine engine) {
    Step.run(engine, () -> Step.run(engine, this::arrive));
  }

  private void awaitTimers(Engine engine) {
    if (engine.inLoop()) {
      forEachOwn(
          engine.timers().snapshot(),
          timer -> {
            if (timer.awaitOrCancel()) {
              awaited.incrementAndGet();
            }
          });
    }
    arriveAfterTasks(engine);
  }

  private void arrive() {
    if (awaited.decrementAndGet() == 0) {
      drained.complete(null);
    }
  }

  private void forEachOwn(List<TimerNode> timers, Consumer<TimedTask> action) {
    for (TimerNode node : timers) {
      if (node instanceof TimedTask timer && timer.belongsTo(this)) {
        action.accept(timer);
      }
    }
  }

  private int callersLoop() {
    Engine current = keepsTimers ? Engine.current() : null;
    for (int i = 0; current != null && i < engines.length; i++) {
      if (engines[i] == current) {
        return i;
      }
    }
    return -1;
  }

  /** Unsynchronised, like the stock pools': a race only gives a loop two turns running. */
  private int nextTurn() {
    if (engines.length == 1) {
      return 0;
    }
    int index = turn[TURN];
    turn[TURN] = index + 1 == engines.length ? 0 : index + 1;
    return index;
  }

  @Override
  public String toString() {
    return engines.length == 1 ? engines[0].name() : engines.length + " loops";
  }
}
