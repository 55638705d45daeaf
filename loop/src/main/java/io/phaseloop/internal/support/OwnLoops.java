package io.phaseloop.internal.support;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.SharedQueue;
import io.phaseloop.internal.engine.StockThread;
import io.phaseloop.internal.handoff.LoopTask;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The daemon loops that stand in for one stock scheduler's threads. Like those, each is started by
 * the first task that needs it, inherits that caller's class loader, and ends with its scheduler.
 * Thread-safe.
 *
 * <p>After an install is undone, pipelines may still hold its scheduler, and nobody will shut that
 * down. Its loops are then <em>retired</em>: each ends when it has no work, and starts again if
 * more comes.
 */
public final class OwnLoops {
  /** Keeps a retired loop that is still in use from being started for each task. */
  private static final Duration LINGER = Duration.ofSeconds(1);

  private static final Duration CHECK_PERIOD = Duration.ofMillis(200);

  private static final AtomicBoolean WARM = new AtomicBoolean();

  /** Null for a single loop, whose tasks keep their order. */
  final @Nullable SpareLoops spares;

  private final int size;
  private final SharedQueue[] queues;
  private final String name;
  private final StockThread kind;
  private final int priority;

  /** Written under the lock, which also guards the next two fields. */
  private final AtomicReferenceArray<@Nullable Engine> engines;

  private boolean closed;
  private @Nullable Runnable retiredCheck;

  /** The threads' name may have a {@code %d} for their numbers, from 1. */
  public OwnLoops(String name, int size, StockThread kind, int priority) {
    this.name = name;
    this.kind = kind;
    this.priority = priority;
    this.size = size;
    this.engines = new AtomicReferenceArray<>(2 * size - 1);
    SpareLoops helpers = size == 1 ? null : new SpareLoops(this, size);
    this.spares = helpers;
    this.queues = new SharedQueue[helpers == null ? 0 : engines.length()];
    AtomicInteger backlogs = new AtomicInteger();
    for (int i = 0; helpers != null && i < queues.length; i++) {
      queues[i] = new SharedQueue(helpers, backlogs);
    }
  }

  /**
   * Runs a loop through one timer on this thread, once in a JVM. Otherwise the first task would
   * wait some tens of milliseconds for the engine's classes, which a stock scheduler's does not.
   */
  public static void warmUp() {
    if (Engine.current() == null && WARM.compareAndSet(false, true)) {
      Loop.run(
          loop -> {
            TaskGroup group =
                new TaskPool(List.of(loop), new FailureRule(error -> {}, false)).place(true);
            group.submit(new TimedTask(group, () -> {}, TimedTask.ONCE) {}, 1);
          });
    }
  }

  int size() {
    return size;
  }

  /** The number of slots for loops: the scheduler's own, and then the spares. */
  int places() {
    return engines.length();
  }

  /** The tasks of the loop in this place that a spare may take. */
  @Nullable SharedQueue queue(int index) {
    return spares == null ? null : queues[index];
  }

  /** The loop that was last started in this place. */
  @Nullable Engine started(int index) {
    return engines.get(index);
  }

  /** Whether the calling thread runs one of these loops. */
  boolean isCurrent() {
    Engine current = Engine.current();
    for (int i = 0; current != null && i < engines.length(); i++) {
      if (engines.get(i) == current) {
        return true;
      }
    }
    return false;
  }

  /** The loop in this place, started if need be. Null after the close. */
  synchronized @Nullable Engine running(int index) {
    Engine engine = engines.get(index);
    if (closed || isRunning(engine)) {
      return closed ? null : engine;
    }
    Loop loop = Loop.builder().daemon(true).start(name.formatted(index + 1));
    Engine fresh = Engines.of(loop);
    fresh.standInFor(kind);
    fresh.lifecycle().setPinned(true);
    if (spares != null) {
      fresh.scheduling().join(queues[index]);
    }
    fresh.execute(this::setPriority);
    if (retiredCheck != null) {
      fresh.execute(() -> loop.setTimeout(() -> {}, LINGER));
      retire(fresh, retiredCheck);
    }
    engines.set(index, fresh);
    return fresh;
  }

  /** Queues a task for the loop in this place, or for a spare should that be held. */
  void share(int index, LoopTask task) {
    long nowNanos = System.nanoTime();
    queues[index].add(task, nowNanos);
    // Queue first, then look at the loop: a retired one either sees the task before it ends, or is
    // seen here to have ended.
    Engine engine = engines.get(index);
    if (engine == null || engine.lifecycle().isShutDown()) {
      running(index);
    } else if (spares != null && SpareLoops.isHeld(engine, nowNanos)) {
      engine.scheduling().wakeUp();
      spares.recruit();
    } else {
      engine.scheduling().wakeUp();
    }
  }

  /**
   * Picks the loop for a task whose turn is this index. If that loop is asleep and all are idle,
   * one that is still spinning is preferred, which saves a wake-up.
   */
  int awakeOr(int index) {
    Engine dealt = engines.get(index);
    int awake = index;
    for (int i = 0; i < size && (dealt == null || dealt.scheduling().isAsleep()); i++) {
      Engine engine = engines.get(i);
      if (engine != null && !engine.scheduling().isIdle()) {
        return index;
      }
      awake = engine != null && !engine.scheduling().isAsleep() ? i : awake;
    }
    return awake;
  }

  /** From now on, a loop that still has work runs this check a few times a second. */
  synchronized void retire(Runnable check) {
    retiredCheck = check;
    for (int i = 0; i < engines.length(); i++) {
      Engine engine = engines.get(i);
      if (engine != null) {
        retire(engine, check);
      }
    }
  }

  /** Tasks that were accepted still get their turn. It does not wait. */
  synchronized void close() {
    closed = true;
    for (int i = 0; i < engines.length(); i++) {
      Engine engine = engines.get(i);
      if (engine != null) {
        engine.lifecycle().setPinned(false);
        engine.lifecycle().requestClose(0, 0);
      }
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // RxJava has a setting for it.
  private void setPriority() {
    Thread.currentThread().setPriority(priority);
  }

  private static boolean isRunning(@Nullable Engine engine) {
    return engine != null && !engine.lifecycle().isShutDown();
  }

  private static void retire(Engine engine, Runnable check) {
    engine.tryExecute(() -> Loop.current().setInterval(check, CHECK_PERIOD).unref());
    engine.endWhenIdle();
  }
}
