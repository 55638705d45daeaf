package io.phaseloop.internal.watch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.sun.management.GarbageCollectorMXBean;
import com.sun.management.GcInfo;
import java.lang.management.ManagementFactory;

/**
 * Finds out after a pause whether it was a garbage collection. It needs no earlier reading, so the
 * JDK's management classes are not loaded until then.
 */
final class GarbageTime {
  /** The collectors and the uptime count from different moments of the JVM's start. */
  private static final long SKEW_MILLIS = 500;

  private GarbageTime() {}

  /** The time that collections took of a pause that has just ended, or -1 if the JVM cannot say. */
  static long nanosWithin(long pauseNanos) {
    return ModuleLayer.boot().findModule("jdk.management").isPresent()
        ? MILLISECONDS.toNanos(Beans.millisWithin(NANOSECONDS.toMillis(pauseNanos)))
        : -1;
  }

  /** A part of the pause is enough: it may hold several collections, and only the last is known. */
  static boolean explains(long collectionNanos, long pauseNanos) {
    return collectionNanos >= pauseNanos / 4;
  }

  /** A class of its own, because a linked runtime may lack the management module. */
  private static final class Beans {
    static long millisWithin(long pauseMillis) {
      long beganMillis = ManagementFactory.getRuntimeMXBean().getUptime() - pauseMillis;
      long sum = 0;
      for (Object bean : ManagementFactory.getGarbageCollectorMXBeans()) {
        // The cycles of ZGC and Shenandoah run beside the program; their pauses are listed apart.
        if (bean instanceof GarbageCollectorMXBean collector
            && !collector.getName().endsWith("Cycles")) {
          GcInfo last = collector.getLastGcInfo();
          if (last != null && last.getEndTime() >= beganMillis - SKEW_MILLIS) {
            sum += last.getDuration();
          }
        }
      }
      return sum;
    }
  }
}
