package io.phaseloop.bench.overload;

import static io.phaseloop.bench.RatioTable.digits;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import io.phaseloop.bench.http.Server;
import io.phaseloop.bench.overload.BusyServer.Kind;
import io.phaseloop.samples.overload.OpenLoopClient;
import io.phaseloop.samples.overload.OpenLoopClient.Result;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.function.ToDoubleFunction;

/** Shedding beside stock and beside a fixed concurrency limit, above and below capacity. */
public final class OverloadSuite implements Suite {
  private static final String ABOVE = "Overload";
  private static final String BELOW = "Overload, below capacity";
  private static final int CONNECTIONS = 2000;
  private static final int DELAY_MILLIS = 100;
  private static final int PROBE_TIMEOUT_MILLIS = 2000;

  private static final double GOOD_TARGET = 0.85;
  private static final double P99_TARGET_MILLIS = 3 * DELAY_MILLIS;
  private static final double PROBE_TARGET_MILLIS = 500;
  private static final double SHED_TARGET = 0.001;

  /** A handler's CPU time, and the load as a multiple of the capacity. */
  private record Row(int micros, double load) {
    String title() {
      return digits(micros / 1000.0) + " ms at " + digits(load) + "x";
    }

    boolean isAbove() {
      return load > 1;
    }

    int delayMillis() {
      return isAbove() ? DELAY_MILLIS : 10 * micros / 1000;
    }
  }

  private record Cell(Row row, Kind kind) {}

  private record Run(Result result, double probeMillis) {}

  /** Replies a second from stock, by handler time, to clients that wait for each reply. */
  private final Map<Integer, Double> capacities = new HashMap<>();

  private final Map<Cell, List<Run>> runs = new HashMap<>();

  @Override
  public void run(Settings settings) throws Exception {
    List<Row> rows = new ArrayList<>();
    for (int micros : new int[] {100, 2_000, 10_000, 50_000}) {
      rows.addAll(List.of(new Row(micros, 2), new Row(micros, 5)));
      if (micros > 100) {
        rows.add(new Row(micros, 0.7));
      }
    }
    rows.removeIf(row -> !settings.selects(row.isAbove() ? ABOVE : BELOW, row.title()));
    if (rows.isEmpty()) {
      return;
    }
    measureCapacities(rows);
    for (int round = 0; round < settings.rounds(); round++) {
      for (Kind kind : Kind.values()) {
        if (kind == Kind.SHEDDING || settings.peers().matcher(name(kind)).find()) {
          measure(kind, rows, settings.quick() ? ofSeconds(2) : ofSeconds(3));
        }
      }
    }
    printAbove(rows.stream().filter(Row::isAbove).toList());
    printBelow(rows.stream().filter(row -> !row.isAbove()).toList());
  }

  private void measureCapacities(List<Row> rows) throws IOException {
    try (Server server = start(Kind.STOCK, DELAY_MILLIS)) {
      for (int micros : rows.stream().mapToInt(Row::micros).distinct().toArray()) {
        try (OpenLoopClient client = new OpenLoopClient(server.port(), 16)) {
          String path = path(micros, ofSeconds(2));
          Result result =
              client.offer(path, Double.POSITIVE_INFINITY, ofMillis(500), ofMillis(1500));
          capacities.put(micros, result.goodPerSecond());
        }
      }
    }
  }

  /** Stock sheds nothing, so it has no rows below capacity. */
  private void measure(Kind kind, List<Row> rows, Duration measured) throws Exception {
    Map<Integer, List<Row>> byDelay = new HashMap<>();
    for (Row row : rows) {
      if (row.isAbove() || kind != Kind.STOCK) {
        int delayMillis = kind == Kind.SHEDDING ? row.delayMillis() : DELAY_MILLIS;
        byDelay.computeIfAbsent(delayMillis, key -> new ArrayList<>()).add(row);
      }
    }
    for (Map.Entry<Integer, List<Row>> group : byDelay.entrySet()) {
      try (Server server = start(kind, group.getKey())) {
        for (Row row : group.getValue()) {
          runs.computeIfAbsent(new Cell(row, kind), key -> new ArrayList<>())
              .add(offer(server, row, settling(kind, row), measured));
        }
      }
    }
  }

  /**
   * Long enough for each to reach its steady state. Below capacity that includes the JIT, which
   * takes one of the cores for a second or two when the handler first computes.
   */
  private static Duration settling(Kind kind, Row row) {
    if (row.isAbove() && kind == Kind.FIXED_LIMIT) {
      return ofSeconds(1);
    }
    return ofSeconds(row.isAbove() && kind == Kind.SHEDDING ? 5 : 3);
  }

  private Run offer(Server server, Row row, Duration settling, Duration measured) throws Exception {
    try (OpenLoopClient client = new OpenLoopClient(server.port(), CONNECTIONS)) {
      FutureTask<Double> probes = new FutureTask<>(() -> slowestProbe(server, settling, measured));
      new Thread(probes).start();
      String path = path(row.micros, settling.plus(measured));
      Result result = client.offer(path, row.load * capacity(row), settling, measured);
      return new Run(result, probes.get());
    }
  }

