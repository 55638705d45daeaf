package io.phaseloop.reactor;

import io.phaseloop.adapter.ElasticLane;
import io.phaseloop.adapter.Installs;
import io.phaseloop.adapter.LaneGroup;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * What is behind {@code boundedElastic()} while installs are in force: one lane for them all, or
 * the scheduler that was there before. Neither is made before it is needed. Thread-safe.
 */
final class SharedElastic {
  private final Installs<?> installs;
  private @Nullable LaneScheduler lane;
  private volatile @Nullable Scheduler stock;

  SharedElastic(Installs<?> installs) {
    this.installs = installs;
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

  Scheduler stock() {
    Scheduler known = stock;
    if (known != null) {
      return known;
    }
    synchronized (installs) {
      if (stock == null) {
        installs.whileUndone(() -> stock = Schedulers.boundedElastic());
      }
      known = stock;
      return known != null ? known : Schedulers.boundedElastic();
    }
  }

  void dispose() {
    LaneScheduler taken = take();
    if (taken != null) {
      taken.dispose();
    }
  }

  void retire(BooleanSupplier isOver) {
    LaneScheduler taken = take();
    if (taken != null) {
      taken.group.retire(isOver);
    }
  }

  private synchronized @Nullable LaneScheduler take() {
    LaneScheduler taken = lane;
    lane = null;
    stock = null;
    return taken;
  }
}
