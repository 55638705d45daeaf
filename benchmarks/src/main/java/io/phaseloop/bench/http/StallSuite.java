package io.phaseloop.bench.http;

import io.phaseloop.bench.Score;
import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** How many planted stalls get their name, and what the watching that is on by default costs. */
public final class StallSuite implements Suite {
  private static final String NAMING = "Naming stalls";
  private static final String COST = "Cost of naming stalls";
  private static final String WATCHDOG = "phaseloop-watch";
  private static final List<String> PATHS = List.of("/plain", "/get");
  private static final int PROFILE_SECONDS = 6;

  /** Frames whose time counts for their caller: the JDK's, native code, and two helpers. */
  private static final Pattern HELPER =
      Pattern.compile("^(?!(io|org|com|reactor|tools)/)|reactor/util/context/|/Engine\\.current");

  /**
   * Reactor's own test for a hook is left out. Under Boot that takes about 0.2% with no hook, and
   * up to 0.3% with one.
   */
  private static final Pattern ROUTES =
      Pattern.compile("/(RouteHook|RouteMark|RouteFilter|CurrentRoute)");

  private static final Pattern TIMING =
      Pattern.compile("phaseloop/internal/(watch/|probe/|engine/(Backlog|StandingQueue|IdleTime))");

  private record Service(String title, String main, int warmUpSeconds) {}

  /** Shares of a service's CPU time, and the watchdog's wake-ups in an idle second. */
  private record Cost(double routes, double timing, double watchdog, long idleWakeUps) {
    double all() {
      return routes + timing + watchdog;
    }
  }

  private static final List<Service> SERVICES =
      List.of(
          new Service("Reactor Netty", "ThinService", 10),
          new Service("Spring Boot", "BootService", 26));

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
            "%n### %s%n%n| Service | Share of the CPU time | Routes | Timing on the loops"
                + " | The watchdog | Its wake-ups in an idle second | Target |%n%s|%n",
            COST, "|---".repeat(7));
        for (Service service : services) {
          cost(service, flags, settings);
        }
        System.out.printf("%n- Targets: under 1%%, and no wake-ups%n");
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

  /**
   * Takes the share from profiles, in a fresh JVM for each round. Comparing two JVMs cannot show
   * 1%: the luck of their compilers sets them further apart than that.
   */
  private static void cost(Service service, List<String> flags, Settings settings)
      throws Exception {
    List<List<Cost>> rounds = new ArrayList<>();
    for (int round = 0; round < settings.rounds(); round++) {
      rounds.add(profile(service, flags, settings));
    }
    for (int i = 0; i < PATHS.size(); i++) {
      int path = i;
      List<Cost> costs = rounds.stream().map(round -> round.get(path)).toList();
      DoubleSummaryStatistics range = costs.stream().mapToDouble(Cost::all).summaryStatistics();
      double all = Score.median(costs, Cost::all);
      System.out.printf(
          Locale.ROOT,
          "| %s, `%s` | %.2f%% (%.2f to %.2f) | %.2f%% | %.2f%% | %.2f%% | %d | 1%%%s |%n",
          service.title(),
          PATHS.get(path),
          100 * all,
          100 * range.getMin(),
          100 * range.getMax(),
          100 * Score.median(costs, Cost::routes),
          100 * Score.median(costs, Cost::timing),
          100 * Score.median(costs, Cost::watchdog),
          costs.stream().mapToLong(Cost::idleWakeUps).max().orElseThrow(),
          all < 0.01 ? "" : ", **missed**");
    }
  }

  /** Returns the cost on each of the paths. */
  private static List<Cost> profile(Service service, List<String> flags, Settings settings)
      throws Exception {
    Path folder = Files.createDirectories(Path.of("benchmarks/target/profiler").toAbsolutePath());
    List<String> command =
        Server.java(
            Stream.concat(flags.stream(), Profile.FLAGS.stream()).toList(),
            ServiceSuite.classPath(),
            "io.phaseloop.services." + service.main());
    List<Cost> costs = new ArrayList<>();
    try (Server server = new Server(command)) {
      for (int i = 0; i < service.warmUpSeconds() / (settings.quick() ? 2 : 1); i++) {
        Wrk.yielding(server.url(PATHS.get(i % PATHS.size())), 1);
      }
      for (String path : PATHS) {
        Profile profile =
            Profile.of(server, folder, () -> Wrk.run(server.url(path), PROFILE_SECONDS));
        costs.add(
            new Cost(
                profile.share(stack -> isIn(stack, ROUTES)),
                profile.share(stack -> isIn(stack, TIMING)),
                profile.share(StallSuite::isWatchdogs),
                idleWakeUps(server)));
      }
    }
    return costs;
  }

  /** Only the innermost frame counts, since a mark has the whole pipeline running inside it. */
  private static boolean isIn(Profile.Stack stack, Pattern code) {
    return !isWatchdogs(stack)
        && stack.frames().stream()
            .filter(frame -> !HELPER.matcher(frame).find())
            .reduce((outer, inner) -> inner)
            .filter(frame -> code.matcher(frame).find())
            .isPresent();
  }

  /** The JVM's own thread takes the stacks that the watchdog asks for. */
  private static boolean isWatchdogs(Profile.Stack stack) {
    return stack.thread().contains(WATCHDOG)
        || stack.frames().stream().anyMatch(frame -> frame.startsWith("VM_ThreadDump"));
  }

  private static long idleWakeUps(Server server) throws IOException, InterruptedException {
    Thread.sleep(200); // For the load's connections to close.
    ThreadUsage watchdog = new ThreadUsage(server.pid(), WATCHDOG);
    Thread.sleep(1000);
    return watchdog.since().wakeUps();
  }
}
