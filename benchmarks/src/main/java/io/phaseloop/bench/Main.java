package io.phaseloop.bench;

import io.phaseloop.bench.async.AsyncSuites;
import io.phaseloop.bench.http.ServiceSuite;
import io.phaseloop.bench.http.ShortTaskSuite;
import io.phaseloop.bench.http.StallSuite;
import io.phaseloop.bench.net.NetSuites;
import io.phaseloop.bench.overload.OverloadSuite;
import io.phaseloop.bench.page.PageWriter;
import io.phaseloop.bench.pool.PoolSuite;
import io.phaseloop.bench.scheduling.IdleCpu;
import io.phaseloop.bench.scheduling.SchedulingSuites;
import io.phaseloop.bench.scheduling.ShapeSuite;
import io.phaseloop.bench.streams.StreamSuites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What {@code ./bench} runs. */
public final class Main {
  private static final String USAGE =
      """
      Usage: ./bench [--quick] [--rounds N] [--peers REGEX] [--one-core | --no-spin] [REGEX]
             ./bench --write [--rounds N | --from FILE] [REGEX]
        REGEX      the rows to measure, matched against "table: work"; all by default
        --quick    one short round, for a rough look
        --rounds   how often each contender runs; the median counts (default 3)
        --peers    the peers to measure, by name; all by default
        --one-core holds the services, and the short tasks, to one core
        --no-spin  switches spinning off, as a container's CPU quota does (not in the network tables)
        --write    measures the rows of docs/performance.md, and rewrites their figures and the chart.
                   With REGEX, only those of the tables in which it matches a row
        --from     takes the figures from the saved output of an earlier run
      NODE names Node's program, and JAVA25_HOME a JDK 25 for the tables that need one.
      """;

  private static final Path DOCS = Path.of("docs");

  private Main() {}

  static List<Suite> suites() {
    return List.of(
        SchedulingSuites.reactor(),
        SchedulingSuites.rxJava(),
        SchedulingSuites.netty(),
        SchedulingSuites.nodeStyle(),
        AsyncSuites.awaits(),
        AsyncSuites.handlers(),
        AsyncSuites.memory(),
        ShapeSuite.onThisJdk(),
        ShapeSuite.onJdk25(),
        SchedulingSuites.monitoring(),
        new IdleCpu(),
        StreamSuites.speed(),
        StreamSuites.memory(),
        new PoolSuite(),
        NetSuites.speed(),
        NetSuites.memory(),
        NetSuites.timeline(),
        NetSuites.fetch(),
        new StallSuite(),
        new ShortTaskSuite(),
        new OverloadSuite(),
        ServiceSuite.reactorNetty(),
        ServiceSuite.boot());
  }

  public static void main(String[] arguments) throws Exception {
    List<String> options = new ArrayList<>(List.of(arguments));
    boolean writes = options.remove("--write");
    int from = options.indexOf("--from");
    Path saved = null;
    Settings settings;
    try {
      if (writes && from >= 0) {
        saved = Path.of(options.remove(from + 1));
        options.remove(from);
      }
      settings = parse(new ArrayDeque<>(options));
      if (writes && !isFitToPublish(settings)) {
        throw new IllegalArgumentException();
      }
    } catch (RuntimeException e) {
      System.err.print(USAGE);
      System.exit(options.contains("--help") ? 0 : 2);
      return;
    }
    if (saved != null) {
      new PageWriter(DOCS, suites(), settings).copyFrom(Files.readString(saved));
      return;
    }
    String hardware = hardware();
    System.out.println(
        settings.quick()
            ? "A rough look on " + hardware + "."
            : PageWriter.runStart(settings.rounds(), hardware));
    if (writes) {
      new PageWriter(DOCS, suites(), settings).measure(hardware);
    } else {
      for (Suite suite : suites()) {
        suite.run(settings);
      }
    }
  }

  /** The page itself says which peers and hosts it wants. */
  private static boolean isFitToPublish(Settings settings) {
    return !settings.quick()
        && settings.peers().pattern().isEmpty()
        && settings.host() == Host.WHOLE;
  }

  private static String hardware() throws IOException, InterruptedException {
    return "%d cores of %s, %s, JDK %s and Node %s"
        .formatted(
            Runtime.getRuntime().availableProcessors(),
            processor(),
            System.getProperty("os.name"),
            System.getProperty("java.version"),
            NodeRun.version());
  }

  /** A virtual machine gives processors of many generations one name, but not one number. */
  private static String processor() throws IOException {
    Path processors = Path.of("/proc/cpuinfo");
    Matcher first =
        Pattern.compile("cpu family\\s*: (.*)\\nmodel\\s*: (.*)\\nmodel name\\s*: (.*)")
            .matcher(Files.exists(processors) ? Files.readString(processors) : "");
    return first.find()
        ? "%s (family %s, model %s)".formatted(first.group(3), first.group(1), first.group(2))
        : System.getProperty("os.arch");
  }

  static Settings parse(Deque<String> arguments) {
    boolean quick = false;
    Host host = Host.WHOLE;
    int rounds = Settings.USUAL_ROUNDS;
    int iterationMillis = 200;
    int serverWarmUpSeconds = 25;
    String work = "";
    String peers = "";
    while (!arguments.isEmpty()) {
      String argument = arguments.remove();
      switch (argument) {
        case "--quick" -> {
          quick = true;
          rounds = 1;
          iterationMillis = 150;
          serverWarmUpSeconds = 8;
        }
        case "--rounds" -> rounds = Integer.parseInt(arguments.remove());
        case "--one-core" -> host = Host.ONE_CORE;
        case "--no-spin" -> host = Host.NO_SPINNING;
        case "--peers" -> peers = arguments.remove();
        default -> {
          if (argument.startsWith("-")) {
            throw new IllegalArgumentException();
          }
          work = argument;
        }
      }
    }
    if (rounds < 1) {
      throw new IllegalArgumentException();
    }
    Pattern rows = Pattern.compile(work, Pattern.CASE_INSENSITIVE);
    return new Settings(
        quick,
        rounds,
        iterationMillis,
        serverWarmUpSeconds,
        host,
        (table, row) -> rows.matcher(table + ": " + row).find(),
        Pattern.compile(peers, Pattern.CASE_INSENSITIVE));
  }
}
