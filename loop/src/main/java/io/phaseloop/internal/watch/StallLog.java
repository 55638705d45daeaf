package io.phaseloop.internal.watch;

import static java.util.Comparator.comparingLong;

import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Stalls, added up by culprit in a table of bounded size. Thread-safe. */
public final class StallLog {
  static final int MOST_ROWS = 200;
  private static final int MOST_FRAMES = 128;

  private static final Comparator<Row> BY_TIME = comparingLong(Row::totalNanos);

  /**
   * Why a loop was held. Users get the constant of the same name in {@code StallTable.Cause}, which
   * this package cannot use, because {@code monitor} is built on it.
   */
  public enum Cause {
    WAITING,
    COMPUTING,
    GARBAGE_COLLECTION,
    NO_CPU
  }

  /** One culprit's stalls. The method, the loop and the stack are those of the longest. */
  public record Row(
      Cause cause,
      @Nullable String method,
      @Nullable String route,
      @Nullable String loop,
      long count,
      long totalNanos,
      long longestNanos,
      Instant last,
      List<StackTraceElement> stack) {
    Row plus(Row next) {
      Row worse = next.longestNanos > longestNanos ? next : this;
      return new Row(
          cause,
          worse.method,
          route,
          worse.loop,
          count + next.count,
          totalNanos + next.totalNanos,
          worse.longestNanos,
          next.last,
          worse.stack);
    }
  }

  /**
   * By cause, call site and route. The key is a list and not a record, because on JDK 17 a record's
   * {@code hashCode} keeps its class loader from being unloaded.
   */
  private final Map<List<@Nullable String>, Row> rows = new HashMap<>();

  /** The costliest first. */
  public synchronized List<Row> rows() {
    return rows.values().stream().sorted(BY_TIME.reversed()).toList();
  }

  public synchronized void clear() {
    rows.clear();
  }

  /** Adds one stall, and returns it. A full table drops the row with the least time. */
  Row add(Cause cause, @Nullable String loop, @Nullable StackSample sample, long nanos) {
    String method = sample == null ? null : sample.culprit().method();
    String route = sample == null ? null : sample.culprit().route();
    List<StackTraceElement> stack = sample == null ? List.of() : List.of(sample.stack());
    stack = List.copyOf(stack.subList(0, Math.min(stack.size(), MOST_FRAMES)));
    Row one = new Row(cause, method, route, loop, 1, nanos, nanos, Instant.now(), stack);
    merge(Arrays.asList(cause.name(), sample == null ? null : sample.site(), route), one);
    return one;
  }

  private synchronized void merge(List<@Nullable String> key, Row one) {
    if (rows.size() == MOST_ROWS && !rows.containsKey(key)) {
      rows.remove(Collections.min(rows.entrySet(), Map.Entry.comparingByValue(BY_TIME)).getKey());
    }
    rows.merge(key, one, Row::plus);
  }
}
