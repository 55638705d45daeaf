package io.phaseloop.bench.http;

import static io.phaseloop.bench.http.Row.Target.cpu;
import static io.phaseloop.bench.http.Row.Target.p99;

import io.phaseloop.bench.Host;
import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import io.phaseloop.bench.http.Row.Cost;
import io.phaseloop.bench.http.Row.Target;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * A service of the module {@code service-benchmarks} in each {@link SetUp}, with a real Redis and
 * PostgreSQL behind it. One JVM for each set-up serves all of the routes.
 */
public final class ServiceSuite implements Suite {
  private static final Path MODULE = Path.of("service-benchmarks", "target");

  /** Short turns, and many: the machine's speed drifts from one second to the next. */
  private static final int TURN_SECONDS = 1;

  /** The share of a core below which a JVM counts as warm. */
  private static final double IDLE_COMPILERS = 0.05;

  private interface Load {
    Replies run(Server server, int seconds) throws Exception;
  }

  /** Some loads depend on what the stock server can do. */
  private interface Plan {
    Load given(Server stock) throws Exception;
  }

  /** The warm-up load runs the same code as the plan's. */
  private record Work(String title, String path, Target target, Load warmUp, Plan plan) {}

  private final String name;
  private final String mainClass;
  private final double warmUpShare;
  private final List<Work> works;

  private ServiceSuite(String name, String mainClass, double warmUpShare, Work... works) {
    this.name = name;
    this.mainClass = "io.phaseloop.services." + mainClass;
    this.warmUpShare = warmUpShare;
    this.works = List.of(works);
  }

  public static Suite reactorNetty() {
    Load http2 = (server, seconds) -> H2Load.run(server.url("/get"), seconds);
    return new ServiceSuite(
        "Reactor Netty and Lettuce",
        "ThinService",
        0.8,
        full("Plain", "/plain", cpu(1, 1.2)),
        full("One `GET`", "/get", cpu(1.3, 2)),
        full("Eight at once", "/eight", cpu(1.3, 2)),
        new Work("One `GET`, HTTP/2", "/get", cpu(1.3, 2), http2, stock -> http2),
        steady("One `GET`, 2,000 a second", "/get", 2000, cpu(1.3, 2)),
        besideLong("Beside long calls on `boundedElastic()`", "/blocking", 20, p99(50, 50)),
        besideLong("Beside long calls that fill most of its threads", "/crowded", 80, p99(50, 50)),
        besideLong("Beside long tasks on `parallel()`", "/parallel", 5, p99(50, 0)));
  }

  public static Suite boot() {
    return new ServiceSuite(
        "Spring Boot",
        "BootService",
        1.7,
        full("Plain", "/plain", cpu(1, 0)),
        steady("Plain, 200 a second", "/plain", 200, cpu(1, 0)),
        full("A blocking call", "/blocking", cpu(1.4, 1.4)),
        full("One `GET`", "/get", cpu(1.2, 1.5)),
        full("Eight at once", "/eight", cpu(1.2, 1.5)),
        full("The page", "/page", cpu(1.2, 1.5)),
        third("One `GET`, a third of full load", "/get"),
        third("Eight at once, a third of full load", "/eight"),
        third("The page, a third of full load", "/page"),
        full("One query", "/query", cpu(1.1, 1.25)),
        full("Proxy", "/proxy", cpu(1.1, 1.25)),
        full("Gateway with its rate limiter", "/gateway", cpu(1.2, 1.5)));
  }

  private static Work full(String title, String path, Target target) {
    return new Work(title, path, target, warming(path), stock -> wrk(path));
  }

  private static Work steady(String title, String path, int perSecond, Target target) {
    return new Work(title, path, target, rate(path, perSecond), stock -> rate(path, perSecond));
  }

  private static Work third(String title, String path) {
    return new Work(
        title,
        path,
        cpu(1.2, 1.5),
        rate(path, 500),
        stock -> rate(path, 1 + (int) (wrk(path).run(stock, 1).count() / 3)));
  }

  /** Only the short requests count, of which there are 1,000 a second. */
  private static Work besideLong(String title, String path, int longPerSecond, Target target) {
    Load both =
        (server, seconds) -> {
          FixedRate slow = FixedRate.evenly(server, path + "/long", longPerSecond, seconds);
          Replies quick = rate(path, 1000).run(server, seconds);
          slow.replies();
          return quick;
        };
    return new Work(title, path, target, warming(path), stock -> both);
  }

  private static Load wrk(String path) {
    return (server, seconds) -> Wrk.checked(server.url(path), seconds);
  }

  private static Load warming(String path) {
    return (server, seconds) -> Wrk.yielding(server.url(path), seconds);
  }

