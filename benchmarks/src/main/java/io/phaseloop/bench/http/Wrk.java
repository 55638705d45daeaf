package io.phaseloop.bench.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Load from the {@code wrk} program: one thread and 64 connections, as fast as they go. */
public final class Wrk {
  private static final Pattern REQUESTS = Pattern.compile("(\\d+) requests in");

  private Wrk() {}

  /** Loads a URL, and returns the number of requests. Any failed one is an error. */
  public static long run(String url, int seconds) throws IOException, InterruptedException {
    Process wrk =
        new ProcessBuilder("wrk", "-t1", "-c64", "-d" + seconds + "s", url)
            .redirectErrorStream(true)
            .start();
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
