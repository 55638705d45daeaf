package io.phaseloop.internal.engine;

/**
 * A loop's figures, for any thread. They are read without a lock or the loop's help, so they are
 * available even while it is blocked. While it works, they may stem from slightly different
 * moments.
 */
public record LoopCounters(
    Times times,
    int tasks,
    int ticks,
    int microtasks,
    int immediates,
    int pendingCallbacks,
    int timers,
    int handles,
    int channels,
    int jobs) {
  /** A loop's life so far, in two parts. */
  public record Times(long activeNanos, long idleNanos) {}

  public static LoopCounters of(Engine engine) {
    // First, because its volatile read shows all that the loop wrote before it last slept.
    Times times = engine.idleTime().read();
    return new LoopCounters(
        times,
        engine.tasks().estimatedSize(),
        engine.drain().estimatedTicks(),
        engine.drain().estimatedMicrotasks(),
        engine.immediates().estimatedSize(),
        engine.callbacks().estimatedPending(),
        engine.timers().size(),
        engine.handles().open.size(),
        engine.poller().channels(),
        engine.jobs().inFlight());
  }

  /** The loop's time at work so far. */
  public static long activeNanos(Engine engine) {
    return engine.inLoop()
        ? engine.idleTime().activeNanos()
        : engine.idleTime().read().activeNanos();
  }

  /** Whether the loop sleeps and nobody has woken it. */
  public static boolean isAsleep(Engine engine) {
    return engine.doorbell().isAsleep();
  }

  /** Whether a task, a job's outcome or a timer may be waiting for the loop. */
  public static boolean isAwaited(Engine engine) {
    return engine.tasks().estimatedSize() > 0
        || engine.jobs().undelivered() > 0
        || engine.timers().keepsAlive();
  }
}
