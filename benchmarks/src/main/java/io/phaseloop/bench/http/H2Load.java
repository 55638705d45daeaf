package io.phaseloop.bench.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Load from the {@code h2load} program, as fast as it goes. */
public final class H2Load {
  private static final int CONNECTIONS = 8;
  private static final int STREAMS = 16;
  private static final int BURST = 200;
  private static final Pattern BODY_BYTES = Pattern.compile("\\((\\d+)\\) data");

  private H2Load() {}

  /**
   * Opens bursts of TLS connections, each with a full handshake and one HTTP/1.1 request, and
   * returns their number. {@code wrk} would resume its sessions.
   */
  public static long handshakes(String url, int seconds) throws IOException, InterruptedException {
    long endNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
    long connections = 0;
    do {
      Process h2load =
          new ProcessBuilder("h2load", "--h1", "-c" + BURST, "-n" + BURST, url)
              .redirectErrorStream(true)
              .start();
      String report = new String(h2load.getInputStream().readAllBytes(), UTF_8);
      if (h2load.waitFor() != 0 || !report.contains(BURST + " 2xx")) {
        throw new IOException("h2load failed:\n" + report);
      }
      connections += BURST;
    } while (System.nanoTime() - endNanos < 0);
    return connections;
  }

  /**
   * HTTP/2, on 8 connections of 16 streams. A failed request is an error, and so are bodies that
   * are not as long as they should be.
   */
  static Replies run(String url, int seconds) throws IOException, InterruptedException {
    Path log = Files.createTempFile("h2load", ".log");
    try {
      Process h2load =
          new ProcessBuilder(
                  "h2load",
                  "-c" + CONNECTIONS,
                  "-m" + STREAMS,
                  "-D" + seconds,
                  "--log-file=" + log,
                  url)
              .redirectErrorStream(true)
              .start();
      String report = new String(h2load.getInputStream().readAllBytes(), UTF_8);
      Matcher bodyBytes = BODY_BYTES.matcher(report);
      if (h2load.waitFor() != 0 || !report.contains(" 0 failed, 0 errored") || !bodyBytes.find()) {
        throw new IOException("h2load failed:\n" + report);
      }
      // A line is a request's start, its status, and its time in microseconds.
      List<String[]> lines = Files.readAllLines(log).stream().map(l -> l.split("\t", 3)).toList();
      long unfinished = Long.parseLong(bodyBytes.group(1)) / Backend.BODY.length() - lines.size();
      if (lines.isEmpty()
          || lines.stream().anyMatch(line -> !line[1].equals("200"))
          || unfinished < 0
          || unfinished > CONNECTIONS * STREAMS) {
        throw new IOException("h2load got wrong replies:\n" + report);
      }
      return Replies.of(lines.stream().mapToLong(line -> 1000 * Long.parseLong(line[2])));
    } finally {
      Files.delete(log);
    }
  }
}
