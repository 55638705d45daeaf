package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.Roster;
import org.jspecify.annotations.Nullable;

/**
 * Something open on a loop: a hook, a wait on another thread, a file. While open and referenced it
 * keeps the loop alive. If the loop ends first, it is told, so that nothing leaks or hangs. The
 * loop's thread owns it.
 */
public abstract class Handle {
  private final Handles handles;
  private Roster.@Nullable Entry<Handle> entry;
  private boolean referenced = true;

  protected Handle(Engine engine) {
    this.handles = engine.handles();
  }

  /** Does nothing if the handle is open already. */
  public final void open() {
    if (entry == null) {
      entry = handles.open.add(this);
      handles.referenced += referenced ? 1 : 0;
    }
  }

  /** Ends the handle's hold on the loop. Does nothing if it is not open. */
  public final void release() {
    if (entry != null) {
      entry.remove();
      entry = null;
      handles.referenced -= referenced ? 1 : 0;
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
      handles.referenced += isReferenced ? 1 : -1;
    }
    referenced = isReferenced;
  }

  /**
   * The loop is ending with this handle still open; it has just been released. Ticks and tasks
   * queued here may never run, and pool jobs will not complete.
   */
  protected void abandon() {}
}
