package io.phaseloop.samples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.Loop;
import io.phaseloop.Promise;
import io.phaseloop.ThrowingRunnable;
import io.phaseloop.monitor.LoopDelay;
import io.phaseloop.net.Net;
import io.phaseloop.net.Server;
import io.phaseloop.net.Socket;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/**
 * {@code ./demo stall}: a service on loopback adds up an invoice, and a tax rate that looks like a
 * plain getter waits for a slow database. Then the two cures.
 */
public final class Stall {
  private static final int ITEMS = 100;
  private static final Duration LIMIT = Duration.ofMillis(100);

  /** The loop idles this long after the request, so that the percentiles have both in them. */
  private static final Duration QUIET = Duration.ofMillis(300);

  private final PrintStream out;
  private final ThrowingRunnable database;

  /** Where the invoice is added up. */
  enum Way {
    ON_THE_LOOP("On the loop"),
    IN_THE_POOL("In the pool"),
    IN_CHUNKS("An item per setImmediate");

    final String label;

    Way(String label) {
      this.label = label;
    }
  }

  Stall(PrintStream out, ThrowingRunnable database) {
    this.out = out;
    this.database = database;
  }

  public static void main(String[] args) {
    if (args.length > 0) {
      System.exit(Console.fail(System.err, "usage: ./demo stall"));
    }
    new Stall(System.out, () -> Thread.sleep(5)).run();
  }

  void run() {
    out.printf(
        "A service adds up an invoice of %d items. The stall limit is %d ms.%n%n",
        ITEMS, LIMIT.toMillis());
    // Loads the classes, which is a stall too, but not the one to show.
    try (Loop cold = Loop.builder().withoutWatchdog().start("cold")) {
      Stall quick = new Stall(out, () -> {});
      cold.call(() -> quick.request(cold, Way.IN_THE_POOL)).join();
    }
    Logger log = Logger.getLogger("io.phaseloop.watchdog");
    Handler printer = new Printer();
    log.setUseParentHandlers(false);
    log.addHandler(printer);
    List<String> rows = new ArrayList<>();
    try {
      for (Way way : Way.values()) {
        rows.add(measure(way));
      }
    } finally {
      log.removeHandler(printer);
      log.setUseParentHandlers(true);
    }
    out.println(
        Console.format(
            "%-26s %8s %10s %10s %10s %10s", "Loop delay", "Total", "p50", "p90", "p99", "Max"));
    rows.forEach(out::println);
  }

  private String measure(Way way) {
    try (Loop loop = Loop.builder().stallLimit(LIMIT).start("invoices");
        LoopDelay delay = LoopDelay.start(loop)) {
      String total =
          loop.call(() -> request(loop, way).finallyCompose(() -> loop.delay(QUIET))).join();
      return Console.format(
          "%-26s %8s %7.1f ms %7.1f ms %7.1f ms %7.1f ms",
          way.label,
          total,
          millis(delay.percentile(50)),
          millis(delay.percentile(90)),
          millis(delay.percentile(99)),
          millis(delay.max()));
    }
  }

  /** Starts the service, asks it once, and stops it. */
  private Promise<String> request(Loop loop, Way way) {
    Server server = Net.createServer(socket -> serve(loop, way, socket));
    return server.listen(0, "127.0.0.1").thenCompose(Stall::ask).finallyCompose(server::close);
  }

  private static Promise<String> ask(InetSocketAddress service) {
    StringBuilder reply = new StringBuilder();
    Socket client = Net.connect(service);
    client.onData(chunk -> reply.append(UTF_8.decode(chunk)));
    return client.finished().then(closed -> reply.toString());
  }

  private Promise<Void> serve(Loop loop, Way way, Socket socket) throws Exception {
    Promise<Long> cents =
        switch (way) {
          case ON_THE_LOOP -> Promise.resolve(total());
          case IN_THE_POOL -> loop.pool().blocking().submit(this::total);
          case IN_CHUNKS -> totalInChunks(loop, 0, 0);
        };
    socket.resume();
    return cents.thenAccept(sum -> socket.end(Long.toString(sum)));
  }

  private long total() throws Exception {
    long sum = 0;
    for (int item = 0; item < ITEMS; item++) {
      sum += price(item);
    }
    return sum;
  }

  private Promise<Long> totalInChunks(Loop loop, int item, long sum) {
    return item == ITEMS
        ? Promise.resolve(sum)
        : loop.immediate().thenCompose(turn -> totalInChunks(loop, item + 1, sum + price(item)));
  }

  private long price(int item) throws Exception {
    return (item + 1L) * (100 + taxRate());
  }

  private int taxRate() throws Exception {
    database.run();
    return 20;
  }

  private static double millis(Duration time) {
    return time.toNanos() / 1e6;
  }

  /** Prints a warning with the top of its stack, down to the service's handler. */
  private final class Printer extends Handler {
    @Override
    public void publish(LogRecord warning) {
      StringBuilder text = new StringBuilder("WARNING: " + warning.getMessage());
      if (warning.getThrown() != null) {
        for (StackTraceElement frame : warning.getThrown().getStackTrace()) {
          if (frame.getClassName().startsWith("io.phaseloop.net.")) {
            break;
          }
          text.append(Console.format("%n    at %s", frame));
        }
      }
      out.printf("%s%n%n", text);
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
  }
}
