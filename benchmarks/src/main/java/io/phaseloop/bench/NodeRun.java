package io.phaseloop.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * One case of a script in the {@code node} resources, timed by {@code harness.js} as JMH would. The
 * program is {@code $NODE}, or {@code node}.
 */
public final class NodeRun implements Contender {
  public static final String PROGRAM = requireNonNullElse(System.getenv("NODE"), "node");

  private final String script;
  private final List<String> arguments;

  /** The first argument names the case; the case gets the rest. */
  public NodeRun(String script, String... arguments) {
    this.script = script;
    this.arguments = List.of(arguments);
  }

  @Override
  public Score measure(Settings settings) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(PROGRAM, "-"));
    command.add(Integer.toString(Settings.WARM_UP_ITERATIONS * settings.iterationMillis()));
    command.add(Integer.toString(Settings.MEASURED_ITERATIONS * settings.iterationMillis()));
    command.addAll(arguments);
    Process node =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    try (OutputStream source = node.getOutputStream()) {
      for (String name : List.of(script, "harness.js")) {
        try (InputStream part =
            requireNonNull(NodeRun.class.getResourceAsStream("/node/" + name))) {
          part.transferTo(source);
        }
      }
    }
    return new Score(Double.parseDouble(output(node)), Double.NaN);
  }

  static String version() throws InterruptedException {
    try {
      return output(new ProcessBuilder(PROGRAM, "--version").start());
    } catch (IOException e) {
      return "not found (set NODE to its path)";
    }
  }

  private static String output(Process node) throws IOException, InterruptedException {
    String output = new String(node.getInputStream().readAllBytes(), UTF_8).strip();
    if (node.waitFor() != 0) {
      throw new IOException(PROGRAM + " exited with status " + node.exitValue());
    }
    return output;
  }
}
