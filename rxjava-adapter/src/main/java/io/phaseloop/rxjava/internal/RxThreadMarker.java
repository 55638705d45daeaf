package io.phaseloop.rxjava.internal;

import io.phaseloop.internal.engine.Engine;
import io.phaseloop.internal.engine.LoopThreads;
import io.phaseloop.internal.engine.StockThread;
import io.reactivex.rxjava3.functions.BooleanSupplier;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import org.jspecify.annotations.Nullable;

/** Makes {@code setFailOnNonBlockingScheduler(true)} cover loops, as it does the stock threads. */
public final class RxThreadMarker implements LoopThreads.Marker {
  public RxThreadMarker() {}

  /** Puts our check in front of the user's, unless it is there already. */
  @Override
  public void mark() {
    synchronized (RxThreadMarker.class) {
      BooleanSupplier present = RxJavaPlugins.getOnBeforeBlocking();
      if (!(present instanceof OnLoop) && !RxJavaPlugins.isLockdown()) {
        RxJavaPlugins.setOnBeforeBlocking(new OnLoop(present));
      }
    }
  }

  @Override
  public Runnable divertErrors() {
    return UndeliverableErrors.divert();
  }

  private record OnLoop(@Nullable BooleanSupplier next) implements BooleanSupplier {
    @Override
    public boolean getAsBoolean() throws Throwable {
      return Engine.refusesBlocking(Thread.currentThread(), StockThread.RXJAVA)
          || (next != null && next.getAsBoolean());
    }
  }
}
