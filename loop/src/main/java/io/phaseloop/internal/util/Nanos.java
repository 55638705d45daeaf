package io.phaseloop.internal.util;

import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** Arithmetic on nanoseconds that saturates, so that a huge delay is never a short one. */
public final class Nanos {
  /** A deadline that does not come. */
  public static final long NEVER = Long.MAX_VALUE;

  private Nanos() {}

  public static long of(Duration duration) {
    return TimeUnit.NANOSECONDS.convert(duration);
  }

  /** For people: {@code 1h30m} or {@code 0.25s}. From a millisecond up, to the millisecond. */
  public static String inWords(long nanos) {
    Duration time = Duration.ofNanos(nanos < 1_000_000 ? nanos : nanos - nanos % 1_000_000);
    return time.toString().substring("PT".length()).toLowerCase(Locale.ROOT);
  }

  /** The instant a delay after a time that is not negative. A negative delay counts as none. */
  public static long after(long timeNanos, long delayNanos) {
    long sum = timeNanos + Math.max(delayNanos, 0);
    return sum < 0 ? NEVER : sum;
  }
}