  private static Load rate(String path, int perSecond) {
    return (server, seconds) -> FixedRate.atRandom(server, path, perSecond, seconds).replies();
  }

  @Override
  public void run(Settings settings) throws Exception {
    List<Work> chosen = works.stream().filter(w -> settings.selects(name, w.title())).toList();
    if (chosen.isEmpty()) {
      return;
    }
    List<SetUp> setUps = Arrays.stream(SetUp.values()).filter(s -> isWanted(s, settings)).toList();
    List<Server> servers = new ArrayList<>();
    try (Database redis = new Database("redis");
        Database postgres = new Database("postgres");
        Server backend = new Server(Server.java(List.of(), Backend.class))) {
      try {
        for (SetUp setUp : setUps) {
          servers.add(start(settings, setUp, redis.port(), postgres.port(), backend.port()));
        }
        warmUp(servers, chosen, settings);
        List<Row> rows = new ArrayList<>();
        for (Work work : chosen) {
          rows.add(measure(work, setUps, servers, settings));
        }
        Row.print(name, "Requests", rows, settings);
      } finally {
        servers.forEach(Server::close);
      }
    }
  }

  private static boolean isWanted(SetUp setUp, Settings settings) {
    return setUp == SetUp.STOCK
        || setUp == SetUp.DEFAULT
        || settings.peers().matcher(setUp.name()).find();
  }

  private Server start(Settings settings, SetUp setUp, int redis, int postgres, int backend)
      throws IOException {
    List<String> flags =
        List.of(
            "-XX:CICompilerCount=3", // Two of them optimise, which shortens the warm-up.
            "-XX:-UseDynamicNumberOfCompilerThreads",
            "-Dset-up=" + setUp,
            "-Dredis.port=" + redis,
            "-Dpostgres.port=" + postgres,
            "-Dbackend.port=" + backend);
    return new Server(settings.host().confine(Server.java(flags, classPath(), mainClass)));
  }

  static String classPath() throws IOException {
    return MODULE.resolve("classes")
        + File.pathSeparator
        + Files.readString(MODULE.resolve("classpath.txt"));
  }

  /**
   * Loads each server until its compilers are nearly idle, or the time is up. The routes take
   * turns, so that no code is compiled for one of them alone.
   */
  private void warmUp(List<Server> servers, List<Work> chosen, Settings settings) throws Exception {
    // First requests load classes and open connections, which wrk would cut short.
    for (Server server : servers) {
      List<FixedRate> first =
          chosen.stream().map(work -> FixedRate.evenly(server, work.path(), 8, 1)).toList();
      for (FixedRate requests : first) {
        requests.replies();
      }
    }
    double mostSeconds =
        warmUpShare * settings.serverWarmUpSeconds() * (settings.host() == Host.ONE_CORE ? 2 : 1);
    double[] compiling = new double[servers.size()];
    Arrays.fill(compiling, 1);
    for (int seconds = 0; seconds < mostSeconds; seconds += chosen.size()) {
      for (int i = 0; i < servers.size(); i++) {
        if (compiling[i] > IDLE_COMPILERS) {
          compiling[i] = loadOnce(servers.get(i), chosen);
        }
      }
    }
    System.out.printf(
        "%n%s: in the warm-up's last pass, the compilers took %s of a core.%n",
        name, Arrays.stream(compiling).mapToObj(share -> Math.round(100 * share) + "%").toList());
  }

  /** Returns the share of a core that the server's compilers took meanwhile. */
  private static double loadOnce(Server server, List<Work> works) throws Exception {
    double cpuSeconds = server.cpuSeconds();
    ThreadUsage others = new ThreadUsage(server.pid());
    for (Work work : works) {
      work.warmUp().run(server, 1);
    }
    return (server.cpuSeconds() - cpuSeconds - others.since().cpuNanos() / 1e9) / works.size();
  }

  /** The servers are in the order of the set-ups, with stock first. */
  private static Row measure(Work work, List<SetUp> setUps, List<Server> servers, Settings settings)
      throws Exception {
    Load load = work.plan().given(servers.get(0));
    double[][] medians =
        Turns.medians(
            servers,
            settings,
            server -> {
              ThreadUsage start = new ThreadUsage(server.pid());
              Replies replies = load.run(server, TURN_SECONDS);
              return Cost.figures(start.since(), replies);
            });
    Map<SetUp, Cost> costs = new EnumMap<>(SetUp.class);
    for (SetUp setUp : setUps) {
      costs.put(setUp, Cost.of(medians[costs.size()]));
    }
    return new Row(work.title(), work.target(), costs);
  }
}
