package io.phaseloop.bench.http;

import static io.phaseloop.bench.RatioTable.digits;
import static io.phaseloop.bench.RatioTable.verdict;
import static io.phaseloop.bench.http.Turns.medians;

import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** {@link ReactorApp} on stock threads, swapped in automatically, and on shared loops. */
public final class SwapInSuite implements Suite {
  private static final List<String> SET_UPS = List.of("stock", "automatic", "shared");
  private static final int CORES = Runtime.getRuntime().availableProcessors();

  private static final int FEWEST_SAMPLES = 1000;

  private record Route(String title, String path, double automaticTarget, double sharedTarget) {}

  private static final List<Route> ROUTES =
      List.of(
          new Route("Plain reply", "/plain", 1.15, 1.15),
          new Route("Reply under a `timeout`", "/timeout", 2, 2),
          new Route("Four `subscribeOn` calls under timeouts", "/four", 1.4, 2),
          new Route("Proxy under a `timeout`", "/proxy", 1.5, 1.5));

  private record Load(String title, String path, int perSecond, int heavyPerSecond) {}

  private static final List<Load> LOADS =
      List.of(
          new Load("Latency: `timeout`, 200 a second", "/timeout", 200, 0),
          new Load("Latency: `timeout`, 5,000 a second", "/timeout", 5_000, 0),
          new Load("Latency: four calls, 2,000 a second", "/four", 2_000, 0),
          new Load("Latency: `timeout`, 2,000 a second, beside CPU work", "/timeout", 2_000, 80));

  private final String name;
  private final String framework;
  private final boolean oneCore;

  private SwapInSuite(String name, String framework, boolean oneCore) {
    this.name = name;
    this.framework = framework;
    this.oneCore = oneCore;
  }

  public static Suite reactorNetty() {
    return new SwapInSuite("Swap-in, Reactor Netty", "netty", false);
  }

  public static Suite webFlux() {
    return new SwapInSuite("Swap-in, WebFlux", "webflux", false);
  }

  public static Suite oneCore() {
    return new SwapInSuite("Swap-in, one core", "netty", true);
  }

  @Override
  public void run(Settings settings) throws Exception {
    List<Route> routes = ROUTES.stream().filter(r -> settings.selects(name, r.title())).toList();
    List<Load> loads = LOADS.stream().filter(l -> settings.selects(name, l.title())).toList();
    if (routes.isEmpty() && loads.isEmpty()) {
      return;
    }
    List<Server> servers = new ArrayList<>();
    try (Server backend = new Server(Server.java(List.of(), Backend.class))) {
      for (String setUp : SET_UPS) {
        servers.add(start(setUp, backend));
        warmUp(servers.get(servers.size() - 1), routes.isEmpty() ? ROUTES : routes, settings);
      }
      System.out.printf("%n### %s%n", name);
      printThroughput(servers, routes, settings);
      printLatency(servers, loads, settings);
    } finally {
      servers.forEach(Server::close);
    }
  }

  private Server start(String setUp, Server backend) throws IOException {
    List<String> command = new ArrayList<>(oneCore ? List.of("taskset", "-c", "0") : List.of());
    List<String> flags = List.of("-Dreactor.netty.ioWorkerCount=" + (oneCore ? 1 : CORES));
    command.addAll(Server.java(flags, ReactorApp.class, setUp, framework, "" + backend.port()));
    return new Server(command);
  }

  /** The routes take turns, so that no code is compiled for one of them alone. */
  private static void warmUp(Server server, List<Route> routes, Settings settings)
      throws Exception {
    for (int second = 0; second < settings.serverWarmUpSeconds(); second++) {
      Wrk.run(server.url(routes.get(second % routes.size()).path()), 1);
    }
    new FixedRate(server, "/heavy", 200, 1).latencies();
  }

  private static void printThroughput(List<Server> servers, List<Route> routes, Settings settings)
      throws Exception {
    if (!routes.isEmpty()) {
      System.out.printf(
          "%n| Requests per CPU second | Stock | Automatic | Target | Shared | Target | Wake-ups per request |%n%s|%n",
          "|---".repeat(7));
    }
    for (Route route : routes) {
      double[][] costs =
          medians(
              servers,
              settings,
              server -> {
                Wrk.Cost cost = Wrk.cost(server, route.path(), 2);
                return new double[] {cost.perCpuSecond(), cost.wakeUpsPerRequest()};
              });
      double stock = costs[0][0];
      System.out.printf(
          Locale.ROOT,
          "| %s | %,.0f | %sx | %s | %sx | %s | %.2f, %.2f, %.2f |%n",
          route.title(),
          Double.parseDouble(digits(stock)),
          digits(costs[1][0] / stock),
          verdict(costs[1][0] / stock, route.automaticTarget()),
          digits(costs[2][0] / stock),
          verdict(costs[2][0] / stock, route.sharedTarget()),
          costs[0][1],
          costs[1][1],
          costs[2][1]);
    }
  }

  private static void printLatency(List<Server> servers, List<Load> loads, Settings settings)
      throws Exception {
    if (!loads.isEmpty()) {
      System.out.printf(
          "%n| p50 / p99 in us, and CPU use | Stock | Automatic | Shared |%n%s|%n",
          "|---".repeat(4));
    }
    for (Load load : loads) {
      StringBuilder row = new StringBuilder("| " + load.title().replace("Latency: ", "") + " |");
      for (double[] result : medians(servers, settings, server -> latency(server, load))) {
        row.append(" %s / %s, %.1f%% |".formatted(digits(result[0]), digits(result[1]), result[2]));
      }
      System.out.println(row);
    }
  }

  private static double[] latency(Server server, Load load) throws Exception {
    int seconds = Math.max(2, FEWEST_SAMPLES / load.perSecond());
    double before = server.cpuSeconds();
    FixedRate heavy =
        load.heavyPerSecond() == 0
            ? null
            : new FixedRate(server, "/heavy", load.heavyPerSecond(), seconds);
    long[] nanos = new FixedRate(server, load.path(), load.perSecond(), seconds).latencies();
    if (heavy != null) {
      heavy.latencies();
    }
    return new double[] {
      nanos[nanos.length / 2] / 1e3,
      nanos[nanos.length * 99 / 100] / 1e3,
      100 * (server.cpuSeconds() - before) / seconds
    };
  }
}
