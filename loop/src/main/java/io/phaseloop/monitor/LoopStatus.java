package io.phaseloop.monitor;

import static java.util.Comparator.comparing;

import io.phaseloop.internal.watch.Watchdog;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a loop is doing, as the watchdog sees it. It needs no set-up, and any thread may ask, also
 * while the loop is blocked. Utilization and delay are those of the last minute.
 *
 * @param utilization the share of the time not spent waiting for work, from 0 to 1
 * @param meanDelay how long new work would have waited for the loop, on average
 * @param maxDelay the longest such wait
 * @param blockedFor how long the present callback has held the loop, with its ticks and microtasks.
 *     Zero while a loop of the shared schedulers computes, which is what it is for
 * @param blockedBy that callback's method and route, once it has passed the stall threshold
 */
public record LoopStatus(
    String name,
    double utilization,
    Duration meanDelay,
    Duration maxDelay,
    Duration blockedFor,
    @Nullable String blockedBy) {

  /** Every loop of the JVM that the watchdog watches, by name. */
  public static List<LoopStatus> all() {
    return Watchdog.shared().statuses().stream()
        .map(
            status ->
                new LoopStatus(
                    status.name(),
                    status.utilization(),
                    Duration.ofNanos(status.meanDelayNanos()),
                    Duration.ofNanos(status.maxDelayNanos()),
                    Duration.ofNanos(status.blockedNanos()),
                    status.blockedBy()))
        .sorted(comparing(LoopStatus::name))
        .toList();
  }
}
