package io.phaseloop;

/** A callback from {@link Loop#setImmediate}. It belongs to the loop's thread. */
public sealed interface Immediate permits QueuedImmediate {
  /** Stops the callback, up to the moment it runs. */
  void cancel();

  /** Makes it keep {@link Loop#run} alive and keep poll from sleeping, as it does at first. */
  Immediate ref();

  /** Lets it run only if the check phase comes round for another reason. */
  Immediate unref();

  /** False also once it has run or was cancelled. */
  boolean hasRef();
}
