package io.phaseloop.bench.net;

import static io.phaseloop.bench.RatioTable.digits;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import io.phaseloop.bench.http.Server;
import io.phaseloop.bench.http.Server.Memory;
import java.io.IOException;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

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

  /** A server that uses less of a core than this has filled the kernel's buffers. */
  private static final double BUSY_SHARE = 0.1;

  private static final int MOST_WAITS = 120;

  /** So few clients load the classes and fill the pools that are no connection's own. */
  private static final int FIRST_CLIENTS = 50;

  private interface Opening {
    void on(SocketChannel channel) throws Exception;
  }

  private enum Field {
    ALL,
    NODE,
    /** Node has no such transport for sockets, and runs as usual. */
    NODE_AND_OURS_ON_IO_URING
  }

  private record Row(String title, Service service, Field field, int clients, Opening opening) {
    boolean stalls() {
      return service == Service.TRANSFER || service == Service.TRANSFER_TLS;
    }
  }

  /** Bytes for each client. */
  private record Share(long heap, long buffers, long growth) {
    long total() {
      return heap + buffers;
    }
  }

  /** Each holds megabytes in the kernel, which resets other connections when it runs short. */
  private static final int STALLED = 300;

  private static final String OK = "HTTP/1.1 200";
  private static final String FILE = "/file?stalled";
  private static final String CHUNKS = "/fresh";

  private static final List<Row> ROWS =
      List.of(
          new Row(
              "10,000 idle TCP connections", Service.ECHO, Field.ALL, 10_000, Clients::echoOnce),
          new Row("10,000 idle HTTP connections", Service.HELLO, Field.ALL, 10_000, Clients::hello),
          stalled(STALLED, "a 1 GiB file", Field.ALL, FILE),
          stalled(STALLED, "1 GiB of new chunks", Field.ALL, CHUNKS),
          stalled(STALLED, "the file, on io_uring", Field.NODE_AND_OURS_ON_IO_URING, FILE),
          stalled(STALLED, "the chunks, on io_uring", Field.NODE_AND_OURS_ON_IO_URING, CHUNKS),
          stalledUnderTls(STALLED, "the file", FILE),
          stalledUnderTls(STALLED, "the chunks", CHUNKS),
          stalled(STALLED / 3, "the file, through gzip", Field.NODE, "/gzip"));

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
      Map<Entrant, Share> shares = new EnumMap<>(Entrant.class);
      for (Entrant entrant : Entrant.chosen(settings)) {
        if (row.field() == Field.ALL || entrant == Entrant.PHASELOOP || entrant == Entrant.NODE) {
          shares.put(entrant, measure(row, entrant));
        }
      }
      shares.forEach((entrant, share) -> print(row, entrant, share, shares.get(Entrant.NODE)));
    }
  }

  private static Share measure(Row row, Entrant entrant) throws Exception {
    boolean ioUring =
        row.field() == Field.NODE_AND_OURS_ON_IO_URING && entrant == Entrant.PHASELOOP;
    List<SocketChannel> clients = new ArrayList<>();
    // The server goes first, or it would log each client that leaves.
    try (Server server = entrant.start(row.service(), ioUring ? AddOn.IO_URING : AddOn.DEFAULT)) {
      open(server, row, FIRST_CLIENTS, clients);
      Memory before = settled(server, row);
      open(server, row, row.clients(), clients);
      Memory after = settled(server, row);
      Memory later = row.stalls() ? settled(server, row) : after;
      return new Share(
          (after.heap() - before.heap()) / row.clients(),
          (after.buffers() - before.buffers()) / row.clients(),
          (later.heap() + later.buffers() - after.heap() - after.buffers()) / row.clients());
    } finally {
      for (SocketChannel client : clients) {
        client.close();
      }
    }
  }

  private static void print(Row row, Entrant entrant, Share share, @Nullable Share node) {
    String target = row.stalls() ? "flat, and at most Node's" : "heap under 4 KiB";
    boolean met =
        row.stalls()
            ? share.growth() < FLAT_BYTES && (node == null || share.total() <= node.total())
            : share.heap() < IDLE_HEAP_BYTES;
    boolean ours = entrant == Entrant.PHASELOOP;
    System.out.printf(
        "| %s | %s | %s | %s | %s | %s |%n",
        ours ? row.title() : "",
        entrant.title,
        kibibytes(share.heap()),
        kibibytes(share.buffers()),
        row.stalls() ? kibibytes(share.growth()) : "",
        !ours ? "" : met ? target : target + ", **missed**");
  }

  private static void open(Server server, Row row, int count, List<SocketChannel> clients)
      throws Exception {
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
    boolean busy = row.stalls();
    for (int waits = 0; busy && waits < MOST_WAITS; waits++) {
      double seconds = server.cpuSeconds();
      Thread.sleep(WAIT_MILLIS);
      busy = server.cpuSeconds() - seconds > BUSY_SHARE * WAIT_MILLIS / 1000;
    }
    return server.memory();
  }

  private static Row stalled(int clients, String what, Field field, String path) {
    return new Row(
        title(clients, what),
        Service.TRANSFER,
        field,
        clients,
        channel -> begin(channel.socket(), path));
  }

  private static Row stalledUnderTls(int clients, String what, String path) {
    return new Row(
        title(clients, what + ", under TLS"),
        Service.TRANSFER_TLS,
        Field.NODE,
        clients,
        channel -> begin(TlsClients.secure(channel.socket()), path));
  }

  /** Asks for a download, and reads no further than its status. */
  private static void begin(Socket client, String path) throws IOException {
    String request = "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
    client.getOutputStream().write(request.getBytes(US_ASCII));
    String status = new String(client.getInputStream().readNBytes(OK.length()), US_ASCII);
    if (!status.equals(OK)) {
      throw new IOException("The server answered " + status);
    }
  }

  private static String title(int clients, String what) {
    return String.format(Locale.ROOT, "%,d clients that never read %s", clients, what);
  }

  private static String kibibytes(long bytes) {
    return digits(Math.round(bytes / 10.24) / 100.0) + " KiB";
  }
}
