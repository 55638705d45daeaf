package io.phaseloop.samples.overload;

import io.phaseloop.Loop;
import io.phaseloop.LoopGroup;
import io.phaseloop.http.LoadShedding;
import io.phaseloop.reactor.LoopNetty;
import io.phaseloop.samples.overload.OpenLoopClient.Result;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.LockSupport;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

/**
 * Offers a Reactor Netty service more and more load, with and without shedding, and draws how many
 * replies are still of use. The handler holds its loop by sleeping, not by computing, so all of the
 * runs fit side by side on any machine, each on a loop of its own.
 */
public final class OverloadDemo {
  static final int CAPACITY = 100;

  private static final Duration HANDLER_TIME = Duration.ofSeconds(1).dividedBy(CAPACITY);
  private static final Duration MAX_DELAY = Duration.ofMillis(100);
  private static final int CONNECTIONS = 200;

  private final PrintStream out;
  private final List<Integer> loads;
  private final Duration settling;
  private final Duration measured;

  /** What one offered load, in requests a second, came to. */
  record Point(int offered, Result plain, Result shedding) {}

  OverloadDemo(PrintStream out, List<Integer> loads, Duration settling, Duration measured) {
    this.out = out;
    this.loads = loads;
    this.settling = settling;
    this.measured = measured;
  }

  public static void main(String[] args) {
    List<Integer> loads = List.of(40, 80, 130, 200, 300, 400, 500);
    OverloadDemo demo =
        new OverloadDemo(System.out, loads, Duration.ofSeconds(9), Duration.ofSeconds(6));
    System.exit(demo.run(List.of(args), System.err));
  }

  /** Prints the table and draws the picture, and returns the exit status. */
  int run(List<String> args, PrintStream err) {
    if (args.size() > 1 || args.stream().anyMatch(each -> each.isEmpty() || each.startsWith("-"))) {
      err.println("demo: usage: ./demo overload [FILE]");
      return 1;
    }
    String file = args.isEmpty() ? "overload.svg" : args.get(0);
    try (Writer picture = Files.newBufferedWriter(Path.of(file))) {
      out.printf(
          "Each request holds the loop for %d ms, so the service can do %d a second. This takes %d s.%n",
          HANDLER_TIME.toMillis(), CAPACITY, settling.plus(measured).toSeconds());
      List<Point> points = measure();
      print(points);
      picture.write(GoodputChart.of(points));
    } catch (IOException | InvalidPathException e) {
      err.println("demo: cannot write " + file + ": " + e);
      return 1;
    } catch (CompletionException e) {
      err.println("demo: a run failed: " + e.getCause());
      return 1;
    }
    out.println("Drew good replies against offered load. Open " + file);
    return 0;
  }

  private List<Point> measure() {
    List<CompletableFuture<Point>> runs =
        loads.stream()
            .map(
                load ->
                    start(load, false)
                        .thenCombine(
                            start(load, true), (plain, shed) -> new Point(load, plain, shed)))
            .toList();
    return runs.stream().map(CompletableFuture::join).toList();
  }

  private CompletableFuture<Result> start(int load, boolean sheds) {
    return CompletableFuture.supplyAsync(() -> offer(load, sheds), run -> new Thread(run).start());
  }

  private Result offer(int load, boolean sheds) {
    String name = (sheds ? "shedding-" : "plain-") + load;
    // The watchdog would rightly complain of a handler that sleeps.
    try (LoopGroup loops = Loop.builder().withoutWatchdog().startGroup(name, 1)) {
      HttpServer service =
          HttpServer.create()
              .host("127.0.0.1")
              .runOn(LoopNetty.resources(loops))
              .handle(
                  (request, response) -> {
                    if (!request.uri().equals("/health")) {
                      holdTheLoop();
                    }
                    return response.send();
                  });
      if (sheds) {
        service = LoopNetty.shedLoad(service, LoadShedding.after(MAX_DELAY));
      }
      DisposableServer server = service.bindNow();
      try (OpenLoopClient client = new OpenLoopClient(server.port(), CONNECTIONS)) {
        return client.offer("/", load, settling, measured);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static void holdTheLoop() {
    long endNanos = System.nanoTime() + HANDLER_TIME.toNanos();
    for (long left; (left = endNanos - System.nanoTime()) > 0; ) {
      LockSupport.parkNanos(left);
    }
  }

  private void print(List<Point> points) {
    out.printf("%n%9s   %-18s   %s%n", "", "Without shedding", "With max-delay=100ms");
    out.printf(
        "%9s   %6s %11s   %6s %11s %7s%n", "Offered/s", "Good/s", "p99", "Good/s", "p99", "Shed");
    for (Point point : points) {
      out.printf(
          Locale.ROOT,
          "%9d   %6.0f %8.0f ms   %6.0f %8.0f ms %6.0f%%%n",
          point.offered,
          point.plain.goodPerSecond(),
          point.plain.p99Millis(),
          point.shedding.goodPerSecond(),
          point.shedding.p99Millis(),
          100 * point.shedding.shedShare());
    }
    out.printf("%nA good reply is a 200 within a second. The p99 is that of all 200s.%n");
  }
}
