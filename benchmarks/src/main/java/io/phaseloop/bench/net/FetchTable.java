package io.phaseloop.bench.net;

import static io.phaseloop.bench.RatioTable.digits;
import static io.phaseloop.bench.RatioTable.verdict;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.bench.NodeRun;
import io.phaseloop.bench.Score;
import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import io.phaseloop.bench.http.Server;
import io.phaseloop.http.Http;
import io.phaseloop.reactor.fetch.Fetch;
import io.phaseloop.reactor.fetch.Response;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Our {@code fetch} against Node's. Each client has a process of its own, whose CPU time counts,
 * and checks every answer. Both call one server in a third process.
 */
final class FetchTable implements Suite {
  private static final String NAME = "fetch";
  private static final String ROW = "GET of a short text, 64 at a time";
  private static final String TEXT = "Hello, world";
  private static final int AT_A_TIME = 64;

  /** The compiler needs over 4 CPU seconds, which must not fall into the measurement. */
  private static final int WARM_UP_SECONDS = 18;

  private static final int MEASURED_SECONDS = 4;
  private static final double TARGET = 2;

  @Override
  public void run(Settings settings) throws Exception {
    if (!settings.selects(NAME, ROW)) {
      return;
    }
    System.out.printf(
        "%n### %s%n%n| Calls per CPU second | phaseloop | Node | Ratio | Target |%n%s|%n",
        NAME, "|---".repeat(5));
    List<double[]> rounds = new ArrayList<>();
    try (Server server = new Server(Server.java(List.of(), Hello.class));
        InputStream script = requireNonNull(getClass().getResourceAsStream("/node/fetch.js"))) {
      List<String> node = List.of(NodeRun.PROGRAM, "-e", new String(script.readAllBytes(), UTF_8));
      List<String> ours = Server.java(Entrant.FLAGS, Client.class);
      List<String> arguments =
          List.of(
              server.url("/"), TEXT, "" + AT_A_TIME, "" + WARM_UP_SECONDS, "" + MEASURED_SECONDS);
      for (int round = 0; round < settings.rounds(); round++) {
        rounds.add(new double[] {rate(ours, arguments), rate(node, arguments)});
      }
    }
    double ours = Score.median(rounds, rates -> rates[0]);
    double node = Score.median(rounds, rates -> rates[1]);
    System.out.printf(
        "| %s | %s k | %s k | %sx | %s |%n",
        ROW,
        digits(ours / 1e3),
        digits(node / 1e3),
        digits(ours / node),
        verdict(ours / node, TARGET));
  }

  private static double rate(List<String> program, List<String> arguments) throws Exception {
    Process client =
        new ProcessBuilder(Stream.concat(program.stream(), arguments.stream()).toList())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String output = new String(client.getInputStream().readAllBytes(), UTF_8);
    if (client.waitFor() != 0) {
      throw new IOException(program.get(0) + " exited with status " + client.exitValue());
    }
    return Double.parseDouble(output);
  }

  static final class Hello {
    private Hello() {}

    public static void main(String[] arguments) throws IOException {
      Server.serveUntilReleased(
          Loop.start("hello")
              .call(
                  () ->
                      Http.createServer((request, response) -> response.end(TEXT))
                          .listen(0, "127.0.0.1"))
              .join()
              .getPort());
    }
  }

  /** The twin of {@code fetch.js}, which describes the arguments. */
  static final class Client {
    private static long calls;

    private Client() {}

    public static void main(String[] arguments) {
      double rate =
          Loop.runAndGet(
              loop ->
                  callFor(arguments, arguments[3])
                      .thenCompose(warm -> callFor(arguments, arguments[4])));
      System.out.println(rate);
    }

    private static Promise<Double> callFor(String[] arguments, String seconds) {
      calls = 0;
      double cpuBefore = cpuSeconds();
      long endNanos = System.nanoTime() + Duration.ofSeconds(Long.parseLong(seconds)).toNanos();
      List<Promise<Void>> callers = new ArrayList<>();
      for (int i = 0; i < Integer.parseInt(arguments[2]); i++) {
        callers.add(
            Promise.whileTrue(
                () -> System.nanoTime() - endNanos < 0, () -> call(arguments[0], arguments[1])));
      }
      return Promise.all(callers).then(done -> calls / (cpuSeconds() - cpuBefore));
    }

    private static Promise<Void> call(String url, String expected) {
      return Fetch.fetch(url)
          .thenCompose(Response::text)
          .thenAccept(
              text -> {
                if (!text.equals(expected)) {
                  throw new IOException("The answer is " + text);
                }
                calls++;
              });
    }

    private static double cpuSeconds() {
      return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
    }
  }
}