  /** As Kubernetes does, each probe opens a connection. */
  private static double slowestProbe(Server server, Duration settling, Duration measured)
      throws IOException, InterruptedException {
    Thread.sleep(settling.toMillis());
    long endNanos = System.nanoTime() + measured.toNanos();
    double slowestMillis = 0;
    for (long startNanos; (startNanos = System.nanoTime()) - endNanos < 0; Thread.sleep(100)) {
      try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
        socket.setSoTimeout(PROBE_TIMEOUT_MILLIS);
        socket
            .getOutputStream()
            .write("GET /health HTTP/1.1\r\nHost: h\r\n\r\n".getBytes(US_ASCII));
        String status = new String(socket.getInputStream().readNBytes(12), US_ASCII);
        if (!status.equals("HTTP/1.1 200")) {
          throw new IOException("A probe got " + status);
        }
      } catch (SocketTimeoutException late) {
        return Double.POSITIVE_INFINITY;
      }
      slowestMillis = Math.max(slowestMillis, (double) (System.nanoTime() - startNanos) / 1e6);
    }
    return slowestMillis;
  }

  private static Server start(Kind kind, int delayMillis) throws IOException {
    Server server =
        new Server(
            Server.java(List.of(), BusyServer.class, kind.name(), String.valueOf(delayMillis)));
    try (OpenLoopClient client = new OpenLoopClient(server.port(), 16)) {
      client.offer("/0/0", Double.POSITIVE_INFINITY, ofSeconds(4), ofMillis(1));
    } catch (IOException e) {
      server.close();
      throw e;
    }
    return server;
  }

  private static String path(int micros, Duration lasting) {
    return "/" + micros + "/" + (System.currentTimeMillis() + lasting.toMillis());
  }

  private void printAbove(List<Row> rows) {
    printHeader(
        rows,
        ABOVE,
        "Handler and load",
        "Capacity",
        "Server",
        "Good replies",
        "p99 served",
        "Slowest probe",
        "Target");
    for (Row row : rows) {
      String first = row.title() + " | " + digits(capacity(row)) + "/s";
      for (Cell cell : cells(row)) {
        double good = median(cell, run -> run.result.goodPerSecond()) / capacity(row);
        double p99 = median(cell, run -> run.result.p99Millis());
        double probe = median(cell, Run::probeMillis);
        boolean met =
            good >= GOOD_TARGET && p99 <= P99_TARGET_MILLIS && probe < PROBE_TARGET_MILLIS;
        String target =
            cell.kind == Kind.SHEDDING && row.micros > 100
                ? "85%, 300 ms, 500 ms" + (met ? "" : ", **missed**")
                : "";
        System.out.printf(
            "| %s | %s | %d%% | %s | %s | %s |%n",
            first, name(cell.kind), Math.round(100 * good), millis(p99), millis(probe), target);
        first = "|";
      }
    }
  }

  private void printBelow(List<Row> rows) {
    printHeader(rows, BELOW, "Handler and load", "Server", "Shed", "Of", "Target");
    for (Row row : rows) {
      String first = row.title();
      for (Cell cell : cells(row)) {
        List<Result> results =
            runs.getOrDefault(cell, List.of()).stream().map(Run::result).toList();
        int shed = results.stream().mapToInt(Result::shed).sum();
        int all = shed + results.stream().mapToInt(result -> result.servedNanos().length).sum();
        String target =
            cell.kind == Kind.SHEDDING
                ? "0.1%" + (shed < SHED_TARGET * all ? "" : ", **missed**")
                : "";
        System.out.printf(
            "| %s | %s | %d | %d | %s |%n", first, name(cell.kind), shed, all, target);
        first = "";
      }
    }
  }

  private static void printHeader(List<Row> rows, String table, String... columns) {
    if (!rows.isEmpty()) {
      System.out.printf(
          "%n### %s%n%n| %s |%n%s|%n",
          table, String.join(" | ", columns), "|---".repeat(columns.length));
    }
  }

  private List<Cell> cells(Row row) {
    return List.of(Kind.SHEDDING, Kind.STOCK, Kind.FIXED_LIMIT).stream()
        .map(kind -> new Cell(row, kind))
        .filter(runs::containsKey)
        .toList();
  }

  private double capacity(Row row) {
    return capacities.getOrDefault(row.micros, Double.NaN);
  }

  private double median(Cell cell, ToDoubleFunction<Run> figure) {
    double[] sorted =
        runs.getOrDefault(cell, List.of()).stream().mapToDouble(figure).sorted().toArray();
    return sorted[sorted.length / 2];
  }

  private static String name(Kind kind) {
    return switch (kind) {
      case SHEDDING -> "phaseloop, shedding";
      case STOCK -> "Stock";
      case FIXED_LIMIT -> "Stock, limit of " + BusyServer.LIMIT;
    };
  }

  private static String millis(double millis) {
    if (Double.isNaN(millis)) {
      return "none served";
    }
    return Double.isInfinite(millis)
        ? "over " + PROBE_TIMEOUT_MILLIS + " ms"
        : digits(millis) + " ms";
  }
}
