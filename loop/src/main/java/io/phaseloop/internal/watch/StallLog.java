package io.phaseloop.internal.watch;

import static java.util.Comparator.comparingLong;

import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Stalls, added up by culprit in a table of bounded size. Thread-safe. */
public final class StallLog {
  static final int MOST_ROWS = 200;
  private static final int MOST_FRAMES = 128;

  /** Why a loop was held. */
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

  private record Key(Cause cause, @Nullable String site, @Nullable String route) {}

  private final Map<Key, Row> rows = new HashMap<>();

  /** The costliest first. */
  public synchronized List<Row> rows() {
    return rows.values().stream().sorted(comparingLong(Row::totalNanos).reversed()).toList();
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
    merge(new Key(cause, sample == null ? null : sample.site(), route), one);
    return one;
  }

  private synchronized void merge(Key key, Row one) {
    if (rows.size() == MOST_ROWS && !rows.containsKey(key)) {
      rows.values().remove(Collections.min(rows.values(), comparingLong(Row::totalNanos)));
    }
    rows.merge(key, one, Row::plus);
  }
}
