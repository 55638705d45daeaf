package io.phaseloop.monitor;

import io.phaseloop.internal.watch.StallLog;
import io.phaseloop.internal.watch.Watchdog;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What has held the JVM's loops for longer than {@code phaseloop.stall-threshold}, by culprit. It
 * needs no set-up, and any thread may read it. A stall is added a moment after it ends; for one
 * that still lasts, see {@link LoopStatus}.
 *
 * <p>The table has at most 200 rows. When it is full, the row with the least time makes room.
 */
public final class StallTable {
  /** Why a loop was held. */
  public enum Cause {
    /** The code slept, or waited for a lock, a file or a socket. */
    WAITING,
    COMPUTING,
    /** The collector had stopped the JVM. No code is to blame. */
    GARBAGE_COLLECTION,
    /** A CPU quota, a full machine, swapping or a debugger. No code is to blame. */
    NO_CPU
  }

  /**
   * One culprit's stalls.
   *
   * @param method the method of yours that a loop or a pipeline called, with its line, or else a
   *     library's. Null if no code is to blame, or if stalls came too fast for a stack of each
   * @param route the request's method and pattern, such as {@code GET /orders/{id}}, if known
   * @param loop the loop of the longest stall, or null if all loops stood still
   * @param last when the latest one was added
   * @param stack the top 128 frames of the longest stall
   */
  public record Row(
      Cause cause,
      @Nullable String method,
      @Nullable String route,
      @Nullable String loop,
      long count,
      Duration total,
      Duration longest,
      Instant last,
      List<StackTraceElement> stack) {
    /** One line, without the stack. */
    @Override
    public String toString() {
      return String.format(
          Locale.ROOT,
          "%d x, %d ms in all, longest %d ms: %s%s%s",
          count,
          total.toMillis(),
          longest.toMillis(),
          cause.name().toLowerCase(Locale.ROOT).replace('_', ' '),
          method == null ? "" : " in " + method,
          route == null ? "" : " for " + route);
    }
  }

  private StallTable() {}

  /** The rows at this moment, the one with the most time first. */
  public static List<Row> rows() {
    return Watchdog.shared().log().rows().stream().map(StallTable::row).toList();
  }

  /** Empties the table. */
  public static void clear() {
    Watchdog.shared().log().clear();
  }

  private static Row row(StallLog.Row row) {
    return new Row(
        Cause.valueOf(row.cause().name()),
        row.method(),
        row.route(),
        row.loop(),
        row.count(),
        Duration.ofNanos(row.totalNanos()),
        Duration.ofNanos(row.longestNanos()),
        row.last(),
        row.stack());
  }
}
