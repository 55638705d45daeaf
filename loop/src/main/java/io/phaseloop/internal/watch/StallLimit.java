package io.phaseloop.internal.watch;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The stall limit of loops that were not given one. */
public final class StallLimit {
  private static final String PROPERTY = "phaseloop.stallLimit";

  /** Above what a cold JVM needs to load the classes for a first request. */
  private static final Duration USUAL = Duration.ofSeconds(1);

  private StallLimit() {}

  /** Null if the watchdog is switched off. */
  public static @Nullable Duration ofJvm() {
    String setting = System.getProperty(PROPERTY);
    return setting == null || setting.isBlank() ? USUAL : parse(setting);
  }

  static @Nullable Duration parse(String setting) {
    String text = setting.strip().toLowerCase(Locale.ROOT);
    if (text.equals("off") || text.equals("false") || text.equals("0")) {
      return null;
    }
    Matcher time = Pattern.compile("(\\d{1,9}(?:\\.\\d+)?) *(ms|s|m|h|)").matcher(text);
    long millis = 0;
    if (time.matches()) {
      ChronoUnit unit =
          Map.of("s", ChronoUnit.SECONDS, "m", ChronoUnit.MINUTES, "h", ChronoUnit.HOURS)
              .getOrDefault(time.group(2), ChronoUnit.MILLIS);
      millis =
          Math.round(Double.parseDouble(time.group(1)) * (double) unit.getDuration().toMillis());
    }
    if (millis < 1) {
      throw new IllegalArgumentException(
          "%s must be off, or a time of at least 1 ms such as 200ms or 2s, not \"%s\""
              .formatted(PROPERTY, setting));
    }
    return Duration.ofMillis(millis);
  }
}
