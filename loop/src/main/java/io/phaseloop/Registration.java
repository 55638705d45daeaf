package io.phaseloop;

/**
 * A listener that was added. The listeners of loops, streams, servers, children, signals and abort
 * signals all follow the same rules:
 *
 * <ul>
 *   <li>They are added and removed on their loop's thread, and throw {@link IllegalStateException}
 *       on another.
 *   <li>They are called in the order added, and twice if added twice. One that is added during an
 *       event waits for the next.
 *   <li>They see the {@link AsyncLocal}s of the moment when they were added.
 *   <li>What one throws is never lost: it fails the source, or is an uncaught exception.
 * </ul>
 *
 * <p>An {@link EventEmitter} has no loop, so its listeners run as part of the {@code emit} call.
 */
public interface Registration {
  /** Removes the listener. It does nothing the second time, or once the loop has ended. */
  void remove();
}
