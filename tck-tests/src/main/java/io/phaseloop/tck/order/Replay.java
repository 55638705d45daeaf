package io.phaseloop.tck.order;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.Transport;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/**
 * Reads scenarios on standard input, one JSON object a line, runs each on a real loop, and prints
 * its trace as a JSON array on one line. An optional argument names the transport.
 *
 * <p>A scenario that is malformed or does not end gets an empty array, so that the lines stay in
 * step, an explanation on standard error, and exit status 1.
 */
public final class Replay {
  private static final Duration LIMIT = Duration.ofSeconds(10);
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private Replay() {}

  public static void main(String[] args) throws IOException {
    LoopBuilder options;
    try {
      options = options(args);
    } catch (IllegalArgumentException | IllegalStateException e) {
      System.err.println(e.getMessage());
      System.exit(2);
      return;
    }
    boolean allRan =
        replay(
            new Replayer(options, LIMIT),
            new BufferedReader(new InputStreamReader(System.in, UTF_8)),
            new PrintWriter(System.out, true, UTF_8),
            new PrintWriter(System.err, true, UTF_8));
    System.exit(allRan ? 0 : 1);
  }

  static LoopBuilder options(String... args) {
    if (args.length == 0) {
      return Loop.builder();
    }
    for (Transport transport : Transport.values()) {
      if (args.length == 1 && transport.name().equalsIgnoreCase(args[0].replace('-', '_'))) {
        return Loop.builder().transport(transport);
      }
    }
    throw new IllegalArgumentException(
        "Expected at most one argument, a transport out of %s, but got %s. Scenarios are read from standard input"
            .formatted(Arrays.toString(Transport.values()), Arrays.toString(args)));
  }

  /** Returns whether every scenario had a trace. */
  static boolean replay(Replayer replayer, BufferedReader in, PrintWriter out, PrintWriter errors)
      throws IOException {
    boolean allRan = true;
    int number = 1;
    for (String line; (line = in.readLine()) != null; number++) {
      if (line.isBlank()) {
        continue;
      }
      String where = "line " + number;
      List<String> trace = List.of();
      try {
        JsonNode scenario = parse(line);
        where += scenario.has("id") ? " (" + scenario.get("id").asText() + ")" : "";
        trace = replayer.trace(scenario);
      } catch (ScenarioException e) {
        errors.println(where + ": " + e.getMessage());
        allRan = false;
      }
      out.println(JSON.writeValueAsString(trace));
    }
    return allRan;
  }

  private static JsonNode parse(String line) throws IOException {
    try {
      // As bytes, for which Jackson allows a byte order mark.
      return JSON.readTree(line.getBytes(UTF_8));
    } catch (JsonProcessingException e) {
      throw new ScenarioException("not JSON: " + e.getOriginalMessage(), e);
    }
  }
}
