package io.phaseloop.internal.util;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Keeps the JVM alive for work that outlasts its loop. {@link System#exit} still ends it. */
public final class JvmHold {
  private static final long PERIOD_NANOS = 5_000_000;

  private JvmHold() {}

  /** Asks now and, unless it is done, every few milliseconds on a thread that is no daemon. */
  public static void until(String name, BooleanSupplier done) {
    if (done.getAsBoolean()) {
      return;
    }
    Runnable wait =
        () -> {
          do {
            LockSupport.parkNanos(PERIOD_NANOS);
          } while (!Thread.interrupted() && !done.getAsBoolean());
        };
    Thread thread = new Thread(null, wait, "phaseloop-awaiting-" + name, 0, false);
    thread.setDaemon(false);
    thread.start();
  }
}
