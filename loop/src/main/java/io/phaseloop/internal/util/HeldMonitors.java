package io.phaseloop.internal.util;

import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.stream.Stream;

/**
 * Keeps {@code synchronized} sound around a continuation on JDK 24 and later. One thread owns it.
 *
 * <p>JDK 21 refuses to suspend a continuation that holds a monitor. Later JDKs suspend it, and take
 * every uncontended monitor of the thread along, even its callers'. The next callback to need one
 * of those would wait for ever.
 */
public final class HeldMonitors {
  /** Whether this JDK is one of those. */
  public static final boolean MOVE_WITH_CONTINUATION = Runtime.version().feature() >= 24;

  private static final boolean CAN_LIST =
      ModuleLayer.boot().findModule("java.management").isPresent();

  /** As many as fit in HotSpot's per-thread stack of uncontended monitors. */
  private final Object[] fillers = Stream.generate(Object::new).limit(8).toArray();

  /**
   * Makes the monitors that this thread holds stay with it. Filling its stack of monitors pushes
   * them out: the JVM then inflates them, and an inflated monitor is owned by the thread.
   */
  public void tieToThread() {
    fillFrom(fillers);
  }

  private static void fillFrom(Object[] locks) {
    synchronized (locks[0]) {
      synchronized (locks[1]) {
        synchronized (locks[2]) {
          synchronized (locks[3]) {
            synchronized (locks[4]) {
              synchronized (locks[5]) {
                synchronized (locks[6]) {
                  synchronized (locks[7]) {
                    // Entering is all that matters.
                  }
                }
              }
            }
          }
        }
      }
    }
  }

  /**
   * Whether a monitor was entered above the innermost frame of this method on the calling thread.
   * It stops the JVM for some tens of microseconds.
   */
  public static boolean anyAbove(String className, String methodName) {
    return CAN_LIST && Management.anyAbove(className, methodName);
  }

  /** Loaded only if the module is there. */
  private static final class Management {
    @SuppressWarnings("deprecation") // JDK 17 has no threadId().
    static boolean anyAbove(String className, String methodName) {
      ThreadMXBean threads = ManagementFactory.getThreadMXBean();
      long[] self = {Thread.currentThread().getId()};
      var info = threads.getThreadInfo(self, true, false)[0];
      if (info == null) {
        return false; // A virtual thread.
      }
      long depth =
          Arrays.stream(info.getStackTrace())
              .takeWhile(
                  frame ->
                      !frame.getClassName().equals(className)
                          || !frame.getMethodName().equals(methodName))
              .count();
      return Arrays.stream(info.getLockedMonitors())
          .mapToInt(MonitorInfo::getLockedStackDepth)
          .anyMatch(entered -> entered >= 0 && entered < depth);
    }
  }
}
