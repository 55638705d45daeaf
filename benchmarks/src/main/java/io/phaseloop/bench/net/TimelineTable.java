package io.phaseloop.bench.net;

import static io.phaseloop.bench.RatioTable.digits;
import static io.phaseloop.bench.RatioTable.verdict;

import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import io.phaseloop.bench.http.Server;
import io.phaseloop.bench.http.Turns;
import io.phaseloop.monitor.TimelineRecorder;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** What recording a timeline takes from HTTP hello: the same server with and without. */
final class TimelineTable implements Suite {
  private static final String NAME = "Recording a timeline";
  private static final double TARGET = 0.9;
  private static final int WARM_UP_TURNS = 3;

  @Override
  public void run(Settings settings) throws Exception {
    List<SpeedTable.Row> rows =
        SpeedTable.HELLO_ROWS.stream().filter(row -> settings.selects(NAME, row.title())).toList();
    if (rows.isEmpty()) {
      return;
    }
    System.out.printf(
        "%n### %s%n%n| Per CPU second | Recording | Not recording | Ratio | Target |%n%s|%n",
        NAME, "|---".repeat(5));
    try (Server recorded = start(Recorded.class);
        Server plain = start(LoopServer.class)) {
      List<Server> servers = List.of(recorded, plain);
      for (int turn = 0; turn < WARM_UP_TURNS * rows.size(); turn++) {
        for (Server server : servers) {
          rows.get(turn % rows.size()).load().on(server, 1);
        }
      }
      for (SpeedTable.Row row : rows) {
        double[][] rates = Turns.medians(servers, settings, each -> SpeedTable.rate(each, row, 1));
        double ratio = rates[0][0] / rates[1][0];
        System.out.printf(
            "| %s | %s k | %s k | %sx | %s |%n",
            row.title(),
            digits(rates[0][0]),
            digits(rates[1][0]),
            digits(ratio),
            verdict(ratio, TARGET));
      }
    }
  }

  private static Server start(Class<?> main) throws IOException {
    return new Server(Server.java(Entrant.FLAGS, main, Service.HELLO.name(), "default", "none"));
  }

  /** One recording follows another, each with room to spare, so every request is recorded. */
  static final class Recorded {
    private static TimelineRecorder recorder = TimelineRecorder.startAll(Integer.MAX_VALUE);

    private Recorded() {}

    @SuppressWarnings("FutureReturnValueIgnored") // It runs until the process ends.
    public static void main(String[] arguments) throws IOException {
      Executors.newSingleThreadScheduledExecutor()
          .scheduleWithFixedDelay(Recorded::renew, 250, 250, TimeUnit.MILLISECONDS);
      LoopServer.main(arguments);
    }

    private static void renew() {
      recorder.close();
      recorder = TimelineRecorder.startAll(Integer.MAX_VALUE);
    }
  }
}
