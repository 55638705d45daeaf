package io.phaseloop.monitor;

import io.phaseloop.Lane;
import io.phaseloop.Loop;
import io.phaseloop.internal.engine.LoopCounters;
import io.phaseloop.internal.support.Engines;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A loop's figures at one moment. They need no set-up, and any thread may take them, also while the
 * loop is blocked. While it works, they may be a few callbacks apart from each other.
 *
 * @param activeTime how long the loop has been at work, in real time whatever its clock
 * @param idleTime how long it has waited for work, asleep or spinning
 * @param tasks how many tasks from {@link Loop#execute} and the schedulers are queued
 * @param ticks how many ticks are queued
 * @param microtasks how many microtasks are queued
 * @param immediates how many immediates are queued, with cancelled ones until their turn comes
 * @param pendingCallbacks how many I/O results wait for the pending phase
 * @param timers how many timers are set. Another thread's count from the loop's next iteration
 * @param handles how many hooks, files, children and waits on other threads are open
 * @param channels how many sockets and servers are open
 * @param jobs how many of this loop's pool jobs have not been reported yet
 * @param lanes the lanes of the loop's pool by name, which other loops may share
 */
public record LoopStats(
    Duration activeTime,
    Duration idleTime,
    int tasks,
    int ticks,
    int microtasks,
    int immediates,
    int pendingCallbacks,
    int timers,
    int handles,
    int channels,
    int jobs,
    Map<String, Lane.Stats> lanes) {

  public static LoopStats of(Loop loop) {
    LoopCounters counters = LoopCounters.of(Engines.of(loop));
    Map<String, Lane.Stats> lanes = new LinkedHashMap<>();
    loop.pool().lanes().forEach(lane -> lanes.put(lane.name(), lane.stats()));
    return new LoopStats(
        Duration.ofNanos(counters.times().activeNanos()),
        Duration.ofNanos(counters.times().idleNanos()),
        counters.tasks(),
        counters.ticks(),
        counters.microtasks(),
        counters.immediates(),
        counters.pendingCallbacks(),
        counters.timers(),
        counters.handles(),
        counters.channels(),
        counters.jobs(),
        Collections.unmodifiableMap(lanes));
  }

  /** The active share of the loop's life, from 0 to 1: Node's {@code eventLoopUtilization}. */
  public double utilization() {
    return share(activeTime, idleTime);
  }

  /** The active share of the time since earlier figures of the same loop. */
  public double utilizationSince(LoopStats earlier) {
    return share(activeTime.minus(earlier.activeTime), idleTime.minus(earlier.idleTime));
  }

  /** A spin counts as idle only once it is over, so a difference may be a little below zero. */
  private static double share(Duration active, Duration idle) {
    double activeNanos = (double) Math.max(active.toNanos(), 0);
    return activeNanos == 0
        ? 0
        : activeNanos / (activeNanos + (double) Math.max(idle.toNanos(), 0));
  }
}
