package io.phaseloop.bench;

import io.phaseloop.bench.async.AsyncSuites;
import io.phaseloop.bench.http.ServiceSuite;
import io.phaseloop.bench.http.ShortTaskSuite;
import io.phaseloop.bench.http.StallSuite;
import io.phaseloop.bench.net.NetSuites;
import io.phaseloop.bench.overload.OverloadSuite;
import io.phaseloop.bench.page.Page;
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
import java.util.Deque;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What {@code ./bench} runs. */
public final class Main {
  private static final String USAGE =
      """
      Usage: ./bench [--quick | --write] [--rounds N] [--peers REGEX] [--one-core | --no-spin] [REGEX]
        REGEX      the rows to measure, matched against "table: work"; all by default
        --quick    one short round, for a rough look
        --write    puts the tables and the chart into docs/performance.md
        --rounds   how often each contender runs; the median counts (default 3)
        --peers    the peers to measure, by name; all by default
        --one-core holds the services, and the short tasks, to one core
        --no-spin  switches their spinning off, as a container's CPU quota does
      NODE names Node's program, and JAVA25_HOME a JDK 25 for the second table of other shapes.
      Writing every row needs both.
      """;

  private Main() {}

  private static List<Suite> suites() {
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
    Deque<String> options = new ArrayDeque<>(List.of(arguments));
    boolean writes = options.remove("--write");
    Settings settings;
    try {
      settings = parse(options);
      if (writes && !isFitToPublish(settings)) {
        throw new IllegalArgumentException();
      }
    } catch (RuntimeException e) {
      System.err.print(USAGE);
      System.exit(2);
      return;
    }
    String hardware = hardware();
    System.out.println(hardware);
    boolean whole = settings.work().pattern().isEmpty();
    PageWriter page = writes ? new PageWriter(Path.of("docs"), hardware, whole) : null;
    for (Suite suite : suites()) {
      if (page == null) {
        suite.run(settings);
      } else {
        page.publish(suite, settings);
      }
    }
  }

  private static boolean isFitToPublish(Settings settings) {
    return !settings.quick()
        && settings.peers().pattern().isEmpty()
        && (!settings.work().pattern().isEmpty() || ShapeSuite.JDK_25 != null);
  }

  private static String hardware() throws IOException, InterruptedException {
    return Page.hardware(
        "%d cores of %s, %s, JDK %s and Node %s"
            .formatted(
                Runtime.getRuntime().availableProcessors(),
                processor(),
                System.getProperty("os.name"),
                System.getProperty("java.version"),
                NodeRun.version()));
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

  private static Settings parse(Deque<String> arguments) {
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
        default -> work = argument;
      }
    }
    if (rounds < 1 || work.startsWith("-")) {
      throw new IllegalArgumentException();
    }
    return new Settings(
        quick,
        rounds,
        iterationMillis,
        serverWarmUpSeconds,
        host,
        Pattern.compile(work, Pattern.CASE_INSENSITIVE),
        Pattern.compile(peers, Pattern.CASE_INSENSITIVE));
  }
}
