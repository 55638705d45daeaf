package io.phaseloop.internal.engine;

import io.phaseloop.internal.util.Ring;
import java.util.ArrayList;
import java.util.List;

/** The check phase. The loop's thread owns it. */
public final class Immediates {
  private final Ring<ImmediateNode> queue = new Ring<>();
  private final Drain drain;
  private int referenced;

  Immediates(Drain drain) {
    this.drain = drain;
  }

  public void add(ImmediateNode immediate) {
    queue.add(immediate);
    referenced++;
  }

  public void cancel(ImmediateNode immediate) {
    setReferenced(immediate, false);
    immediate.callback = null;
  }

  public void setReferenced(ImmediateNode immediate, boolean isReferenced) {
    if (immediate.callback != null && immediate.unreferenced == isReferenced) {
      immediate.unreferenced = !isReferenced;
      referenced += isReferenced ? 1 : -1;
    }
  }

  int estimatedSize() {
    return queue.estimatedSize();
  }

  boolean keepsAlive() {
    return referenced > 0;
  }

  /**
   * The immediates that keep the loop alive. It rotates the whole queue, which leaves the order
   * unchanged.
   */
  List<ImmediateNode> referenced() {
    List<ImmediateNode> found = new ArrayList<>();
    ImmediateNode immediate;
    for (int left = queue.size(); left > 0 && (immediate = queue.poll()) != null; left--) {
      queue.add(immediate);
      if (immediate.keepsAlive()) {
        found.add(immediate);
      }
    }
    return found;
  }

  /** Runs those queued by now; later ones wait an iteration. */
  void run() {
    ImmediateNode immediate;
    for (int left = queue.size(); left > 0 && (immediate = queue.poll()) != null; left--) {
      Runnable callback = immediate.callback;
      if (callback != null) {
        cancel(immediate);
        drain.call(callback);
      }
    }
  }

  void discard() {
    queue.clear();
  }
}
