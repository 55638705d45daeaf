package io.phaseloop.bench.scheduling;

import io.netty.channel.EventLoop;
import io.phaseloop.bench.Settings;
import io.phaseloop.bench.Suite;
import java.lang.management.ManagementFactory;
import java.util.Locale;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** The CPU time of a loop's thread with little or nothing to do, beside a stock Netty loop's. */
public final class IdleCpu implements Suite {
  private static final String NAME = "Idle CPU";

  /** The target: the most that phaseloop may use above Netty, in percent of a core. */
  private static final double ALLOWANCE = 1;

  @Override
  public void run(Settings settings) throws Exception {
    if (!settings.selects(NAME, "")) {
      return;
    }
    System.out.printf(
        "%n### %s%n%n| Percent of a core | phaseloop | Netty | Target |%n|---|---|---|---|%n",
        NAME);
    long millis = 5L * settings.rounds() * settings.iterationMillis();
    for (int periodMillis : new int[] {0, 10}) {
      double ours = percent(Lanes.loop().asNetty(), periodMillis, millis);
      double theirs = percent(Lanes.nettyLoop(), periodMillis, millis);
      System.out.printf(
          Locale.ROOT,
          "| %s | %.2f | %.2f | under %.0f more%s |%n",
          periodMillis == 0 ? "Idle" : "A " + periodMillis + " ms interval",
          ours,
          theirs,
          ALLOWANCE,
          ours - theirs < ALLOWANCE ? "" : ", **missed**");
    }
  }

  private static double percent(EventLoop loop, int periodMillis, long millis) throws Exception {
    Lanes.listening(loop);
    // Or the first seconds would measure the interpreter.
    Future<?> warmUp = loop.scheduleAtFixedRate(() -> {}, 0, 200, TimeUnit.MICROSECONDS);
    Thread.sleep(1000);
    warmUp.cancel(false);
    Future<?> ticking =
        periodMillis == 0
            ? loop.submit(() -> {})
            : loop.scheduleAtFixedRate(() -> {}, 0, periodMillis, TimeUnit.MILLISECONDS);
    long before = cpuNanos(loop);
    Thread.sleep(millis);
    long used = cpuNanos(loop) - before;
    ticking.cancel(false);
    loop.shutdownGracefully(0, 0, TimeUnit.SECONDS).sync();
    return 100.0 * used / TimeUnit.MILLISECONDS.toNanos(millis);
  }

  private static long cpuNanos(EventLoop loop) throws Exception {
    return loop.submit(ManagementFactory.getThreadMXBean()::getCurrentThreadCpuTime).get();
  }
}
