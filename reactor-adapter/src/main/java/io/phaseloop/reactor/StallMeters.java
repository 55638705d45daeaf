package io.phaseloop.reactor;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.phaseloop.internal.watch.StallLog;
import io.phaseloop.internal.watch.StallLog.Cause;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** One registry's timers of stalls, by cause and route. Guarded by their binding. */
final class StallMeters {
  private static final int MOST_ROUTES = 50;
  private static final String NO_ROUTE = "none";

  private final Map<String, Timer> timers = new HashMap<>();
  private final Set<String> routes = new HashSet<>();
  private final MeterRegistry registry;

  StallMeters(MeterRegistry registry) {
    this.registry = registry;
  }

  /** An alert rule needs series from the start. */
  void add() {
    for (Cause cause : Cause.values()) {
      timer(cause, NO_ROUTE);
    }
  }

  void record(StallLog.Row stall) {
    String route = stall.route();
    if (route != null && routes.size() < MOST_ROUTES) {
      routes.add(route);
    }
    String tag = route == null ? NO_ROUTE : routes.contains(route) ? route : "other";
    timer(stall.cause(), tag).record(stall.totalNanos(), NANOSECONDS);
  }

  void remove() {
    timers.values().forEach(registry::remove);
  }

  private Timer timer(Cause cause, String route) {
    return timers.computeIfAbsent(
        cause + " " + route,
        key ->
            Timer.builder("phaseloop.stalls")
                .description("Callbacks that held a loop past the threshold, and pauses of the JVM")
                .tags("cause", cause.name().toLowerCase(Locale.ROOT), "route", route)
                .register(registry));
  }
}
