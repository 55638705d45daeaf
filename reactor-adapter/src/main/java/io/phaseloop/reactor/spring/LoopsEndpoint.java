package io.phaseloop.reactor.spring;

import io.phaseloop.http.LoadShedding;
import io.phaseloop.monitor.LoopStatus;
import io.phaseloop.monitor.StallTable;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** The Actuator endpoint {@code loops}: how each loop is doing, and what has stalled them. */
@Endpoint(id = "loops")
public final class LoopsEndpoint {
  /** The endpoint's reply. */
  public record Report(List<LoopEntry> loops, List<StallEntry> stalls, long shedRequests)
      implements OperationResponseBody {}

  /** A {@link LoopStatus}. */
  public record LoopEntry(
      String name,
      double utilization,
      double meanDelayMillis,
      double maxDelayMillis,
      double blockedMillis,
      @Nullable String blockedBy) {}

  /** A row of the {@link StallTable}. */
  public record StallEntry(
      String cause,
      @Nullable String method,
      @Nullable String route,
      @Nullable String loop,
      long count,
      double totalMillis,
      double longestMillis,
      String last,
      List<String> stack) {}

  LoopsEndpoint() {}

  @ReadOperation
  public Report report() {
    return new Report(
        LoopStatus.all().stream().map(LoopsEndpoint::entry).toList(),
        StallTable.rows().stream().map(LoopsEndpoint::entry).toList(),
        LoadShedding.shedRequests());
  }

  @DeleteOperation
  public void clearStalls() {
    StallTable.clear();
  }

  private static LoopEntry entry(LoopStatus loop) {
    return new LoopEntry(
        loop.name(),
        (double) Math.round(loop.utilization() * 1000) / 1000,
        millis(loop.meanDelay()),
        millis(loop.maxDelay()),
        millis(loop.blockedFor()),
        loop.blockedBy());
  }

  private static StallEntry entry(StallTable.Row row) {
    return new StallEntry(
        row.cause().name().toLowerCase(Locale.ROOT),
        row.method(),
        row.route(),
        row.loop(),
        row.count(),
        millis(row.total()),
        millis(row.longest()),
        row.last().toString(),
        row.stack().stream().map(Object::toString).toList());
  }

  /** To a tenth. */
  private static double millis(Duration time) {
    return (double) Math.round((double) time.toNanos() / 1e5) / 10;
  }
}
