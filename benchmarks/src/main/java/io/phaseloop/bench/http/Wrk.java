package io.phaseloop.bench.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Load from the {@code wrk} program: one thread and 64 connections, as fast as they go. */
public final class Wrk {
  static final int CONNECTIONS = 64;

  private static final Pattern P99_MICROS = Pattern.compile("p99 (\\d+)");
  private static final Pattern REQUESTS = Pattern.compile("(\\d+) requests in");
  private static final String PIPELINE =
      """
      function init() batch = string.rep(wrk.format(), %d) end
      function request() return batch end
      """;
  private static final String CHECK =
      """
      function response(status, headers, body)
        if body ~= "%s" then
          print("A wrong reply: " .. status .. " " .. tostring(body))
          os.exit(1)
        end
      end
      function done(summary, latency) print("p99 " .. math.floor(latency:percentile(99))) end
      """;

  private Wrk() {}

  /** Loads a URL, and returns the number of requests. Any failed one is an error. */
  public static long run(String url, int seconds) throws IOException, InterruptedException {
    return number(REQUESTS, report(0, url, seconds, ""));
  }

  /** Like {@link #run(String, int)}, with this many requests in each write. */
  public static long pipelined(String url, int seconds, int depth)
      throws IOException, InterruptedException {
    return number(REQUESTS, report(0, url, seconds, PIPELINE.formatted(depth)));
  }

  /** Like {@link #run(String, int)}, and any body but {@link Backend#BODY} is an error too. */
  static Replies checked(String url, int seconds) throws IOException, InterruptedException {
    return checked(0, url, seconds);
  }

  /** Like {@link #checked(String, int)}, but leaves the cores to a server's compilers. */
  static Replies yielding(String url, int seconds) throws IOException, InterruptedException {
    return checked(19, url, seconds);
  }

  private static Replies checked(int niceness, String url, int seconds)
      throws IOException, InterruptedException {
    String report = report(niceness, url, seconds, CHECK.formatted(Backend.BODY));
    return new Replies(number(REQUESTS, report), 1e3 * number(P99_MICROS, report));
  }

  private static String report(int niceness, String url, int seconds, String lua)
      throws IOException, InterruptedException {
    Path script = Files.writeString(Files.createTempFile("wrk", ".lua"), lua);
    try {
      Process wrk =
          new ProcessBuilder(
                  "nice",
                  "-n" + niceness,
                  "wrk",
                  "-t1",
                  "--timeout=30s",
                  "-c" + CONNECTIONS,
                  "-d" + seconds + "s",
                  "-s",
                  script.toString(),
                  url)
              .redirectErrorStream(true)
              .start();
      String report = new String(wrk.getInputStream().readAllBytes(), UTF_8);
      if (wrk.waitFor() != 0 || report.contains("Non-2xx") || report.contains("Socket errors")) {
        throw new IOException("wrk failed on " + url + ":\n" + report);
      }
      return report;
    } finally {
      Files.delete(script);
    }
  }

  private static long number(Pattern pattern, String report) throws IOException {
    Matcher number = pattern.matcher(report);
    if (!number.find()) {
      throw new IOException("wrk failed:\n" + report);
    }
    return Long.parseLong(number.group(1));
  }
}
