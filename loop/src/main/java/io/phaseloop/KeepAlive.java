package io.phaseloop;

import java.util.Optional;

/**
 * One thing that keeps a loop alive, from {@link Loop#keptAliveBy()}.
 *
 * @param description for people: a timer's delay and callback, a server's address, and so on
 * @param origin in {@linkplain LoopBuilder#debug debug mode}, the nearest frame of your own code
 *     when it was made. Empty if a library made it in a callback of its own
 */
public record KeepAlive(Kind kind, String description, Optional<StackTraceElement> origin) {
  /** What sort of thing it is. */
  public enum Kind {
    /** A timeout, an interval, or a delayed task of Netty, Reactor or RxJava. */
    TIMER,
    IMMEDIATE,
    /** A listening socket, yours or a Netty bootstrap's. */
    SERVER,
    /** Any other socket or Netty channel. */
    SOCKET,
    CHILD,
    WORKER,
    /** A job that is queued or running in the pool, or whose outcome is yet to be delivered. */
    POOL_JOB,
    /** An idle or prepare hook. */
    HOOK,
    /** A wait for what may be another thread: a stage, a publisher, a subscriber or a port. */
    WAIT,
    /** Tasks or callbacks whose turn is about to come. */
    QUEUED,
    /**
     * A suspended async function, whose origin is the line that awaits, in any mode. It keeps
     * nothing alive by itself, and is listed only behind something that does.
     */
    ASYNC_FUNCTION
  }

  @Override
  public String toString() {
    String link = kind == Kind.ASYNC_FUNCTION ? ", awaiting at " : ", created at ";
    return description + origin.map(frame -> link + frame).orElse("");
  }
}
