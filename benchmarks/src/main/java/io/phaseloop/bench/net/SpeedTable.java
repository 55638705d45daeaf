package io.phaseloop.bench.net;

import static io.phaseloop.bench.RatioTable.digits;
import static io.phaseloop.bench.RatioTable.verdict;

import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import io.phaseloop.bench.http.Server;
import io.phaseloop.bench.http.Turns;
import io.phaseloop.bench.http.Wrk;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * How much work each server does in a second of its own CPU time. On few cores the client caps the
 * plain rate. Rows with the same service share its servers, which are warmed up on all of them.
 */
final class SpeedTable implements Suite {
  private static final String NAME = "Network speed";
  private static final int DEPTH = 16;

  /** Loads a server for about this long, and returns the work done, in the row's unit. */
  interface Load {
    double on(Server server, int seconds) throws Exception;
  }

  private interface Transfer {
    void once(Server server) throws Exception;
  }

  record Row(String title, String unit, Load load, double overNode, double overVertx) {
    double target(Entrant peer) {
      return switch (peer) {
        case NODE -> overNode;
        case VERTX -> overVertx;
        case PHASELOOP, NETTY -> 0;
      };
    }
  }

  private record Heat(Service service, boolean ioUring, int warmUpSeconds, List<Row> rows) {}

  private static final Load PLAIN = (server, seconds) -> Wrk.run(server.url("/"), seconds) / 1e3;
  private static final Load DEEP =
      (server, seconds) -> Wrk.pipelined(server.url("/"), seconds, DEPTH) / 1e3;
  private static final Load SECURE =
      (server, seconds) -> Wrk.run(server.url("/").replace("http:", "https:"), seconds) / 1e3;
  private static final Load ECHO = (server, seconds) -> Clients.echo(server, seconds) / 1e3;

  static final List<Row> HELLO_ROWS =
      List.of(
          new Row("HTTP hello, no pipelining", "k", PLAIN, 1.4, 1),
          new Row("HTTP hello, 16 deep", "k", DEEP, 7, 1));

  private static final List<Heat> HEATS =
      List.of(
          new Heat(Service.HELLO, false, 12, HELLO_ROWS),
          new Heat(
              Service.HELLO,
              true,
              8,
              List.of(
                  new Row("All on io_uring: hello, no pipelining", "k", PLAIN, 0, 0),
                  new Row("All on io_uring: hello, 16 deep", "k", DEEP, 0, 0))),
          new Heat(
              Service.HELLO_TLS, false, 20, List.of(new Row("Hello over TLS", "k", SECURE, 0, 0))),
          new Heat(
              Service.ECHO,
              false,
              6,
              List.of(
                  new Row("TCP echo of 64 bytes", "k", ECHO, 1, 1),
                  transfer("TCP echo of 1 GiB", Clients::bulk))),
          new Heat(
              Service.TRANSFER,
              false,
              6,
              List.of(
                  transfer("Download of a 1 GiB file", server -> Clients.download(server, "/file")),
                  transfer(
                      "Download of 1 GiB from memory",
                      server -> Clients.download(server, "/memory")),
                  transfer("Upload of 1 GiB, with its CRC", Clients::upload))));

  @Override
  public void run(Settings settings) throws Exception {
    boolean headed = false;
    for (Heat heat : HEATS) {
      List<Row> rows = heat.rows().stream().filter(r -> settings.selects(NAME, r.title())).toList();
      if (rows.isEmpty()) {
        continue;
      }
      if (!headed) {
        System.out.printf(
            "%n### %s%n%n| Per CPU second | phaseloop | Peer | Its rate | Ratio | Target |%n%s|%n",
            NAME, "|---".repeat(6));
        headed = true;
      }
      run(heat, rows, settings);
    }
  }

  private static void run(Heat heat, List<Row> rows, Settings settings) throws Exception {
    List<Entrant> entrants = new ArrayList<>(Entrant.chosen(settings));
    if (heat.ioUring()) {
      entrants.remove(Entrant.NODE);
    }
    if (heat.ioUring() || heat.service() == Service.HELLO_TLS) {
      // The plain rows show the ceiling. These have no target, and the run must stay short.
      entrants.remove(Entrant.NETTY);
    }
    List<Server> servers = new ArrayList<>();
    try {
      for (Entrant entrant : entrants) {
        try {
          servers.add(entrant.start(heat.service(), heat.ioUring()));
        } catch (IOException failed) {
          if (!heat.ioUring()) {
            throw failed;
          }
          System.out.printf("| %s did not start on io_uring | | | | | |%n", entrant.title);
          return;
        }
        // Node's hot paths are compiled ahead of time, or within moments.
        int share = (settings.quick() ? 2 : 1) * (entrant == Entrant.NODE ? 2 : 1);
        warmUp(servers.get(servers.size() - 1), heat, rows, heat.warmUpSeconds() / share);
      }
      for (Row row : rows) {
        // The rows that move 1 GiB run on until the transfer under way is complete.
        int seconds = settings.quick() || !row.unit().equals("k") ? 1 : 2;
        print(row, entrants, Turns.medians(servers, settings, each -> rate(each, row, seconds)));
      }
    } finally {
      servers.forEach(Server::close);
    }
  }

  private static void warmUp(Server server, Heat heat, List<Row> rows, int seconds)
      throws Exception {
    if (heat.service() == Service.HELLO) {
      try (SocketChannel channel = SocketChannel.open(Clients.addressOf(server))) {
        Clients.hello(channel);
      }
    }
    for (int second = 0; second < Math.max(rows.size(), seconds); second++) {
      rows.get(second % rows.size()).load().on(server, 1);
    }
  }

  static double[] rate(Server server, Row row, int seconds) throws Exception {
    double before = server.cpuSeconds();
    double work = row.load().on(server, seconds);
    return new double[] {work / (server.cpuSeconds() - before)};
  }

  private static void print(Row row, List<Entrant> entrants, double[][] rates) {
    double ours = rates[0][0];
    String head = "%s | %s %s".formatted(row.title(), digits(ours), row.unit());
    if (entrants.size() == 1) {
      System.out.printf("| %s | | | | |%n", head);
    }
    for (int i = 1; i < entrants.size(); i++) {
      double ratio = ours / rates[i][0];
      System.out.printf(
          "| %s | %s | %s %s | %sx | %s |%n",
          i == 1 ? head : "|",
          entrants.get(i).title,
          digits(rates[i][0]),
          row.unit(),
          digits(ratio),
          verdict(ratio, row.target(entrants.get(i))));
    }
  }

  private static Row transfer(String title, Transfer transfer) {
    Load repeated =
        (server, seconds) -> {
          long endNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
          long bytes = 0;
          do {
            transfer.once(server);
            bytes += Payload.BYTES;
          } while (System.nanoTime() - endNanos < 0);
          return (double) bytes / (1 << 30);
        };
    return new Row(title, "GiB", repeated, 1, 1);
  }
}
