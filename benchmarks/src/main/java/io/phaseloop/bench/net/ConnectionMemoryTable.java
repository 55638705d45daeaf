package io.phaseloop.bench.net;

import static io.phaseloop.bench.RatioTable.digits;

import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import io.phaseloop.bench.http.Server;
import io.phaseloop.bench.http.Server.Memory;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/**
 * What a fresh server holds for each of many quiet clients, after a full collection. The kernel's
 * buffers are not counted, and neither are the objects that Node keeps in C++.
 */
final class ConnectionMemoryTable implements Suite {
  private static final String NAME = "Network memory";
  private static final int IDLE_HEAP_BYTES = 4096;

  /** Memory is flat if a stalled client's share grows by less than this during the wait. */
  private static final int FLAT_BYTES = 1024;

  /** Enough for any server to fill a gigabyte of buffers, if nothing stopped it. */
  private static final int WAIT_MILLIS = 1000;

  /** So few clients load the classes and fill the pools that are no connection's own. */
  private static final int FIRST_CLIENTS = 50;

  private interface Opening {
    void on(SocketChannel channel) throws IOException;
  }

  private record Row(String title, Service service, int clients, Opening opening) {
    boolean stalls() {
      return service == Service.TRANSFER;
    }
  }

  private static final List<Row> ROWS =
      List.of(
          new Row("10,000 idle TCP connections", Service.ECHO, 10_000, Clients::echoOnce),
          new Row("10,000 idle HTTP connections", Service.HELLO, 10_000, Clients::hello),
          stalled("1,000 clients that never read a 1 GiB file", "/file?stalled"),
          stalled("1,000 clients that never read 1 GiB of new chunks", "/fresh"));

  @Override
  public void run(Settings settings) throws Exception {
    List<Row> rows = ROWS.stream().filter(row -> settings.selects(NAME, row.title())).toList();
    if (!rows.isEmpty()) {
      System.out.printf(
          "%n### %s%n%n| For each client | Server | Heap | Buffers off the heap | Growth in the next"
              + " second | Target |%n%s|%n",
          NAME, "|---".repeat(6));
    }
    for (Row row : rows) {
      for (Entrant entrant : Entrant.chosen(settings)) {
        List<SocketChannel> clients = new ArrayList<>();
        // The server goes first, or it would log each client that leaves.
        try (Server server = entrant.start(row.service(), false)) {
          print(row, entrant, server, clients);
        } finally {
          for (SocketChannel client : clients) {
            client.close();
          }
        }
      }
    }
  }

  private static void print(Row row, Entrant entrant, Server server, List<SocketChannel> clients)
      throws IOException, InterruptedException {
    open(server, row, FIRST_CLIENTS, clients);
    Memory before = settled(server, row);
    open(server, row, row.clients(), clients);
    Memory after = settled(server, row);
    Memory later = row.stalls() ? settled(server, row) : after;
    long heap = (after.heap() - before.heap()) / row.clients();
    long buffers = (after.buffers() - before.buffers()) / row.clients();
    long growth = (later.heap() + later.buffers() - after.heap() - after.buffers()) / row.clients();
    String target = row.stalls() ? "flat" : "heap under 4 KiB";
    boolean met = row.stalls() ? growth < FLAT_BYTES : heap < IDLE_HEAP_BYTES;
    boolean ours = entrant == Entrant.PHASELOOP;
    System.out.printf(
        "| %s | %s | %s | %s | %s | %s |%n",
        ours ? row.title() : "",
        entrant.title,
        kibibytes(heap),
        kibibytes(buffers),
        row.stalls() ? kibibytes(growth) : "",
        !ours ? "" : met ? target : target + ", **missed**");
  }

  private static void open(Server server, Row row, int count, List<SocketChannel> clients)
      throws IOException {
    for (int i = 0; i < count; i++) {
      SocketChannel channel = SocketChannel.open();
      clients.add(channel);
      // A small window bounds the kernel's share, and a reset at the close gives it back at once.
      channel.setOption(StandardSocketOptions.SO_RCVBUF, 4096);
      channel.setOption(StandardSocketOptions.SO_LINGER, 0);
      channel.connect(Clients.addressOf(server));
      row.opening().on(channel);
    }
  }

  private static Memory settled(Server server, Row row) throws IOException, InterruptedException {
    if (row.stalls()) {
      Thread.sleep(WAIT_MILLIS);
    }
    return server.memory();
  }

  private static Row stalled(String title, String path) {
    return new Row(
        title,
        Service.TRANSFER,
        1000,
        channel -> {
          Clients.get(channel, path);
          Clients.readHead(channel);
        });
  }

  private static String kibibytes(long bytes) {
    return digits(Math.round(bytes / 10.24) / 100.0) + " KiB";
  }
}
