package io.phaseloop.reactor.internal;

import io.netty.channel.Channel;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.LoopThreads;
import reactor.core.scheduler.Schedulers;

/** Makes {@code block()} throw on a loop. A predicate is the only way for a caller's own thread. */
public final class ReactorThreadMarker implements LoopThreads.Marker {
  /** Never started. Reactor cannot be asked for its predicates, only about a thread. */
  private static final Thread PROBE = new Thread(null, null, "phaseloop-probe", 0, false);

  public ReactorThreadMarker() {}

  /** Registers the predicate, unless Reactor still has it. */
  @Override
  public void mark() {
    synchronized (ReactorThreadMarker.class) {
      if (!Schedulers.isNonBlockingThread(PROBE)) {
        Schedulers.registerNonBlockingThreadPredicate(
            thread -> thread == PROBE || Engine.isLoopThread(thread));
      }
    }
  }

  @Override
  public Runnable divertErrors() {
    return DroppedErrors.divert();
  }

  @Override
  public boolean waitsInPool(Channel channel, boolean streamsHaveClosed) {
    return PooledConnections.isIdle(channel, streamsHaveClosed);
  }
}
