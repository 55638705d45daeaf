package io.phaseloop.internal.probe;

/**
 * Follows what one loop does, from when it is given to {@link Probes#attach}. The methods are
 * called on the loop's thread, and must neither throw nor call users' code. None is given a time: a
 * probe that wants one reads the clock.
 *
 * <p>The first call is to {@link #phase}. Each {@link #begin} gets its {@link #end}, even if the
 * probe is detached in between; a callback that was running at the attach gets neither. Ticks and
 * microtasks come after the end of the callback that they follow. Pairs nest only while the loop
 * closes its channels for good.
 */
public abstract class Probe {
  /** What is being run. */
  public enum Kind {
    /** A callback of the current phase other than the next two, such as a timer or a pool job's. */
    CALLBACK,
    /** A task from {@code execute} or a scheduler. */
    TASK,
    /** A socket event. The callback is Netty's {@code IoHandle}. */
    SOCKET,
    TICK,
    MICROTASK,
    /** A step of our own at the end of a drain, such as sending what was written. */
    FLUSH
  }

  final boolean followsDrain;
  private int toldStage = -1;
  private boolean toldAsleep;

  /** Only a probe that follows the drain hears of ticks, microtasks and flushes, and slows them. */
  protected Probe(boolean followsDrain) {
    this.followsDrain = followsDrain;
  }

  /** The loop is now in this {@link Stage}. Except for poll, one that runs nothing is left out. */
  protected void phase(int stage) {}

  /** The poll phase begins, as it does once in each iteration. */
  protected void iteration() {}

  /** The loop has nothing to do, and spins or sleeps. */
  protected void sleep() {}

  /** Ends a {@link #sleep}. */
  protected void wake() {}

  /**
   * A callback starts. A probe that wants its name must get it now: many wrappers drop what they
   * wrap as they run.
   */
  protected void begin(Kind kind, Object callback) {}

  /** The callback has returned or thrown. */
  protected void end(Kind kind) {}

  /** The loop has ended. */
  protected void exit() {}

  final void catchUp(int stage) {
    if (toldAsleep) {
      toldAsleep = false;
      wake();
    }
    if (toldStage != stage) {
      toldStage = stage;
      phase(stage);
    }
  }

  final void fallAsleep() {
    toldAsleep = true;
    sleep();
  }
}
