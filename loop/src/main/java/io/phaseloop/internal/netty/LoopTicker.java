package io.phaseloop.internal.netty;

import io.netty.util.concurrent.Ticker;
import io.phaseloop.internal.timer.Timers;
import java.util.concurrent.TimeUnit;

/** The loop's clock, for handlers such as {@code IdleStateHandler} that measure time themselves. */
record LoopTicker(Timers timers) implements Ticker {
  @Override
  public long initialNanoTime() {
    return timers.originNanos();
  }

  @Override
  public long nanoTime() {
    return timers.nowNanos();
  }

  @Override
  public void sleep(long delay, TimeUnit unit) throws InterruptedException {
    unit.sleep(delay);
  }
}
