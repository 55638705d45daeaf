package io.phaseloop;

import io.phaseloop.internal.engine.Engine;
import org.jspecify.annotations.Nullable;

/**
 * A reaction that can stop waiting, in constant time, so that a long-lived promise does not keep
 * it. Nothing is chained to it.
 */
abstract class DetachableReaction extends Reaction<@Nullable Object, Void> {
  /** Null once it has run or is detached. */
  private @Nullable Promise<?> source;

  /**
   * The reaction that subscribed to the source after this one. With {@link #link}, it makes the
   * list doubly linked.
   */
  @Nullable Reaction<?, ?> later;

  DetachableReaction(Promise<?> source) {
    super(source.engine);
    this.source = source;
  }

  /** For a reaction that gets its sources one after another, through {@link #waitFor}. */
  DetachableReaction(Engine engine) {
    super(engine);
  }

  /** Subscribes to the next source. It must not be waiting for another. */
  final void waitFor(Promise<?> next) {
    source = next;
    next.subscribe(this);
  }

  /** Runs as a microtask. It must not throw. */
  abstract void settled(Promise<?> source);

  /**
   * Stops waiting for a source that is pending, whose rejection still counts as handled. If the
   * source has settled, the reaction is queued already, and runs.
   */
  final void detach() {
    if (source != null && source.isPending()) {
      source.unsubscribe(this);
      source = null;
    }
  }

  @Override
  final Object react(Promise<?> settledSource) {
    source = null;
    later = null;
    settled(settledSource);
    return HANDLED;
  }
}
