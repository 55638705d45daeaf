package io.phaseloop.reactor.internal;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Metrics;
import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.internal.engine.LiveLoops;
import io.phaseloop.internal.support.Engines;
import io.phaseloop.monitor.LoopStats;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Reactor Netty gives Micrometer's global registry a gauge of pending tasks for each of Netty's own
 * loops, and skips ours. This supplies those, unless a {@code LoopMetrics} does. Thread-safe.
 */
public final class PendingTaskGauges {
  public static final String NAME = "reactor.netty.eventloop.pending.tasks";

  // Both are guarded by the class.
  private static final Map<Loop, Runnable> REMOVALS = new HashMap<>();
  private static int bindings;

  static {
    LiveLoops.observe(
        engine -> {
          if (!LiveLoops.contains(engine)) {
            remove(Engines.loopOf(engine));
          }
        });
  }

  private PendingTaskGauges() {}

  /** Removes the gauges, and adds none until {@link #resume}. */
  public static synchronized void suspend() {
    bindings++;
    List.copyOf(REMOVALS.keySet()).forEach(PendingTaskGauges::remove);
  }

  public static synchronized void resume() {
    bindings--;
  }

  static synchronized void add(LoopGroup loops) {
    for (Loop loop : loops.loops()) {
      if (bindings == 0 && !REMOVALS.containsKey(loop)) {
        try {
          REMOVALS.put(loop, Global.register(loop));
        } catch (NoClassDefFoundError noMicrometer) {
          return;
        }
      }
    }
  }

  private static synchronized void remove(Loop loop) {
    Runnable removal = REMOVALS.remove(loop);
    if (removal != null) {
      removal.run();
    }
  }

  /** A class of its own, so that the rest loads without Micrometer. */
  private static final class Global {
    static Runnable register(Loop loop) {
      Meter gauge =
          Gauge.builder(NAME, loop, each -> (double) LoopStats.of(each).tasks())
              .tag("name", loop.name())
              .register(Metrics.globalRegistry);
      return () -> Metrics.globalRegistry.remove(gauge);
    }
  }
}
