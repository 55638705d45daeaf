package io.phaseloop.reactor;

import io.phaseloop.internal.support.ElasticLane;
import io.phaseloop.internal.support.LaneGroup;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * What is behind {@code boundedElastic()} while installs are in force: one lane for them all, or a
 * stock scheduler if the user has chosen that. Thread-safe.
 */
final class SharedElastic {
  private static final long CHECK_PERIOD_MILLIS = 200;

  private @Nullable LaneScheduler lane;

  /** The stock scheduler in use: Reactor's from before the install, or one that we have made. */
  private volatile @Nullable Scheduler stock;

  private boolean ownsStock;

  /** Keeps the scheduler that Reactor has now, for a user who has chosen it before the install. */
  synchronized void keepStock() {
    stock = Schedulers.boundedElastic();
  }

  synchronized Scheduler lane(int threads, int tasksPerThread, int idleSeconds) {
    if (lane == null || lane.isDisposed()) {
      ElasticLane fresh =
          new ElasticLane(
              "boundedElastic",
              threads,
              (long) threads * tasksPerThread,
              Duration.ofSeconds(idleSeconds));
      lane = new LaneScheduler(new LaneGroup(fresh, TaskErrors.RULE));
    }
    return lane;
  }

  Scheduler stock(Supplier<Scheduler> maker) {
    Scheduler known = stock;
    return known != null ? known : makeStock(maker);
  }

  private synchronized Scheduler makeStock(Supplier<Scheduler> maker) {
    Scheduler known = stock;
    if (known == null) {
      known = maker.get();
      known.init();
      stock = known;
      ownsStock = true;
    }
    return known;
  }

  void dispose() {
    giveUp(Scheduler::dispose, Scheduler::dispose);
  }

  /**
   * For the last undo. Pipelines that hold these schedulers may go on using them, and they are
   * disposed once {@code isOver} is true.
   */
  void retire(BooleanSupplier isOver) {
    giveUp(
        own -> own.group.retire(isOver),
        own ->
            own.schedulePeriodically(
                () -> {
                  if (isOver.getAsBoolean()) {
                    own.dispose();
                  }
                },
                CHECK_PERIOD_MILLIS,
                CHECK_PERIOD_MILLIS,
                TimeUnit.MILLISECONDS));
  }

  private void giveUp(Consumer<LaneScheduler> ofLane, Consumer<Scheduler> ofOwnStock) {
    LaneScheduler oldLane;
    Scheduler oldStock;
    synchronized (this) {
      oldLane = lane;
      oldStock = ownsStock ? stock : null;
      lane = null;
      stock = null;
      ownsStock = false;
    }
    if (oldLane != null) {
      ofLane.accept(oldLane);
    }
    if (oldStock != null) {
      ofOwnStock.accept(oldStock);
    }
  }
}
