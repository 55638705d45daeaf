package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.MemberList;
import org.jspecify.annotations.Nullable;

/**
 * Something open on a loop: a hook, a wait on another thread, a file. While open and referenced it
 * keeps the loop alive. If the loop ends first, it is told, so that nothing leaks or hangs. The
 * loop's thread owns it.
 */
public abstract class Handle {
  /** Why a referenced handle keeps the loop alive. */
  public enum Role {
    CHILD,
    WORKER,
    HOOK,
    /** Whether another thread or this loop's own timers will end the wait is not known. */
    WAIT
  }

  private final Engine owner;
  private MemberList.@Nullable Entry<Handle> entry;
  private boolean referenced = true;

  protected Handle(Engine engine) {
    this.owner = engine;
  }

  /** Does nothing if the handle is open already. */
  public final void open() {
    if (entry == null) {
      owner.noteOrigin(this);
      entry = owner.handles().open.add(this);
      owner.handles().referenced += referenced ? 1 : 0;
    }
  }

  /** Ends the handle's hold on the loop. Does nothing if it is not open. */
  public final void release() {
    if (entry != null) {
      entry.remove();
      entry = null;
      owner.handles().referenced -= referenced ? 1 : 0;
    }
  }

  public final boolean isOpen() {
    return entry != null;
  }

  public final boolean isReferenced() {
    return referenced;
  }

  public final void setReferenced(boolean isReferenced) {
    if (referenced != isReferenced && entry != null) {
      owner.handles().referenced += isReferenced ? 1 : -1;
    }
    referenced = isReferenced;
  }

  public Role role() {
    return Role.WAIT;
  }

  /** What the loop is waiting for, as {@code keptAliveBy} reports it. */
  public String describe() {
    return "wait for another thread";
  }

  /**
   * The loop has been told to close. A handle with writes under way adds them, so that the loop
   * waits.
   */
  protected void closing(FinalWrites finalWrites) {}

  /**
   * The loop is ending with this handle still open; it has just been released. Ticks and tasks
   * queued here may never run, and pool jobs will not complete.
   */
  protected void abandon() {}
}
