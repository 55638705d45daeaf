package io.phaseloop.internal.engine;

import io.netty.util.concurrent.FastThreadLocalThread;

/**
 * A thread made for a loop. It must not override {@code run}: Netty gives per-thread buffer pools
 * only to threads that were constructed with a {@link Runnable}.
 */
final class LoopThread extends FastThreadLocalThread {
  final Engine engine;

  LoopThread(Engine engine, Runnable body) {
    super(body, engine.name());
    this.engine = engine;
  }

  /** Asked by Netty's part of BlockHound, which does not watch RxJava's stock threads. */
  @Override
  public boolean permitBlockingCalls() {
    return engine.standsInFor() == StockThread.RXJAVA;
  }
}
