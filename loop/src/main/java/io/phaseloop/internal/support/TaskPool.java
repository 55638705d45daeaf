package io.phaseloop.internal.support;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.Interrupts;
import io.phaseloop.internal.engine.SharedQueue;
import io.phaseloop.internal.handoff.LoopTask;
import io.phaseloop.internal.stepping.VirtualTime;
import io.phaseloop.internal.timer.SharedTimers;
import io.phaseloop.internal.timer.TimerNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One scheduler's loops: it decides which gets a task. Thread-safe.
 *
 * <p>On a user's loops, immediate tasks go to each in turn, a delayed task stays on the loop that
 * asks for it, and a shutdown touches neither the loops nor anyone else's tasks. On {@link
 * OwnLoops}, a task leaves a loop that a long one holds, a cancel interrupts as on a stock
 * scheduler, and a shutdown ends the loops.
 */
public final class TaskPool {
  /**
   * Where in {@link #turn} the next loop's index is kept. The rest is padding: submitters write it,
   * and it must not share a cache line with what the loops read.
   */
  private static final int TURN = 16;

  final FailureRule onFailure;
  final boolean interrupts;

  /** Set if the loops also do I/O, and tasks that have proved long are kept off them. */
  final @Nullable LongTasks longTasks;

  private final int[] turn = new int[2 * TURN];
  private final Engine[] borrowed;
  private final @Nullable OwnLoops own;
  private final @Nullable SpareLoops spares;
  private final TaskGroup[] direct;

  /**
   * Counts the live workers and periodic tasks. While there are none, it does not matter which of
   * the pool's own loops gets a task.
   */
  private final AtomicInteger residents = new AtomicInteger();

  private final CompletableFuture<@Nullable Void> drained = new CompletableFuture<>();
  private final AtomicInteger awaited = new AtomicInteger();
  private volatile boolean open = true;
  private volatile boolean cancelled;

  public TaskPool(List<Loop> loops, FailureRule onFailure) {
    this(loops, null, null, loops.size(), onFailure);
  }

  /** A pool on shared loops, with as many spare ones for long tasks. */
  public TaskPool(List<Loop> loops, OwnLoops spare, FailureRule onFailure) {
    this(loops, null, new LongTasks(spare), loops.size(), onFailure);
  }

  public TaskPool(OwnLoops loops, FailureRule onFailure) {
    this(List.of(), loops, null, loops.size(), onFailure);
  }

  private TaskPool(
      List<Loop> loops,
      @Nullable OwnLoops own,
      @Nullable LongTasks longTasks,
      int size,
      FailureRule onFailure) {
    this.longTasks = longTasks;
    this.onFailure = onFailure;
    this.own = own;
    interrupts = own != null;
    spares = own == null ? null : own.spares;
    borrowed = loops.stream().map(Engines::of).toArray(Engine[]::new);
    direct =
        IntStream.range(0, size).mapToObj(i -> new TaskGroup(this, i)).toArray(TaskGroup[]::new);
  }

  /** The group for a task that belongs to no worker. */
  public TaskGroup place(boolean delayed) {
    if (direct.length == 1) {
      return direct[0];
    }
    int callers = delayed ? callersLoop() : -1;
    if (callers >= 0) {
      return direct[callers];
    }
    // If all loops are idle and have no worker, any will do, so prefer one that needs no wake-up.
    if (own != null && !delayed && !own.isCurrent() && residents.get() == 0) {
      turn[TURN] = own.awakeOr(turn[TURN]);
    }
    return direct[nextTurn()];
  }

  /** The clock of a test's loop, if the pool is on one. */
  public @Nullable VirtualTime virtualTime() {
    return own == null ? VirtualTime.of(borrowed[0]) : null;
  }

  public int size() {
    return direct.length;
  }

  /** Whether new tasks are refused, by this pool or by all of its loops. */
  public boolean isShutDown() {
    if (!open || own != null) {
      return !open;
    }
    for (Engine engine : borrowed) {
      if (!engine.lifecycle().isShutDown()) {
        return false;
      }
    }
    return true;
  }

  /** Refuses new tasks and cancels the others. */
  public void shutDownNow() {
    open = false;
    cancelled = true;
    for (Engine engine : startedLoops()) {
      // Timers that are still on their way will be turned away as they arrive.
      engine.timers().shared().submit(store -> forEachOwn(store, timer -> timer.dropFrom(store)));
      engine.scheduling().sweepTasks();
      LoopTask running = interrupts ? engine.interrupts().running() : null;
      if (running != null) {
        engine.interrupts().interrupt(running);
      }
    }
    for (int place = 0; place < direct.length; place++) {
      SharedQueue queue = sharedQueue(place);
      if (queue != null) {
        queue.sweep();
      }
    }
    closeOwnLoops();
  }

  /**
   * Refuses new tasks and cancels periodic ones. The future completes when the others have run or
   * been cancelled.
   */
  public CompletableFuture<@Nullable Void> drain() {
    open = false;
    OwnLoops ours = ownOrSpare();
    if (ours != null && ours.spares != null) {
      ours.spares.stop();
    }
    List<Engine> engines = startedLoops();
    if (awaited.compareAndSet(0, engines.size() + 1)) {
      engines.forEach(engine -> CleanupTask.run(engine, () -> awaitTimers(engine)));
      arrive();
    }
    return drained.copy();
  }

