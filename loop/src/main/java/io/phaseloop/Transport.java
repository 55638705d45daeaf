package io.phaseloop;

import io.phaseloop.internal.io.EpollDriver;
import io.phaseloop.internal.io.IoDriver;
import io.phaseloop.internal.io.IoUringDriver;
import io.phaseloop.internal.io.KQueueDriver;
import io.phaseloop.internal.io.NioDriver;
import java.lang.System.Logger.Level;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * How a loop waits for sockets. By default it is epoll or kqueue, and NIO where neither loads and
 * on a virtual thread. The setting {@code phaseloop.transport} sets another default.
 */
public enum Transport {
  /** Linux, on x86-64 and Arm. */
  EPOLL,
  /** macOS, on x86-64 and Arm. */
  KQUEUE,
  /**
   * Linux, on request only. It needs {@code io.netty:netty-transport-native-io_uring} with the
   * platform's classifier.
   */
  IO_URING,
  /** The JDK's selector, everywhere. With a socket open, timers wait whole milliseconds. */
  NIO;

  /** Whether this transport loads here. */
  public boolean isAvailable() {
    return unavailabilityCause() == null;
  }

  /** The name in its usual spelling, such as {@code epoll}. */
  @Override
  public String toString() {
    return this == NIO ? name() : name().toLowerCase(Locale.ROOT);
  }

  /** The default. It is chosen at first need, since that loads a native library. */
  static Transport best() {
    return Best.TRANSPORT;
  }

  /** The one with this name, in any case, if it loads here. */
  static Transport load(String name) {
    Transport named = valueOf(name.toUpperCase(Locale.ROOT));
    named.checkAvailable();
    return named;
  }

  /**
   * The choice for a loop on the calling thread. A virtual thread that waits in native code holds
   * its carrier, of which there is only one for each core.
   */
  static @Nullable Transport forThisThread(@Nullable Transport chosen) {
    // Thread.isVirtual() needs JDK 21.
    if (!Thread.currentThread().getClass().getName().equals("java.lang.VirtualThread")) {
      return chosen;
    }
    if (chosen == null || chosen == NIO) {
      return NIO;
    }
    throw new IllegalStateException(
        ("A loop on a virtual thread cannot use %s, whose wait would stop other virtual threads."
                + " Use NIO, which is the default there, a platform thread, or Loop.start")
            .formatted(chosen));
  }

  void checkAvailable() {
    Throwable cause = unavailabilityCause();
    if (cause != null) {
      String hint =
          this == IO_URING
              ? ". It needs Linux with io_uring enabled, and the dependency"
                  + " io.netty:netty-transport-native-io_uring with the platform's classifier"
              : "";
      throw new IllegalStateException(
          "The " + this + " transport cannot load: " + cause + hint, cause);
    }
  }

  IoDriver driver() {
    return switch (this) {
      case EPOLL -> new EpollDriver();
      case KQUEUE -> new KQueueDriver();
      case IO_URING -> new IoUringDriver();
      case NIO -> new NioDriver();
    };
  }

  private @Nullable Throwable unavailabilityCause() {
    try {
      return driver().unavailabilityCause();
    } catch (LinkageError missingClasses) {
      return missingClasses;
    }
  }

  private static final class Best {
    static final Transport TRANSPORT = choose(System.getProperty("os.name", ""));

    private static Transport choose(String system) {
      System.Logger log = System.getLogger("io.phaseloop");
      Transport own = system.startsWith("Linux") ? EPOLL : system.startsWith("Mac") ? KQUEUE : NIO;
      Throwable cause = own.unavailabilityCause();
      if (cause != null) {
        log.log(Level.WARNING, "Running on NIO, because " + own + " cannot load: " + cause);
        return NIO;
      }
      if (own == NIO) {
        log.log(Level.INFO, "Running on NIO, because " + system + " has no native transport");
      }
      return own;
    }
  }
}
