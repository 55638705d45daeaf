package io.phaseloop.internal.engine;

import io.phaseloop.internal.engine.Lifecycle.CloseRequest;
import io.phaseloop.internal.handoff.InboxGate;
import io.phaseloop.internal.io.Poller;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The end of a loop: accepted tasks run, timers and immediates are dropped, and channels and
 * handles are closed. After a fatal error nothing that was queued runs; it is abandoned instead.
 * Runs on the loop's thread.
 */
final class WindDown {
  /**
   * Closing a channel takes a few rounds of tasks. The limit stops a task that keeps resubmitting
   * itself.
   */
  private static final int MOST_ROUNDS = 64;

  private static final long QUIET_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private final Engine engine;
  private final InboxGate gate;
  private final Listeners<Integer> exitListeners;
  private final Tasks tasks;
  private final Poller poller;
  private final Drain drain;
  private final Faults faults;

  WindDown(Engine engine, InboxGate gate, Listeners<Integer> exitListeners) {
    this.engine = engine;
    this.gate = gate;
    this.exitListeners = exitListeners;
    this.tasks = engine.tasks();
    this.poller = engine.poller();
    this.drain = engine.drain();
    this.faults = engine.faults();
  }

  /** The request is null if the loop ended by itself. */
  void run(@Nullable CloseRequest request) {
    if (request == null || faults.failure() != null) {
      // As in Node, exit is the last thing that the program sees.
      shutGate();
      tasks.abandonQueued();
      emitExit();
      engine.callbacks().discard();
      finishTasks(false);
    } else {
      // Writes that were queued before the request still find their channels open.
      tasks.runQueued();
      new FinalWrites(engine, gate).run(this::nap);
      awaitQuiet(request);
      shutGate();
      finishTasks(true);
      emitExit();
    }
    release();
  }

  private void awaitQuiet(CloseRequest request) {
    long startNanos = System.nanoTime();
    long busyAtNanos = startNanos;
    while (true) {
      if (poller.channels() > 0 || engine.timers().size() > 0) {
        engine.timers().abandonAll();
        drain.call(poller::closeChannels);
      }
      poller.pollNow();
      boolean busy = !tasks.isEmpty();
      tasks.runWithinBudget();
      long nowNanos = System.nanoTime();
      busyAtNanos = busy ? nowNanos : busyAtNanos;
      long leftNanos =
          Math.min(
              request.quietNanos() - (nowNanos - busyAtNanos),
              request.timeoutNanos() - (nowNanos - startNanos));
      if (leftNanos <= 0 || gate.looksShut()) {
        return;
      }
      drain.clearInterrupt();
      engine.doorbell().announceSleep(false, 0, false);
      if (tasks.isEmpty()) {
        nap(Math.min(leftNanos, QUIET_CHECK_NANOS));
      }
      engine.doorbell().announceAwake();
    }
  }

  /** A method of its own, so that BlockHound can be told to allow it. */
  private void nap(long nanos) {
    LockSupport.parkNanos(engine, nanos);
  }

  private void shutGate() {
    gate.shut();
    tasks.collectInbox();
    engine.jobs().abandonFinished();
  }

  private void finishTasks(boolean unwindsFunctions) {
    tasks.runQueued();
    closeWhatIsOpen();
    if (unwindsFunctions) {
      // Only now, since a closed socket gives the function that awaits it a better reason.
      drain.asyncFunctions().cancelAll(drain, this::closeWhatIsOpen);
    }
    tasks.refuse();
    tasks.runQueued();
    drain.call(engine.jobs()::leave);
  }

  private void closeWhatIsOpen() {
    int round = 0;
    do {
      engine.handles().abandonAll(drain::call);
      if (poller.channels() > 0) {
        drain.call(poller::closeChannels);
      }
      poller.pollNow();
      tasks.runQueued();
      if (faults.failure() != null) {
        engine.callbacks().discard();
      }
      engine.callbacks().runPending();
      engine.callbacks().runClosing();
    } while (++round < MOST_ROUNDS && hasWorkLeft());
  }

  /** Handles count, since the subscriber of one that was abandoned may have retried. */
  private boolean hasWorkLeft() {
    return !tasks.isEmpty()
        || engine.callbacks().keepsAlive()
        || poller.isNeeded()
        || !engine.handles().open.isEmpty();
  }

  /** As in Node, microtasks still run after the listeners unless one throws, but no ticks. */
  private void emitExit() {
    if (faults.endedInListener()) {
      return;
    }
    drain.discard();
    try {
      exitListeners.emit(faults.failure() == null ? 0 : 1);
      if (faults.failure() == null) {
        drain.runWithoutTicks();
      }
    } catch (Throwable error) {
      faults.uncaught(error);
    }
    drain.discard();
  }

  private void release() {
    engine.timers().close();
    engine.handles().abandonAll(drain::call);
    engine.doorbell().awaitRingers();
    if (poller.channels() > 0) {
      drain.call(poller::closeChannels);
    }
    drain.call(poller::destroy);
    engine.immediates().discard();
    engine.callbacks().discard();
  }
}
