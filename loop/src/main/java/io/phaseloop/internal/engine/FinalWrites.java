package io.phaseloop.internal.engine;

import io.phaseloop.internal.handoff.InboxGate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/**
 * Lets writes that were made before a loop was told to close reach their files. Pool jobs and tasks
 * go on meanwhile; sockets, timers and immediates do not. Only what was open at the start is waited
 * for, so callbacks that keep writing cannot hold up the end. The loop's thread owns it.
 */
public final class FinalWrites {
  /** The wait ends once no write has got any further for this long. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

  private static final long NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private final List<Write> writes = new ArrayList<>();
  private final Engine engine;
  private final InboxGate gate;

  private record Write(BooleanSupplier isDone, LongSupplier progress) {}

  FinalWrites(Engine engine, InboxGate gate) {
    this.engine = engine;
    this.gate = gate;
  }

  /** Adds a write to wait for. Its progress is any number that grows as it gets further. */
  public void until(BooleanSupplier isDone, LongSupplier progress) {
    writes.add(new Write(isDone, progress));
  }

  void run(LongConsumer nap) {
    for (Handle handle : engine.handles().open.snapshot()) {
      handle.closing(this);
    }
    long progress = progress();
    long movedAtNanos = System.nanoTime();
    while (!writes.isEmpty() && mayGetFurther()) {
      turn(nap);
      long before = progress;
      progress = progress();
      if (progress != before) {
        movedAtNanos = System.nanoTime();
      } else if (System.nanoTime() - movedAtNanos > PATIENCE_NANOS) {
        return;
      }
    }
  }

  /**
   * Drops the writes that are done, and returns a sum that changes whenever any write advances or
   * ends.
   */
  private long progress() {
    writes.removeIf(write -> write.isDone.getAsBoolean());
    return writes.stream().mapToLong(write -> 1 + write.progress.getAsLong()).sum();
  }

  private boolean mayGetFurther() {
    return !gate.looksShut()
        && engine.faults().failure() == null
        && (hasWorkNow() || engine.jobs().inFlight() > 0 || engine.handles().referenced > 0);
  }

  private boolean hasWorkNow() {
    return engine.jobs().anyFinished()
        || !engine.tasks().isEmpty()
        || engine.callbacks().keepsAlive();
  }

  private void turn(LongConsumer nap) {
    engine.drain().clearInterrupt();
    engine.doorbell().announceSleep(false, 0, false);
    if (!hasWorkNow()) {
      nap.accept(NAP_NANOS);
    }
    engine.doorbell().announceAwake();
    engine.jobs().enterPoll();
    engine.jobs().deliver();
    engine.tasks().runWithinBudget();
    engine.jobs().leavePoll();
    engine.callbacks().runPending();
    engine.callbacks().runClosing();
  }
}
