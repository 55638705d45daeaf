package io.phaseloop.internal.support;

import io.phaseloop.Loop;
import io.phaseloop.internal.engine.NettyVersion;
import io.phaseloop.internal.io.FlushBatch;
import io.phaseloop.internal.util.MemberList;
import java.util.List;
import java.util.function.Consumer;

/** Nested installs of a library's shared schedulers: the latest one still in force wins. */
public final class Installs<T> {
  private final MemberList<T> inForce = new MemberList<>();
  private final Consumer<T> activate;
  private final Runnable restore;

  /**
   * Neither callback is ever run concurrently.
   *
   * @param activate makes an install the one that the library uses
   * @param restore puts back what was there before the first
   */
  public Installs(Consumer<T> activate, Runnable restore) {
    this.activate = activate;
    this.restore = restore;
  }

  /** Activates an install, and returns what undoes it. That must be run once at most. */
  public synchronized Runnable push(T install) {
    NettyVersion.require();
    activate.accept(install);
    MemberList.Entry<T> entry = inForce.add(install);
    return () -> undo(install, entry);
  }

  /**
   * Notes that a scheduler was installed on loops that may also do I/O, which then batch their
   * flushes. Returns what undoes that, to be run once at most.
   */
  public static Runnable share(List<Loop> loops) {
    List<FlushBatch> batches =
        loops.stream().map(loop -> Engines.of(loop).poller().flushes()).toList();
    batches.forEach(FlushBatch::switchOn);
    return () -> batches.forEach(FlushBatch::switchOff);
  }

  /** Runs an action on what was there before the first install, if any is in force. */
  public synchronized void whileUndone(Runnable action) {
    if (!inForce.isEmpty()) {
      restore.run();
      try {
        action.run();
      } finally {
        activate.accept(latest());
      }
    }
  }

  /** The installs in force, the latest last. */
  public synchronized List<T> inForce() {
    return List.copyOf(inForce.snapshot());
  }

  private synchronized void undo(T install, MemberList.Entry<T> entry) {
    boolean wasActive = latest() == install;
    entry.remove();
    if (inForce.isEmpty()) {
      restore.run();
    } else if (wasActive) {
      activate.accept(latest());
    }
  }

  private T latest() {
    List<T> installs = inForce.snapshot();
    return installs.get(installs.size() - 1);
  }
}
