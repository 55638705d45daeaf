package io.phaseloop.bench.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Load from the {@code wrk} program: one thread and 64 connections, as fast as they go. */
public final class Wrk {
  private static final Pattern REQUESTS = Pattern.compile("(\\d+) requests in");

  private Wrk() {}

  /** Starts the load; the options are wrk's. */
  public static Process start(String url, int seconds, String... options) throws IOException {
    List<String> command = new ArrayList<>(List.of("wrk", "-t1", "-c64", "-d" + seconds + "s"));
    command.addAll(List.of(options));
    command.add(url);
    return new ProcessBuilder(command).redirectErrorStream(true).start();
  }

  /** Waits for the load to end, and returns the number of requests. Any failed one is an error. */
  public static long finish(Process wrk) throws IOException, InterruptedException {
    String report = new String(wrk.getInputStream().readAllBytes(), UTF_8);
    Matcher requests = REQUESTS.matcher(report);
    if (wrk.waitFor() != 0 || !requests.find() || report.contains("Non-2xx")) {
      throw new IOException("wrk failed:\n" + report);
    }
    return Long.parseLong(requests.group(1));
  }

  /** Requests per second of the server's CPU time. On few cores, wrk itself caps the plain rate. */
  public static double perCpuSecond(Server server, String path, int seconds, String... options)
      throws IOException, InterruptedException {
    double before = server.cpuSeconds();
    long requests = finish(start(server.url(path), seconds, options));
    return requests / (server.cpuSeconds() - before);
  }
}
