package io.phaseloop;

/** A listener that was added. */
public interface Registration {
  /** Removes the listener; does nothing the second time. Call it on the thread that added it. */
  void remove();
}
