package io.phaseloop.reactor.internal;

import io.netty.channel.Channel;
import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.LoopThreads;
import io.phaseloop.internal.engine.StockThread;
import reactor.core.scheduler.Schedulers;

/**
 * Makes {@code block()} throw on a loop. It registers a predicate, because {@code Loop.run} uses
 * the caller's thread, which cannot implement Reactor's {@code NonBlocking}.
 */
public final class ReactorThreadMarker implements LoopThreads.Marker {
  public ReactorThreadMarker() {}

  /** Registers the predicate, unless Reactor still has it. */
  @Override
  public void mark() {
    synchronized (ReactorThreadMarker.class) {
      if (!Schedulers.isNonBlockingThread(new Probe())) {
        Schedulers.registerNonBlockingThreadPredicate(
            thread ->
                thread instanceof Probe || Engine.refusesBlocking(thread, StockThread.REACTOR));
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

  /**
   * A thread that only our predicate accepts, and that is never started. Asking Reactor about one
   * tells whether the predicate is still registered. A new one is made each time, because a thread
   * holds on to the class loaders of its maker.
   */
  private static final class Probe extends Thread {
    Probe() {
      super(null, null, "phaseloop-probe", 0, false);
    }
  }
}
