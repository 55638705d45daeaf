package io.phaseloop.planted;

import static org.assertj.core.api.Assertions.assertThat;

import io.phaseloop.bench.http.Database;
import io.phaseloop.monitor.LoopStatus;
import io.phaseloop.monitor.StallTable;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Hooks;

/** Every kind of planted stall, with real servers. Each lasts until the watchdog has seen it. */
@Timeout(300)
class StallRoutesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "--phaseloop.share-loops=false",
        "--phaseloop.share-loops=true --spring.reactor.context-propagation=auto"
      })
  void eachStallHasItsMethodAndRoute(String properties) throws IOException {
    try (Database redis = new Database("redis");
        Database postgres = new Database("postgres");
        Servers servers = new Servers(redis.port(), postgres.port(), properties.split(" "))) {
      servers.quickUrls().forEach(Servers::get);
      for (Plant plant : servers.plants()) {
        Hold.next = () -> {};
        Servers.get(plant.url()); // Loading classes is a stall too.
        CompletableFuture<Void> seen = new CompletableFuture<>();
        Hold.next = seen::join;
        StallTable.clear();
        CompletableFuture<Void> reply =
            CompletableFuture.runAsync(
                () -> Servers.get(plant.url()), task -> new Thread(task).start());
        try {
          await(plant, () -> LoopStatus.all().stream().anyMatch(loop -> isHeldBy(loop, plant)));
        } finally {
          seen.complete(null);
        }
        reply.join();
        await(plant, () -> StallTable.rows().stream().anyMatch(row -> isNamed(row, plant)));
        assertThat(StallTable.rows().toString()).doesNotContain("secret", "/ada");
      }
    } finally {
      Hooks.disableAutomaticContextPropagation();
    }
  }

  private static boolean isNamed(StallTable.Row row, Plant plant) {
    return plant.isMethodOf(row) && plant.route().equals(row.route());
  }

  /** For so long that whatever else was slow in the same callback is the lesser part. */
  private static boolean isHeldBy(LoopStatus loop, Plant plant) {
    return loop.blockedFor().toMillis() >= 200
        && String.valueOf(loop.blockedBy()).contains(plant.method());
  }

  private static void await(Plant plant, BooleanSupplier condition) {
    long endNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
    while (!condition.getAsBoolean()) {
      assertThat(endNanos - System.nanoTime())
          .as(() -> plant + " is not in " + StallTable.rows() + " or " + LoopStatus.all())
          .isPositive();
      LockSupport.parkNanos(1_000_000);
    }
  }
}
