package io.phaseloop.soak;

import com.sun.management.UnixOperatingSystemMXBean;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufAllocatorMetricProvider;
import io.phaseloop.Loop;
import io.phaseloop.monitor.LoopStats;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import javax.management.JMException;
import javax.management.ObjectName;

/** Samples what the process holds. What the system does not tell is NaN, and is not judged. */
final class Gauges {
  private final List<Gauge> gauges;

  Gauges(List<Loop> loops) {
    gauges =
        List.of(
            // Before the collection, which would close forgotten files.
            new Gauge("descriptors", 24, Gauges::descriptors),
            new Gauge("threads", 8, ManagementFactory.getThreadMXBean()::getThreadCount),
            new Gauge(
                "timers", 16, () -> loops.stream().mapToInt(l -> LoopStats.of(l).timers()).sum()),
            new Gauge("heap KiB", 1 << 10, Gauges::liveHeapKib),
            new Gauge("direct KiB", 16 << 10, Gauges::directKib),
            // These two grow for as long as the JIT compiler finds work.
            new Gauge("code KiB", 32 << 10, Gauges::codeKib),
            new Gauge("resident KiB", 64 << 10, Gauges::residentKib),
            new Gauge("rest KiB", 32 << 10, Gauges::restKib));
  }

  void printHeading() {
    System.out.printf("%7s", "minute");
    gauges.forEach(gauge -> System.out.printf(" %12s", gauge.name));
    System.out.println();
  }

  void sample(double minute, boolean warm) {
    System.out.printf(Locale.ROOT, "%7.2f", minute);
    for (Gauge gauge : gauges) {
      double value = gauge.read();
      System.out.printf(Locale.ROOT, " %,12.0f", value);
      if (warm) {
        gauge.add(minute, value);
      }
    }
    System.out.println(warm ? "" : "  warm-up");
  }

  void judge(Ledger ledger) {
    System.out.printf("%n%-26s %12s %12s %12s%n", "After the warm-up", "first", "last", "a minute");
    for (Gauge gauge : gauges) {
      System.out.printf(
          Locale.ROOT,
          "%-26s %,12.0f %,12.0f %+,12.2f%n",
          gauge.name,
          gauge.first(),
          gauge.last(),
          gauge.slopePerMinute());
    }
    gauges.stream().filter(Gauge::leaks).forEach(g -> ledger.fault("a leak of " + g.name, null));
  }

  private static double descriptors() {
    return ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
        ? (double) unix.getOpenFileDescriptorCount()
        : Double.NaN;
  }

  private static double liveHeapKib() {
    System.gc();
    return ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .map(MemoryPoolMXBean::getCollectionUsage)
            .mapToLong(usage -> usage.getUsed())
            .sum()
        / 1024.0;
  }

  /** The JDK's count and that of Netty's allocator. Some JDKs have Netty's chunks in both. */
  private static double directKib() {
    long jdk =
        ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
            .mapToLong(BufferPoolMXBean::getMemoryUsed)
            .sum();
    var netty = (ByteBufAllocatorMetricProvider) ByteBufAllocator.DEFAULT;
    return (jdk + netty.metric().usedDirectMemory()) / 1024.0;
  }

  /** Compiled code and classes. */
  private static double codeKib() {
    return ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getCommitted() / 1024.0;
  }

  /**
   * Resident memory without the code, and without what the C library keeps after it was freed, such
   * as the compiler's working memory. A native leak shows here.
   */
  private static double restKib() {
    try {
      ManagementFactory.getPlatformMBeanServer()
          .invoke(
              new ObjectName("com.sun.management:type=DiagnosticCommand"),
              "systemTrimNativeHeap",
              new Object[0],
              new String[0]);
    } catch (JMException cannotTrim) {
      return Double.NaN;
    }
    return residentKib() - codeKib();
  }

  private static double residentKib() {
    try {
      return Files.readAllLines(Path.of("/proc/self/status")).stream()
          .filter(line -> line.startsWith("VmRSS:"))
          .mapToDouble(line -> Double.parseDouble(line.replaceAll("\\D", "")))
          .sum();
    } catch (IOException notLinux) {
      return Double.NaN;
    }
  }
}
