package io.phaseloop.planted;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.phaseloop.monitor.StallTable;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * Plants stalls of 50 to 80 ms, which sleep and compute by turns, while a client keeps other routes
 * busy. Prints a table of how many the stall table named. The argument is the number of each kind.
 */
public final class PlantedStalls {
  private static final int WARM_UP_ROUNDS = 30;
  private static final int MOST_WAIT_MILLIS = 200;

  private PlantedStalls() {}

  public static void main(String[] arguments) throws InterruptedException {
    int each = Integer.parseInt(arguments[0]);
    AtomicBoolean done = new AtomicBoolean();
    try (Servers servers =
        new Servers(Integer.getInteger("redis.port"), Integer.getInteger("postgres.port"))) {
      for (int round = 0; round < WARM_UP_ROUNDS; round++) {
        servers.plants().forEach(plant -> Servers.get(plant.url()));
      }
      CompletableFuture<Void> traffic =
          CompletableFuture.runAsync(
              () -> {
                while (!done.get()) {
                  servers.quickUrls().forEach(Servers::get);
                }
              },
              task -> new Thread(task, "traffic").start());
      try {
        measure(servers.plants(), each);
      } finally {
        done.set(true);
      }
      traffic.join();
    }
  }

  private static void measure(List<Plant> plants, int each) throws InterruptedException {
    Random random = new Random(1);
    System.out.println("| Stall | Planted | Right method and route | Wrong route |");
    System.out.println("|---|---|---|---|");
    int allRight = 0;
    for (Plant plant : plants) {
      int right = 0;
      int wrong = 0;
      for (int i = 0; i < each; i++) {
        long nanos = MILLISECONDS.toNanos(50 + random.nextInt(31));
        boolean sleeps = i % 2 == 0;
        Hold.next = () -> hold(nanos, sleeps);
        List<StallTable.Row> rows = rowsAfter(plant);
        right += rows.stream().anyMatch(row -> plant.route().equals(row.route())) ? 1 : 0;
        wrong += rows.stream().anyMatch(row -> isWrong(row, plant)) ? 1 : 0;
      }
      allRight += right;
      System.out.printf("| %s | %d | %d | %d |%n", plant.title(), each, right, wrong);
    }
    double percent = 100.0 * allRight / (each * plants.size());
    System.out.printf(
        Locale.ROOT,
        "%n- Named: %.1f%%, target 99%% %s%n",
        percent,
        percent >= 99 ? "met" : "MISSED");
  }

  private static boolean isWrong(StallTable.Row row, Plant plant) {
    return row.route() != null && !row.route().equals(plant.route());
  }

  /** A stall is added at the watchdog's next look. */
  private static List<StallTable.Row> rowsAfter(Plant plant) throws InterruptedException {
    StallTable.clear();
    Servers.get(plant.url());
    for (int waited = 0; ; waited += 5) {
      List<StallTable.Row> rows = StallTable.rows().stream().filter(plant::isMethodOf).toList();
      if (!rows.isEmpty() || waited >= MOST_WAIT_MILLIS) {
        if (rows.stream().noneMatch(row -> plant.route().equals(row.route()))) {
          System.err.println(plant.title() + " was missed. The table had " + StallTable.rows());
        }
        return rows;
      }
      Thread.sleep(5);
    }
  }

  private static void hold(long nanos, boolean sleeps) {
    long endNanos = System.nanoTime() + nanos;
    for (long left; (left = endNanos - System.nanoTime()) > 0; ) {
      if (sleeps) {
        LockSupport.parkNanos(left);
      }
    }
  }
}
