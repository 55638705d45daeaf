package io.phaseloop.bench;

import io.phaseloop.bench.http.SwapInSuite;
import io.phaseloop.bench.pool.PoolSuite;
import io.phaseloop.bench.scheduling.IdleCpu;
import io.phaseloop.bench.scheduling.SchedulingSuites;
import io.phaseloop.bench.streams.StreamSuites;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;

/** What {@code ./bench} runs. */
public final class Main {
  private static final String USAGE =
      """
      Usage: ./bench [--quick] [--rounds N] [--peers REGEX] [REGEX]
        REGEX      the rows to measure, matched against "table: work"; all by default
        --quick    one short round, for a rough look
        --rounds   fresh processes for each contender; the median counts (default 3)
        --peers    the peers to measure, by name; all by default
      """;

  private Main() {}

  private static List<Suite> suites() {
    return List.of(
        SchedulingSuites.reactor(),
        SchedulingSuites.rxJava(),
        SchedulingSuites.netty(),
        SchedulingSuites.nodeStyle(),
        new IdleCpu(),
        StreamSuites.speed(),
        StreamSuites.memory(),
        new PoolSuite(),
        SwapInSuite.reactorNetty(),
        SwapInSuite.webFlux(),
        SwapInSuite.oneCore());
  }

  public static void main(String[] arguments) throws Exception {
    Settings settings;
    try {
      settings = parse(new ArrayDeque<>(List.of(arguments)));
    } catch (RuntimeException e) {
      System.err.print(USAGE);
      System.exit(2);
      return;
    }
    System.out.printf(
        "JDK %s, Node %s, %s %s, %d cores%n",
        System.getProperty("java.version"),
        NodeRun.version(),
        System.getProperty("os.name"),
        System.getProperty("os.arch"),
        Runtime.getRuntime().availableProcessors());
    for (Suite suite : suites()) {
      suite.run(settings);
    }
  }

  private static Settings parse(Deque<String> arguments) {
    boolean quick = false;
    int rounds = 3;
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
        Pattern.compile(work, Pattern.CASE_INSENSITIVE),
        Pattern.compile(peers, Pattern.CASE_INSENSITIVE));
  }
}
