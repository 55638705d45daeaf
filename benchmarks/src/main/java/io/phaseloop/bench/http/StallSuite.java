package io.phaseloop.bench.http;

import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** How many planted stalls get their name, and what the watching that is on by default costs. */
public final class StallSuite implements Suite {
  private static final String NAMING = "Naming stalls";
  private static final String COST = "Cost of naming stalls";
  private static final String WATCHDOG = "phaseloop-watch";
  private static final List<String> PATHS = List.of("/plain", "/get");
  private static final List<String> ALL_OFF =
      List.of(
          "-Dphaseloop.stall-limit=off",
          "-Dphaseloop.stall-threshold=off",
          "-Dphaseloop.stall-routes=false");

  /** The main class of a service, and its share of the usual warm-up. */
  private record Service(String title, String main, double warmUpShare) {}

  private static final List<Service> SERVICES =
      List.of(
          new Service("Reactor Netty", "ThinService", 0.5),
          new Service("Spring Boot", "BootService", 1));

  @Override
  public void run(Settings settings) throws Exception {
    boolean plants = settings.selects(NAMING, "planted");
    List<Service> services =
        SERVICES.stream().filter(service -> settings.selects(COST, service.title())).toList();
    if (!plants && services.isEmpty()) {
      return;
    }
    try (Database redis = new Database("redis");
        Database postgres = new Database("postgres")) {
      List<String> flags =
          List.of(
              "-Dset-up=" + SetUp.DEFAULT,
              "-Dredis.port=" + redis.port(),
              "-Dpostgres.port=" + postgres.port(),
              "-Dbackend.port=" + redis.port()); // No route of these rows calls it.
      if (plants) {
        plant(flags, settings.quick() ? 10 : 20 * settings.rounds());
      }
      if (!services.isEmpty()) {
        System.out.printf(
            "%n### %s%n%n| Service | Requests per CPU second, against all off | The watchdog's share"
                + " of the CPU time | Its wake-ups in an idle second |%n|---|---|---|---|%n",
            COST);
        for (Service service : services) {
          cost(service, flags, settings);
        }
        System.out.printf("%n- Targets: 0.99x, and no wake-ups%n");
      }
    }
  }

  private static void plant(List<String> flags, int each) throws IOException, InterruptedException {
    System.out.printf("%n### %s%n%n", NAMING);
    Process process =
        new ProcessBuilder(
                Server.java(
                    flags,
                    ServiceSuite.classPath(),
                    "io.phaseloop.planted.PlantedStalls",
                    Integer.toString(each)))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    process.inputReader().lines().forEach(System.out::println);
    if (process.waitFor() != 0) {
      throw new IOException("Planting stalls failed");
    }
  }

  private static void cost(Service service, List<String> flags, Settings settings)
      throws Exception {
    List<String> offFlags = new ArrayList<>(flags);
    offFlags.addAll(ALL_OFF);
    try (Server on = start(service, flags);
        Server off = start(service, offFlags)) {
      for (Server server : List.of(on, off)) {
        FixedRate.evenly(server, "/get", 8, 1).replies();
        for (int i = 0; i < service.warmUpShare() * settings.serverWarmUpSeconds(); i++) {
          Wrk.checked(server.url(PATHS.get(i % PATHS.size())), 1);
        }
      }
      for (String path : PATHS) {
        double[][] medians =
            Turns.medians(List.of(on, off), settings, server -> load(server, path, settings));
        System.out.printf(
            Locale.ROOT,
            "| %s, `%s` | %.3fx | %.2f%% | %d |%n",
            service.title(),
            path,
            medians[1][0] / medians[0][0],
            100 * medians[0][1],
            idleWakeUps(on));
      }
    }
  }

  private static Server start(Service service, List<String> flags) throws IOException {
    return new Server(
        Server.java(flags, ServiceSuite.classPath(), "io.phaseloop.services." + service.main()));
  }

  /** The CPU time of a request, and the watchdog's share of it. */
  private static double[] load(Server server, String path, Settings settings) throws Exception {
    ThreadUsage all = new ThreadUsage(server.pid());
    ThreadUsage watchdog = new ThreadUsage(server.pid(), WATCHDOG);
    Replies replies = Wrk.checked(server.url(path), settings.quick() ? 1 : 2);
    double cpuNanos = (double) all.since().cpuNanos();
    return new double[] {
      cpuNanos / (double) replies.count(), (double) watchdog.since().cpuNanos() / cpuNanos
    };
  }

  /** The other server has just had its turn, so this one has been idle for a while. */
  private static long idleWakeUps(Server server) throws IOException, InterruptedException {
    ThreadUsage watchdog = new ThreadUsage(server.pid(), WATCHDOG);
    Thread.sleep(1000);
    return watchdog.since().wakeUps();
  }
}
