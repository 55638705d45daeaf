package io.phaseloop.bench.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Load from the {@code wrk} program: one thread and 64 connections, as fast as they go. */
public final class Wrk {
  private static final Pattern REQUESTS = Pattern.compile("(\\d+) requests in");
  private static final String PIPELINE =
      """
      function init() batch = string.rep(wrk.format(), %d) end
      function request() return batch end
      """;

  private Wrk() {}

  /** Loads a URL, and returns the number of requests. Any failed one is an error. */
  public static long run(String url, int seconds) throws IOException, InterruptedException {
    return run(seconds, url);
  }

  /** Like {@link #run(String, int)}, with this many requests in each write. */
  public static long pipelined(String url, int seconds, int depth)
      throws IOException, InterruptedException {
    Path script = Files.createTempFile("pipeline", ".lua");
    try {
      Files.writeString(script, PIPELINE.formatted(depth));
      return run(seconds, "-s", script.toString(), url);
    } finally {
      Files.delete(script);
    }
  }

  private static long run(int seconds, String... arguments)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of("wrk", "-t1", "-c64", "-d" + seconds + "s"));
    command.addAll(List.of(arguments));
    Process wrk = new ProcessBuilder(command).redirectErrorStream(true).start();
    String report = new String(wrk.getInputStream().readAllBytes(), UTF_8);
    Matcher requests = REQUESTS.matcher(report);
    if (wrk.waitFor() != 0
        || !requests.find()
        || report.contains("Non-2xx")
        || report.contains("Socket errors")) {
      throw new IOException("wrk failed:\n" + report);
    }
    return Long.parseLong(requests.group(1));
  }

  /**
   * What a request costs the server. On few cores wrk itself caps the plain rate, so requests are
   * counted per second of the server's CPU time.
   */
  public record Cost(double perCpuSecond, double wakeUpsPerRequest) {}

  public static Cost cost(Server server, String path, int seconds)
      throws IOException, InterruptedException {
    double cpuSeconds = server.cpuSeconds();
    long wakeUps = server.wakeUps();
    double requests = (double) run(server.url(path), seconds);
    return new Cost(
        requests / (server.cpuSeconds() - cpuSeconds), (server.wakeUps() - wakeUps) / requests);
  }
}
