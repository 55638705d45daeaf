package io.phaseloop.bench.async;

import static io.phaseloop.bench.RatioTable.digits;
import static io.phaseloop.bench.RatioTable.verdict;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.phaseloop.bench.Comparison;
import io.phaseloop.bench.JmhRun;
import io.phaseloop.bench.NodeRun;
import io.phaseloop.bench.RatioTable;
import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import io.phaseloop.bench.http.Server;
import io.phaseloop.bench.http.Turns;
import io.phaseloop.bench.http.Wrk;
import io.phaseloop.bench.scheduling.ShapeSuite;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** The tables of async functions. They run on {@code JAVA25_HOME}, or else this JDK if it can. */
public final class AsyncSuites {
  private static final String HANDLERS = "Async handlers";
  private static final String MEMORY = "Async memory";
  private static final int MOST_BYTES = 1024;

  private static final @Nullable String JDK =
      ShapeSuite.JDK_25 != null || Runtime.version().feature() < 21
          ? ShapeSuite.JDK_25
          : System.getProperty("java.home");

  private static final List<Row> ROWS =
      List.of(
          new Row("HTTP, three awaits of settled promises", "/settled"),
          new Row("HTTP, three awaits of immediates", "/pending"));

  private record Row(String title, String path) {}

  private record Entrant(String name, double target, Callable<Server> start) {}

  private AsyncSuites() {}

  public static Suite awaits() {
    return JDK == null
        ? settings -> {}
        : new RatioTable(
            "Async functions",
            List.of(
                await("Await of a settled promise", "alone", Path.of(JDK)),
                await("The same, in two functions that take turns", "inTurns", Path.of(JDK))));
  }

  public static Suite handlers() {
    return AsyncSuites::measureHandlers;
  }

  public static Suite memory() {
    return AsyncSuites::measureMemory;
  }

  private static Comparison await(String work, String method, Path jdk) {
    return Comparison.of(work, new JmhRun(AwaitBench.class, method).on(jdk))
        .against("Node", new NodeRun("await.js", method), 0.25);
  }

  private static void measureHandlers(Settings settings) throws Exception {
    List<Row> rows = ROWS.stream().filter(row -> settings.selects(HANDLERS, row.title())).toList();
    if (rows.isEmpty() || lacksJdk()) {
      return;
    }
    List<Entrant> entrants =
        new ArrayList<>(
            List.of(
                new Entrant("Our callback form", 0.95, () -> java(LoopHandlers.class, "callbacks")),
                new Entrant("Node", 2, AsyncSuites::node),
                new Entrant("Vert.x, virtual threads", 1, () -> java(VertxHandlers.class))));
    entrants.removeIf(peer -> !settings.peers().matcher(peer.name()).find());
    entrants.add(0, new Entrant("phaseloop", 0, () -> java(LoopHandlers.class, "await")));
    System.out.printf(
        "%n### %s%n%n| Per CPU second | phaseloop | Peer | Its rate | Ratio | Target |%n%s|%n",
        HANDLERS, "|---".repeat(6));
    List<Server> servers = new ArrayList<>();
    try {
      for (Entrant entrant : entrants) {
        Server server = entrant.start().call();
        servers.add(server);
        // Node's hot paths are compiled ahead of time, or within moments.
        int seconds = entrant.name().equals("Node") ? 4 : 12;
        for (int second = 0; second < seconds; second++) {
          Wrk.run(server.url(rows.get(second % rows.size()).path()), 1);
        }
      }
      int seconds = settings.quick() ? 1 : 3;
      for (Row row : rows) {
        print(row, entrants, Turns.medians(servers, settings, each -> rate(each, row, seconds)));
      }
    } finally {
      servers.forEach(Server::close);
    }
  }

  private static double[] rate(Server server, Row row, int seconds) throws Exception {
    double before = server.cpuSeconds();
    double thousands = Wrk.run(server.url(row.path()), seconds) / 1e3;
    return new double[] {thousands / (server.cpuSeconds() - before)};
  }

  private static void print(Row row, List<Entrant> entrants, double[][] rates) {
    String head = "%s | %s k".formatted(row.title(), digits(rates[0][0]));
    if (entrants.size() == 1) {
      System.out.printf("| %s | | | | |%n", head);
    }
    for (int i = 1; i < entrants.size(); i++) {
      double ratio = rates[0][0] / rates[i][0];
      System.out.printf(
          "| %s | %s | %s k | %sx | %s |%n",
          i == 1 ? head : "|",
          entrants.get(i).name(),
          digits(rates[i][0]),
          digits(ratio),
          verdict(ratio, entrants.get(i).target()));
    }
  }

  private static void measureMemory(Settings settings) throws Exception {
    String title = "Each of 100,000 suspended functions, with its promises";
    if (!settings.selects(MEMORY, title) || lacksJdk()) {
      return;
    }
    long ours = bytesEach(java(LoopHandlers.class, "await"));
    System.out.printf(
        "%n### %s%n%n| Heap | phaseloop | Node | Target |%n|---|---|---|---|%n"
            + "| %s | %d B | %d B | Under 1 KiB%s |%n",
        MEMORY, title, ours, bytesEach(node()), ours < MOST_BYTES ? "" : ", **missed**");
  }

  private static long bytesEach(Server server) throws IOException {
    try (server) {
      get(server, "/settled");
      long before = server.memory().heap();
      get(server, "/suspend");
      return (server.memory().heap() - before) / LoopHandlers.SUSPENDED;
    }
  }

  private static void get(Server server, String path) throws IOException {
    URI.create(server.url(path)).toURL().openStream().close();
  }

  private static boolean lacksJdk() {
    if (JDK == null) {
      System.err.println("The tables of async functions need JDK 21 or later: set JAVA25_HOME");
    }
    return JDK == null;
  }

  private static Server java(Class<?> main, String... arguments) throws IOException {
    // Vert.x turns Netty's leak sampling off by itself, so it is off for all.
    List<String> flags = List.of(JmhRun.ASYNC_FLAG, "-Dio.netty.leakDetection.level=disabled");
    List<String> command = new ArrayList<>(Server.java(flags, main, arguments));
    command.set(0, Path.of(requireNonNull(JDK), "bin", "java").toString());
    return new Server(command);
  }

  private static Server node() throws IOException {
    try (InputStream script =
        requireNonNull(AsyncSuites.class.getResourceAsStream("/node/handlers.js"))) {
      return new Server(
          List.of(NodeRun.PROGRAM, "--expose-gc", "-e", new String(script.readAllBytes(), UTF_8)));
    }
  }
}
