package io.phaseloop.internal.watch;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Limits warnings. Each cause gets a few at once and then ever fewer, so that a known one neither
 * floods the log nor crowds out a new one. Not thread-safe.
 */
final class WarningRateLimit {
  private static final int FREE_PER_CAUSE = 3;
  private static final int MOST_PER_MINUTE = 10;
  private static final int MOST_CAUSES = 256;
  private static final long MINUTE_NANOS = MINUTES.toNanos(1);
  private static final long LONGEST_GAP_NANOS = HOURS.toNanos(1);

  /** The one that was heard of longest ago comes first. */
  private final Map<String, Cause> causes = new LinkedHashMap<>(16, 0.75f, true);

  private long minuteBeganNanos;
  private int inThisMinute;

  private static final class Cause {
    int allowed;
    long allowedAtNanos;
    long gapNanos;
  }

  boolean allows(String name, long nowNanos) {
    Cause cause = causes.computeIfAbsent(name, unknown -> new Cause());
    if (causes.size() > MOST_CAUSES) {
      causes.remove(causes.keySet().iterator().next());
    }
    if (inThisMinute == 0 || nowNanos - minuteBeganNanos >= MINUTE_NANOS) {
      minuteBeganNanos = nowNanos;
      inThisMinute = 0;
    }
    if (inThisMinute == MOST_PER_MINUTE
        || (cause.gapNanos > 0 && nowNanos - cause.allowedAtNanos < cause.gapNanos)) {
      return false;
    }
    inThisMinute++;
    cause.allowedAtNanos = nowNanos;
    if (++cause.allowed >= FREE_PER_CAUSE) {
      cause.gapNanos = Math.min(Math.max(2 * cause.gapNanos, MINUTE_NANOS), LONGEST_GAP_NANOS);
    }
    return true;
  }
}
