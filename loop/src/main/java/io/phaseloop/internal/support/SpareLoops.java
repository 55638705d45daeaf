package io.phaseloop.internal.support;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.SharedQueue;
import io.phaseloop.internal.handoff.LoopTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.jspecify.annotations.Nullable;

/**
 * Spare loops, which run the tasks that are stuck behind a long one while another loop of the
 * scheduler is free. Thread-safe.
 *
 * <p>The free loop must not take those tasks itself. A task may block until a worker of that loop
 * has run, which works on the stock scheduler because the two got different threads. So each loop
 * keeps the tasks that stock would give it, and loses tasks only to spares, which have no tasks of
 * their own. No more spares work than there are free loops, so no more tasks begin at once than on
 * stock.
 */
final class SpareLoops implements SharedQueue.Helpers {
  /** A task is long once it has run for a few times what it costs to wake another loop. */
  private static final long LONG_NANOS = TimeUnit.MICROSECONDS.toNanos(250);

  private final OwnLoops loops;
  private final int size;

  /** One for each spare that is taking tasks. */
  private final AtomicIntegerArray helping;

  private volatile boolean stopped;

  /** The spares have the places from {@code size} on. */
  SpareLoops(OwnLoops loops, int size) {
    this.loops = loops;
    this.size = size;
    this.helping = new AtomicIntegerArray(size - 1);
  }

  static boolean isHeld(@Nullable Engine loop, long nowNanos) {
    return loop != null && loop.scheduling().busyNanos(nowNanos) >= LONG_NANOS;
  }

  /** Leaves every task that is still queued to its own loop. */
  void stop() {
    stopped = true;
  }

  @Override
  public boolean areAvailable() {
    return !stopped && (room() > 0 || (room() == 0 && isOneComing()));
  }

  @Override
  public void recruit() {
    if (stopped || isOneComing() || room() <= 0) {
      return;
    }
    for (int spare = 0; spare < helping.length(); spare++) {
      if (helping.compareAndSet(spare, 0, 1)) {
        send(spare);
        return;
      }
    }
  }

  /**
   * Moves the overdue timers of the loops that are held, without waiting for the watchdog. A loop
   * with tasks of its own is left to the watchdog, since one of them may be a timeout's result.
   */
  void relieveHeld(Engine caller) {
    // The caller is firing many short timers, which must not be mistaken for one long task.
    caller.scheduling().noteProgress();
    long nowNanos = System.nanoTime();
    for (int place = 0; place < size; place++) {
      Engine loop = loops.started(place);
      if (loop != null && isHeld(loop, nowNanos) && !loop.hasOwnTasks()) {
        loop.scheduling().relieve();
      }
    }
    // A spare stops while long tasks hold all the loops, and may have left stuck tasks behind.
    if (stuckQueue(0) != null) {
      recruit();
    }
  }

  private void send(int spare) {
    boolean sent = false;
    try {
      // A retired loop may end between the two calls.
      for (Engine loop; !sent && (loop = loops.running(size + spare)) != null; ) {
        sent = loop.tryExecute(new Shift(spare, loop));
      }
    } catch (OutOfMemoryError noThread) {
      // The tasks stay with their own loop.
    }
    if (!sent) {
      helping.set(spare, 0);
    }
  }

  /** Whether a spare is at work and will soon look for another task. */
  private boolean isOneComing() {
    long nowNanos = System.nanoTime();
    for (int spare = 0; spare < helping.length(); spare++) {
      if (helping.get(spare) == 1 && !isHeld(loops.started(size + spare), nowNanos)) {
        return true;
      }
    }
    return false;
  }

  /** The loops that no long task holds, less the spares that are at work. */
  private int room() {
    long nowNanos = System.nanoTime();
    int room = 0;
    for (int place = 0; place < size; place++) {
      room += isHeld(loops.started(place), nowNanos) ? 0 : 1;
      room -= place < helping.length() ? helping.get(place) : 0;
    }
    return room;
  }

  private @Nullable SharedQueue stuckQueue(int from) {
    long nowNanos = System.nanoTime();
    for (int i = 0; !stopped && i < size; i++) {
      int place = (from + i) % size;
      SharedQueue queue = loops.queue(place);
      if (queue != null
          && !queue.isEmpty()
          && (queue.isOldestStuck() || isHeld(loops.started(place), nowNanos))) {
        return queue;
      }
    }
    return null;
  }

  /** Moves one stuck task to a spare, and queues itself behind that task to look for the next. */
  private final class Shift extends LoopTask {
    private final int spare;
    private final Engine loop;
    private int turn;

    Shift(int spare, Engine loop) {
      this.spare = spare;
      this.loop = loop;
    }

    @Override
    public void run() {
      boolean goesOn = false;
      try {
        turn = (turn + 1) % size;
        SharedQueue queue = room() >= 0 ? stuckQueue(turn) : null;
        goesOn = queue != null && queue.moveOldestTo(loop) && loop.tryExecute(this);
      } finally {
        if (!goesOn) {
          helping.set(spare, 0);
        }
      }
      // A submitter may have seen this spare still at work, and recruited none.
      if (!goesOn && stuckQueue(0) != null) {
        recruit();
      }
    }

    @Override
    protected void abandon() {
      helping.set(spare, 0);
    }
  }
}
