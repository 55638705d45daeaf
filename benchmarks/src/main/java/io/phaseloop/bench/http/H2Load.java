package io.phaseloop.bench.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** HTTP/2 load from the {@code h2load} program: 8 connections of 16 streams, as fast as they go. */
final class H2Load {
  private static final int CONNECTIONS = 8;
  private static final int STREAMS = 16;
  private static final Pattern BODY_BYTES = Pattern.compile("\\((\\d+)\\) data");

  private H2Load() {}

  /** A failed request is an error, and so are bodies that are not as long as they should be. */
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