  /** Lets the pool's own loops end whenever they have no work, and for good once this is true. */
  void retire(BooleanSupplier isOver) {
    OwnLoops ours = ownOrSpare();
    if (ours != null) {
      ours.retire(
          () -> {
            if (isOver.getAsBoolean()) {
              shutDownNow();
            }
          });
    }
  }

  /** Why a live group of this pool, on this loop, refused a task. */
  RejectedExecutionException rejection(@Nullable Engine engine) {
    return open && engine != null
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

  /** Whether a direct task that waits on one of the loops could run on another. */
  boolean sharesWork() {
    return spares != null;
  }

  /** For a pool that {@link #sharesWork()}. */
  void share(int place, Task task) {
    Objects.requireNonNull(own).share(place, task);
  }

  /**
   * For one of the loops of a pool that {@link #sharesWork()}. It is best effort on a full heap.
   */
  void relieveHeldLoops() {
    try {
      Objects.requireNonNull(spares).relieveHeld(Engine.require("A scheduler's timer"));
    } catch (OutOfMemoryError full) {
      // The timers stay where they are, and the caller's own must still run.
    }
  }

  void noteSharedCancel(int place) {
    SharedQueue queue = sharedQueue(place);
    if (queue != null) {
      queue.noteCancel();
    }
  }

  /** Counts a worker or a periodic task in or out. */
  void countResident(int change) {
    if (spares != null) {
      residents.addAndGet(change);
    }
  }

  /** The loop in this place or, for a timer that may stay there, the caller's. */
  @Nullable Engine loopFor(int place, boolean forTimer) {
    int callers = forTimer ? callersLoop() : -1;
    return own != null ? own.running(place) : borrowed[callers >= 0 ? callers : place];
  }

  /** The loop that replaces the one in this place, which has refused a task. */
  @Nullable Engine successor(int place, Engine refuser) {
    OwnLoops ours = ownOrSpare();
    return ours == null || List.of(borrowed).contains(refuser) ? null : ours.running(place);
  }

  @Nullable Engine loopRunning(LoopTask task) {
    for (int i = 0; own != null && i < own.places(); i++) {
      Engine engine = own.started(i);
      if (engine != null && engine.interrupts().running() == task) {
        return engine;
      }
    }
    return null;
  }

  /**
   * Makes a task that is about to run interruptible by a cancel, unless its loop must not be
   * interrupted. The caller must call {@code end()} on the result.
   */
  @Nullable Interrupts announce(LoopTask task) {
    Engine engine = interrupts ? Engine.current() : null;
    if (engine == null || engine.poller().channels() > 0) {
      return null;
    }
    engine.interrupts().begin(task);
    return engine.interrupts();
  }

  /**
   * Counts one thing that {@link #drain} waits for as done. It takes two trips through the loop's
   * queue, to get behind a task that is about to be queued.
   */
  void arriveAfterTasks(Engine engine) {
    CleanupTask.run(engine, () -> CleanupTask.run(engine, this::arrive));
  }

  /** Unsynchronised, like the stock pools': a race only gives a loop two turns running. */
  int nextTurn() {
    if (direct.length == 1) {
      return 0;
    }
    int index = turn[TURN];
    turn[TURN] = index + 1 == direct.length ? 0 : index + 1;
    return index;
  }

  private @Nullable OwnLoops ownOrSpare() {
    return longTasks == null ? own : longTasks.spare;
  }

  private @Nullable SharedQueue sharedQueue(int place) {
    OwnLoops ours = ownOrSpare();
    return ours == null ? null : ours.queue(place);
  }

  private List<Engine> startedLoops() {
    List<Engine> engines = new ArrayList<>(List.of(borrowed));
    OwnLoops ours = ownOrSpare();
    for (int i = 0; ours != null && i < ours.places(); i++) {
      Engine engine = ours.started(i);
      if (engine != null) {
        engines.add(engine);
      }
    }
    return engines;
  }

  private void awaitTimers(Engine engine) {
    if (engine.inLoop()) {
      engine.timers().shared().runNow(store -> forEachOwn(store, timer -> await(timer, store)));
    }
    arriveAfterTasks(engine);
  }

  private void await(TimedTask timer, SharedTimers store) {
    if (timer.awaitOrDropFrom(store)) {
      awaited.incrementAndGet();
    }
  }

  private void arrive() {
    if (awaited.decrementAndGet() == 0) {
      closeOwnLoops();
      drained.complete(null);
    }
  }

  private void closeOwnLoops() {
    OwnLoops ours = ownOrSpare();
    if (ours != null) {
      ours.close();
    }
  }

  private void forEachOwn(SharedTimers store, Consumer<TimedTask> action) {
    for (TimerNode node : store.stored()) {
      if (node instanceof TimedTask timer && timer.group.pool == this) {
        action.accept(timer);
      }
    }
  }

  private int callersLoop() {
    Engine current = borrowed.length > 1 ? Engine.current() : null;
    for (int i = 0; current != null && i < borrowed.length; i++) {
      if (borrowed[i] == current) {
        return i;
      }
    }
    return -1;
  }

  @Override
  public String toString() {
    return borrowed.length == 1 ? borrowed[0].name() : size() == 1 ? "1 loop" : size() + " loops";
  }
}
