package io.phaseloop.internal.watch;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** A thread's CPU time. The JDK's management classes are loaded at the first call. */
final class CpuTime {
  /** Windows counts it in steps of 16 ms, which is too coarse. */
  private static final boolean KNOWN =
      ModuleLayer.boot().findModule("java.management").isPresent()
          && !System.getProperty("os.name", "").startsWith("Windows");

  private CpuTime() {}

  /** Negative if the JVM cannot say. */
  static long nanos(Thread thread) {
    return KNOWN ? Bean.nanos(thread) : -1;
  }

  /** A class of its own, because a linked runtime may lack the management module. */
  private static final class Bean {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    static long nanos(Thread thread) {
      return THREADS.isThreadCpuTimeSupported() ? THREADS.getThreadCpuTime(thread.getId()) : -1;
    }
  }
}
