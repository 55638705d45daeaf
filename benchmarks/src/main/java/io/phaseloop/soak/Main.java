package io.phaseloop.soak;

import io.phaseloop.Loop;
import io.phaseloop.LoopBuilder;
import io.phaseloop.LoopGroup;
import io.phaseloop.bench.net.Payload;
import io.phaseloop.fs.Fs;
import io.phaseloop.monitor.LoopStats;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;

/** Sets the run up, paces it, and gives the verdict as its exit status. */
public final class Main {
  private static final String USAGE =
      """
      Usage: ./soak [minutes [seed]]

      Runs HTTP, TCP, TLS, files, gzip, timers and pool jobs on three loops, for 20 minutes unless
      told otherwise, and cancels a quarter of them. Exits with 1 on a wrong result, an operation
      that ends twice or never, a logged error, or a clear leak.\
      """;
  private static final int SAMPLES = 40;
  private static final int WARM_UP_SAMPLES = SAMPLES / 4;
  private static final int BURST = 16;
  private static final long BURST_MILLIS = 25;
  private static final int MAX_OPEN = 300;

  private Main() {}

  public static void main(String[] args) throws Exception {
    if (!String.join(" ", args).matches("((?=\\S*[1-9])\\d*\\.?\\d+( -?\\d{1,18})?)?")) {
      System.out.println(USAGE);
      System.exit(List.of(args).equals(List.of("--help")) ? 0 : 2);
    }
    double minutes = args.length > 0 ? Double.parseDouble(args[0]) : 20;
    long seed = args.length > 1 ? Long.parseLong(args[1]) : 1;
    Ledger ledger = new Ledger();
    catchStrayErrors(ledger);
    Path directory = Files.createTempDirectory("phaseloop-soak");
    try {
      run(minutes, seed, ledger, directory);
    } finally {
      Loop.runAndGet(loop -> Fs.removeTree(directory));
    }
    System.out.println(ledger.faults() == 0 ? "\nPassed" : "\nFailed: faults: " + ledger.faults());
    System.exit(ledger.faults() == 0 ? 0 : 1);
  }

  private static void run(double minutes, long seed, Ledger ledger, Path directory)
      throws Exception {
    Path file = Files.write(directory.resolve("block"), Slice.ALL.bytes().array());
    Path keyStore = Payload.keyStore();
    // The loops are left to the JVM's exit, since one that hangs would never finish closing.
    LoopBuilder options =
        Loop.builder()
            .daemon(true)
            .stallLimit(Duration.ofSeconds(10))
            .errorHandler(error -> ledger.fault("an uncaught exception", error));
    LoopGroup loops = options.startGroup("soak", 2);
    LoopGroup client = options.startGroup("client", 1);
    List<Loop> all = Stream.concat(loops.loops().stream(), client.loops().stream()).toList();
    Servers servers = new Servers(loops, ledger, file, keyStore);
    HttpWork http = new HttpWork(client, servers, keyStore);
    SocketWork net = new SocketWork(servers, file, keyStore);
    Mix mix = new Mix(loops.loops(), ledger, seed, http, net, new PoolWork(file));
    Gauges gauges = new Gauges(all);
    System.out.printf(
        "%s minutes, seed %d, %s, Java %s%n%n",
        minutes, seed, loops.next().transport(), Runtime.version());

    boolean finished = pace(minutes, mix, gauges, ledger);
    if (finished) {
      http.close();
      servers.close();
      ledger.awaitAtMost(0);
      gauges.judge(ledger);
    }
    if (ledger.faults() == 0) {
      for (Loop loop : all) {
        awaitEmpty(loop, ledger);
      }
    }
    ledger.print();
  }

  /** Each sample waits until no operation is open. Returns false if a fault stopped the run. */
  private static boolean pace(double minutes, Mix mix, Gauges gauges, Ledger ledger)
      throws InterruptedException {
    gauges.printHeading();
    long startNanos = System.nanoTime();
    for (int sample = 1; sample <= SAMPLES; sample++) {
      while (minutesSince(startNanos) < minutes * sample / SAMPLES && ledger.faults() == 0) {
        for (int i = 0; i < BURST; i++) {
          mix.startOne();
        }
        Thread.sleep(BURST_MILLIS);
        ledger.awaitAtMost(MAX_OPEN);
      }
      if (ledger.faults() == 0) {
        ledger.awaitAtMost(0);
      }
      if (ledger.faults() > 0) {
        return false;
      }
      gauges.sample(minutesSince(startNanos), sample > WARM_UP_SAMPLES);
    }
    Duration cpu = ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO);
    System.out.printf(
        Locale.ROOT, "%nUsed %.2f cores%n", cpu.toMillis() / 60e3 / minutesSince(startNanos));
    return true;
  }

  /** With the servers and clients closed, nothing at all may stay. Late cancels get a moment. */
  private static void awaitEmpty(Loop loop, Ledger ledger) throws InterruptedException {
    for (int tries = 0; tries < 100; tries++) {
      LoopStats left = LoopStats.of(loop);
      if (left.timers() + left.handles() + left.channels() + left.jobs() == 0) {
        return;
      }
      Thread.sleep(100);
    }
    ledger.fault(loop + " still holds " + LoopStats.of(loop), null);
  }

  private static void catchStrayErrors(Ledger ledger) {
    Thread.setDefaultUncaughtExceptionHandler((thread, e) -> ledger.fault(thread + " died", e));
    RxJavaPlugins.setErrorHandler(error -> ledger.fault("RxJava dropped an error", error));
    // Netty's reports of buffers that nobody released come this way too.
    Logger.getLogger("")
        .getHandlers()[0]
        .setFilter(
            record -> {
              if (record.getLevel().equals(Level.SEVERE)) {
                ledger.fault("an error in the log " + record.getLoggerName(), null);
              }
              return true;
            });
  }

  private static double minutesSince(long startNanos) {
    return (System.nanoTime() - startNanos) / 60e9;
  }
}
