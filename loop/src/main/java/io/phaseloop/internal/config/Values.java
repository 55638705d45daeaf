package io.phaseloop.internal.config;

import static java.time.temporal.ChronoUnit.DAYS;
import static java.time.temporal.ChronoUnit.HOURS;
import static java.time.temporal.ChronoUnit.MICROS;
import static java.time.temporal.ChronoUnit.MILLIS;
import static java.time.temporal.ChronoUnit.MINUTES;
import static java.time.temporal.ChronoUnit.NANOS;
import static java.time.temporal.ChronoUnit.SECONDS;

import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Parsers for {@link Setting}, which take the forms that Spring Boot takes. Each refuses with a
 * message that completes the sentence "It must be ...".
 */
final class Values {
  private static final Pattern TIME = Pattern.compile("\\+?(\\d+(?:\\.\\d+)?) *([a-z]*)");
  private static final Map<String, ChronoUnit> UNITS =
      Map.of(
          "ns", NANOS, "us", MICROS, "ms", MILLIS, "", MILLIS, "s", SECONDS, "m", MINUTES, "h",
          HOURS, "d", DAYS);

  private Values() {}

  static boolean flag(String text) {
    return switch (text) {
      case "true", "on", "yes", "1" -> true;
      case "false", "off", "no", "0" -> false;
      default -> throw new IllegalArgumentException("true or false");
    };
  }

  /** YAML hands {@code off} over as {@code false}. No time at all is off too. */
  static Optional<Duration> timeOrOff(String text) {
    Duration time = List.of("off", "false", "no").contains(text) ? Duration.ZERO : time(text);
    if (time.isZero()) {
      return Optional.empty();
    }
    if (time.compareTo(Duration.ofMillis(1)) < 0) {
      throw noTime();
    }
    return Optional.of(time);
  }

  static List<String> paths(String text) {
    List<String> paths =
        Stream.of(text.split(",", -1)).map(String::strip).filter(path -> !path.isEmpty()).toList();
    if (!paths.stream().allMatch(path -> path.startsWith("/"))) {
      throw new IllegalArgumentException("paths that begin with /, separated by commas");
    }
    return paths;
  }

  static Function<String, Integer> between(int least, int most) {
    return text -> {
      long number = text.matches("\\+?\\d{1,10}") ? Long.parseLong(text) : Long.MIN_VALUE;
      if (number < least || number > most) {
        throw new IllegalArgumentException("a whole number from " + least + " to " + most);
      }
      return (int) number;
    };
  }

  /** As Boot reads an enum, dashes and underscores do not count. */
  static Function<String, String> oneOf(String... names) {
    return text -> {
      for (String name : names) {
        if (name.replace("_", "").equals(text.replaceAll("[-_]", ""))) {
          return name;
        }
      }
      throw new IllegalArgumentException("one of " + String.join(", ", names));
    };
  }

  static <T> Function<String, Optional<T>> orAuto(Function<String, T> parser) {
    return text -> text.equals("auto") ? Optional.empty() : Optional.of(parser.apply(text));
  }

  private static Duration time(String text) {
    Matcher simple = TIME.matcher(text);
    ChronoUnit unit = simple.matches() ? UNITS.get(simple.group(2)) : null;
    if (unit != null) {
      double nanos = Double.parseDouble(simple.group(1)) * (double) unit.getDuration().toNanos();
      return Duration.ofNanos(Math.round(nanos));
    }
    try {
      return Duration.parse(text);
    } catch (DateTimeParseException e) {
      throw noTime();
    }
  }

  private static IllegalArgumentException noTime() {
    return new IllegalArgumentException("off, or a time of at least 1 ms such as 200ms or 2s");
  }
}
