package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.MemberList;
import io.phaseloop.internal.util.Ring;
import java.util.ArrayList;
import java.util.List;

/** The pending, idle, prepare and close phases: plain lists. The loop's thread owns it. */
public final class Callbacks {
  private final Ring<Runnable> pending = new Ring<>();
  private final MemberList<Runnable> idle = new MemberList<>();
  private final MemberList<Runnable> prepare = new MemberList<>();
  private final Drain drain;
  private List<Runnable> closing = new ArrayList<>();

  Callbacks(Drain drain) {
    this.drain = drain;
  }

  /** Queues an I/O result that was known at the call and must not be reported inside it. */
  public void addPending(Runnable callback) {
    pending.add(callback);
  }

  /** Queues a callback for the close phase. */
  public void addClosing(Runnable callback) {
    closing.add(callback);
  }

  public MemberList<Runnable> idleHooks() {
    return idle;
  }

  public MemberList<Runnable> prepareHooks() {
    return prepare;
  }

  boolean anyPending() {
    return !pending.isEmpty();
  }

  int estimatedPending() {
    return pending.estimatedSize();
  }

  boolean keepsAlive() {
    return !pending.isEmpty() || !closing.isEmpty();
  }

  int queued() {
    return pending.size() + closing.size();
  }

  void runPending() {
    Runnable callback;
    for (int left = pending.size(); left > 0 && (callback = pending.poll()) != null; left--) {
      drain.call(callback);
    }
  }

  void runHooks(MemberList<Runnable> hooks) {
    if (!hooks.isEmpty()) {
      List<Runnable> snapshot = hooks.snapshot();
      for (int i = 0; i < snapshot.size(); i++) {
        drain.call(snapshot.get(i));
      }
    }
  }

  /**
   * Runs close callbacks newest first, as libuv does. Those queued meanwhile wait for the next
   * iteration.
   */
  void runClosing() {
    if (!closing.isEmpty()) {
      List<Runnable> batch = closing;
      closing = new ArrayList<>();
      for (int i = batch.size() - 1; i >= 0; i--) {
        drain.call(batch.get(i));
      }
    }
  }

  void discard() {
    pending.clear();
    closing.clear();
    idle.clear();
    prepare.clear();
  }
}
