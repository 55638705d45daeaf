package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A demo that serves, in a JVM of its own with the heap that {@code ./demo} gives it. */
final class RunningDemo implements AutoCloseable {
  private static final String LISTENING = "Listening on 127.0.0.1:";

  private final Process process;
  private final BufferedReader output;
  private final List<String> lines = new ArrayList<>();
  private int port;

  RunningDemo(Class<?> main, String... args) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:TieredStopAtLevel=1"));
    command.add("--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED");
    command.addAll(List.of("-Xmx64m", "-cp", System.getProperty("java.class.path")));
    command.add(main.getName());
    command.addAll(List.of(args));
    process = new ProcessBuilder(command).redirectErrorStream(true).start();
    output = process.inputReader(UTF_8);
    // It must not outlive a test that has hung.
    CompletableFuture.delayedExecutor(3, TimeUnit.MINUTES).execute(process::destroyForcibly);
  }

  /** Runs a demo that cannot start, and returns what it printed. */
  static String refusal(Class<?> main, String... args) throws IOException, InterruptedException {
    try (RunningDemo demo = new RunningDemo(main, args)) {
      assertThat(demo.exitStatus()).isEqualTo(1);
      return demo.printed();
    }
  }

  /** Waits until it listens, which must be on loopback. */
  int port() throws IOException {
    if (port == 0) {
      port =
          Integer.parseInt(awaitLine(LISTENING).substring(LISTENING.length()).split("\\D", 2)[0]);
    }
    return port;
  }

  URI uri(String scheme, String path) throws IOException {
    return URI.create(scheme + "://127.0.0.1:" + port() + path);
  }

  Socket connect() throws IOException {
    return new Socket(InetAddress.getLoopbackAddress(), port());
  }

  /** The next line with these words. */
  String awaitLine(String words) throws IOException {
    for (String line; (line = output.readLine()) != null; ) {
      lines.add(line);
      if (line.contains(words)) {
        return line;
      }
    }
    throw new AssertionError("It ended before \"" + words + "\", and printed:\n" + printed());
  }

  /** Sends SIGTERM, except on Windows, and waits for the demo to take note. */
  void terminate() throws IOException {
    process.toHandle().destroy();
    awaitLine("Stopping.");
  }

  int exitStatus() throws InterruptedException {
    output.lines().forEach(lines::add);
    return process.waitFor();
  }

  String printed() {
    return String.join("\n", lines);
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
