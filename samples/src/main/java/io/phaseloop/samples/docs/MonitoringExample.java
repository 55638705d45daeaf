package io.phaseloop.samples.docs;

import io.phaseloop.Loop;
import io.phaseloop.Phase;
import io.phaseloop.monitor.LoopDelay;
import io.phaseloop.monitor.LoopStats;
import io.phaseloop.monitor.LoopStatus;
import io.phaseloop.monitor.PhaseMeter;
import io.phaseloop.monitor.StallTable;
import java.time.Duration;

/** A loop with a stall limit of its own, and its figures as another thread reads them. */
public final class MonitoringExample {
  private MonitoringExample() {}

  public static void main(String[] args) {
    Loop loop = Loop.builder().stallLimit(Duration.ofMillis(200)).start("api");
    try (loop) {
      delay(loop);
      statistics(loop);
      phases(loop);
      overview();
    }
  }

  private static void overview() {
    StallTable.rows().forEach(System.out::println);
    for (LoopStatus status : LoopStatus.all()) {
      System.out.println(status.name() + ": " + status.utilization() + ", " + status.maxDelay());
    }
  }

  private static void delay(Loop loop) {
    try (LoopDelay delay = LoopDelay.start(loop)) {
      serveForAWhile(loop);
      System.out.println("p99 " + delay.percentile(99) + ", max " + delay.max());
    }
  }

  private static void statistics(Loop loop) {
    LoopStats before = LoopStats.of(loop);
    serveForAWhile(loop);
    LoopStats now = LoopStats.of(loop);
    System.out.println(now.utilizationSince(before) + " busy, " + now.tasks() + " tasks queued");
  }

  private static void phases(Loop loop) {
    try (PhaseMeter meter = PhaseMeter.start(loop)) {
      serveForAWhile(loop);
      System.out.println(meter.callbacks(Phase.TIMERS) + " in " + meter.time(Phase.TIMERS));
    }
  }

  private static void serveForAWhile(Loop loop) {
    loop.call(() -> loop.delay(Duration.ofMillis(20))).join();
  }
}
