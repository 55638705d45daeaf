package io.phaseloop.reactor.spring;

import io.phaseloop.internal.config.Settings;
import io.phaseloop.monitor.LoopStatus;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Down while one callback has held a loop for longer than {@code phaseloop.stuck-limit}. */
final class LoopsHealth implements HealthIndicator {
  private final Optional<Duration> limit = Settings.STUCK_LIMIT.get();

  @Override
  public Health health() {
    List<LoopStatus> loops = LoopStatus.all();
    List<String> stuck = loops.stream().filter(this::isStuck).map(LoopsHealth::describe).toList();
    Health.Builder health =
        stuck.isEmpty() ? Health.up() : Health.down().withDetail("stuck", stuck);
    return health.withDetail("loops", loops.size()).build();
  }

  private boolean isStuck(LoopStatus loop) {
    return limit.isPresent() && loop.blockedFor().compareTo(limit.get()) >= 0;
  }

  private static String describe(LoopStatus loop) {
    return "%s has been blocked for %s ms%s"
        .formatted(
            loop.name(),
            loop.blockedFor().toMillis(),
            loop.blockedBy() == null ? "" : " by " + loop.blockedBy());
  }
}
