package io.phaseloop.bench.net;

import static io.phaseloop.bench.RatioTable.digits;
import static io.phaseloop.bench.RatioTable.verdict;

import io.phaseloop.bench.Score;
import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import io.phaseloop.bench.http.H2Load;
import io.phaseloop.bench.http.Server;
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

  private record Heat(Service service, AddOn addOn, int warmUpSeconds, List<Row> rows) {}

  private static final Load PLAIN = (server, seconds) -> Wrk.run(server.url("/"), seconds) / 1e3;
  private static final Load DEEP =
      (server, seconds) -> Wrk.pipelined(server.url("/"), seconds, DEPTH) / 1e3;
  private static final Load SECURE = (server, seconds) -> Wrk.run(https(server), seconds) / 1e3;
  private static final Load ECHO = (server, seconds) -> Clients.echo(server, seconds) / 1e3;

  static final List<Row> HELLO_ROWS =
      List.of(
          new Row("HTTP hello, no pipelining", "k", PLAIN, 1.4, 1.1),
          new Row("HTTP hello, 16 deep", "k", DEEP, 7, 1.1));

  private static final List<Heat> HEATS =
      List.of(
          new Heat(Service.HELLO, AddOn.DEFAULT, 12, HELLO_ROWS),
          new Heat(
              Service.HELLO,
              AddOn.IO_URING,
              8,
              List.of(
                  new Row("All on io_uring: hello, no pipelining", "k", PLAIN, 0, 0),
                  new Row("All on io_uring: hello, 16 deep", "k", DEEP, 0, 0))),
          new Heat(Service.HELLO_TLS, AddOn.DEFAULT, 20, tlsRequests("", 0)),
          new Heat(Service.HELLO_TLS, AddOn.BORINGSSL, 20, tlsRequests(", BoringSSL", 1.2)),
          new Heat(Service.TRANSFER_TLS, AddOn.DEFAULT, 6, tlsTransfers("", 0)),
          new Heat(Service.TRANSFER_TLS, AddOn.BORINGSSL, 6, tlsTransfers(", BoringSSL", 1.2)),
          new Heat(
              Service.ECHO,
              AddOn.DEFAULT,
              6,
              List.of(
                  new Row("TCP echo of 64 bytes", "k", ECHO, 1, 1.1),
                  transfer("TCP echo of 1 GiB", Clients::bulk, 1, 1.3))),
          new Heat(
              Service.TRANSFER,
              AddOn.DEFAULT,
              6,
              List.of(
                  transfer(
                      "Download of a 1 GiB file",
                      server -> Clients.download(Clients.open(server), "/file"),
                      1,
                      1),
                  transfer(
                      "Download of 1 GiB from memory",
                      server -> Clients.download(Clients.open(server), "/memory"),
                      1,
                      1),
                  transfer(
                      "Upload of 1 GiB, with its CRC",
                      server -> Clients.upload(Clients.open(server), "/upload"),
                      1,
                      1.1),
                  transfer(
                      "Upload of 1 GiB, piped to a sink that borrows",
                      server -> Clients.upload(Clients.open(server), "/piped"),
                      1,
                      1.1))));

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
    boolean ioUring = heat.addOn() == AddOn.IO_URING;
    if (ioUring) {
      entrants.remove(Entrant.NODE);
    }
    if (ioUring || heat.service() == Service.HELLO_TLS || heat.service() == Service.TRANSFER_TLS) {
      // The plain rows show the ceiling. Leaving it out here keeps the run short.
      entrants.remove(Entrant.NETTY);
    }
    List<Server> servers = new ArrayList<>();
    try {
      for (Entrant entrant : entrants) {
        try {
          servers.add(entrant.start(heat.service(), heat.addOn()));
        } catch (IOException failed) {
          if (!ioUring) {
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
        List<double[]> rounds = new ArrayList<>();
        for (int round = 0; round < settings.rounds(); round++) {
          rounds.add(rates(servers, row, settings.quick()));
        }
        print(row, entrants, rounds);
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

  /**
   * One round: each server's rate over several short turns. The speed of a shared machine can halve
   * from one second to the next, which must touch all servers alike.
   */
  private static double[] rates(List<Server> servers, Row row, boolean quick) throws Exception {
    boolean transfers = row.unit().equals("GiB");
    double[] before = servers.stream().mapToDouble(Server::cpuSeconds).toArray();
    double[] rates = new double[servers.size()];
    for (int turn = (transfers ? 4 : 2) / (quick ? 2 : 1); turn > 0; turn--) {
      for (int i = 0; i < rates.length; i++) {
        rates[i] += row.load().on(servers.get(i), transfers ? 0 : 1);
      }
    }
    for (int i = 0; i < rates.length; i++) {
      rates[i] /= servers.get(i).cpuSeconds() - before[i];
    }
    return rates;
  }

  private static void print(Row row, List<Entrant> entrants, List<double[]> rounds) {
    double ours = Score.median(rounds, rates -> rates[0]);
    String head = "%s | %s %s".formatted(row.title(), digits(ours), row.unit());
    if (entrants.size() == 1) {
      System.out.printf("| %s | | | | |%n", head);
    }
    for (int i = 1; i < entrants.size(); i++) {
      int peer = i;
      double theirs = Score.median(rounds, rates -> rates[peer]);
      double ratio = ours / theirs;
      System.out.printf(
          "| %s | %s | %s %s | %sx | %s |%n",
          i == 1 ? head : "|",
          entrants.get(i).title,
          digits(theirs),
          row.unit(),
          digits(ratio),
          verdict(ratio, row.target(entrants.get(i))));
    }
  }

  private static String https(Server server) {
    return server.url("/").replace("http:", "https:");
  }

  /** Node always has its own OpenSSL. Each handshake is a full one, with a 2,048-bit RSA key. */
  private static List<Row> tlsRequests(String engine, double target) {
    Load handshakes = (server, seconds) -> H2Load.handshakes(https(server), seconds) / 1e3;
    return List.of(
        new Row("Hello over TLS" + engine, "k", SECURE, target, target),
        new Row("TLS handshakes" + engine, "k", handshakes, target, target));
  }

  private static List<Row> tlsTransfers(String engine, double target) {
    Transfer download = server -> Clients.download(TlsClients.open(server), "/memory");
    Transfer upload = server -> Clients.upload(TlsClients.open(server), "/upload");
    return List.of(
        transfer("Download of 1 GiB over TLS" + engine, download, target, target),
        transfer("Upload of 1 GiB over TLS" + engine, upload, target, target));
  }

  /** It repeats the transfer until the time is up, and makes at least one. */
  private static Row transfer(String title, Transfer transfer, double overNode, double overVertx) {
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
    return new Row(title, "GiB", repeated, overNode, overVertx);
  }
}
