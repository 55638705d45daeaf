package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.VarHandles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * How much of its life a loop has spent waiting for work, in real time whatever its clock. The
 * loop's thread writes, with {@link System#nanoTime()} readings that it mostly has anyway; any
 * thread may read.
 */
final class IdleTime {
  private static final VarHandle STATE =
      VarHandles.handle(MethodHandles.lookup(), "state", long.class);

  private final long originNanos = System.nanoTime();

  /**
   * One word, so that a reader needs no lock. While the loop is awake, the idle time so far. While
   * it sleeps, the complement of the active time so far, which is negative.
   */
  private volatile long state;

  private volatile long lifeNanos = Long.MAX_VALUE;

  void spun(long nanos) {
    STATE.setRelease(this, state + nanos);
  }

  void sleep(long sinceNanos) {
    STATE.setRelease(this, ~Math.max(sinceNanos - originNanos - state, 0));
  }

  /** For a loop whose thread has yet to start. That thread must call {@link #wake()}. */
  void sleepFromStart() {
    sleep(originNanos);
  }

  void wake() {
    STATE.setRelease(this, Math.max(System.nanoTime() - originNanos - ~state, 0));
  }

  void stop() {
    lifeNanos = System.nanoTime() - originNanos;
  }

  /** For the loop's own thread, while it is awake. It allocates nothing. */
  long activeNanos() {
    return System.nanoTime() - originNanos - state;
  }

  LoopCounters.Times read() {
    long seen;
    long ageNanos;
    do {
      seen = state;
      ageNanos = Math.min(System.nanoTime() - originNanos, lifeNanos);
    } while (seen != state);
    long idleNanos = seen < 0 ? ageNanos - ~seen : seen;
    return new LoopCounters.Times(ageNanos - idleNanos, idleNanos);
  }
}
