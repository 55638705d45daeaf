package io.phaseloop.reactor.spring;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.phaseloop.internal.config.Settings;
import io.phaseloop.internal.watch.Watchdog;
import io.phaseloop.internal.watch.Watchdog.Status;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/**
 * Lists the loops that one callback has held for longer than {@code phaseloop.stuck-limit}, and is
 * down if one of them has sockets or gets a server's connections, since those hang. A long wait on
 * another loop, such as {@code parallel()}'s, fails no probe on stock threads, and must not get a
 * pod restarted.
 */
final class LoopsHealth implements HealthIndicator {
  private final Optional<Duration> limit = Settings.STUCK_LIMIT.get();

  @Override
  public Health health() {
    List<Status> loops = Watchdog.shared().statuses();
    List<Status> stuck = loops.stream().filter(this::isStuck).toList();
    Health.Builder health =
        stuck.stream().anyMatch(Status::servesSockets) ? Health.down() : Health.up();
    if (!stuck.isEmpty()) {
      health.withDetail("stuck", stuck.stream().map(LoopsHealth::describe).sorted().toList());
    }
    return health.withDetail("loops", loops.size()).build();
  }

  private boolean isStuck(Status loop) {
    return limit.isPresent() && Duration.ofNanos(loop.blockedNanos()).compareTo(limit.get()) >= 0;
  }

  private static String describe(Status loop) {
    return "%s has been blocked for %s ms%s"
        .formatted(
            loop.name(),
            NANOSECONDS.toMillis(loop.blockedNanos()),
            loop.blockedBy() == null ? "" : " by " + loop.blockedBy());
  }
}
