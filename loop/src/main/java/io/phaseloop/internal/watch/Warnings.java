package io.phaseloop.internal.watch;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.lang.System.Logger.Level;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the watchdog logs. Its thread owns it. */
final class Warnings {
  private final WarningRateLimit rateLimit = new WarningRateLimit();

  /** The stalls whose beginning was logged, and whose end therefore will be. */
  private final Set<Stall> open = Collections.newSetFromMap(new IdentityHashMap<>());

  private long withheld;

  /** Carries a stack, which every logging library knows how to show. */
  private static final class BlockedHere extends Throwable {
    private static final long serialVersionUID = 1;

    BlockedHere(Stall stall) {
      super("the stack of loop \"" + stall.loop() + "\"");
      setStackTrace(stall.stack());
    }
  }

  void began(Stall stall, long nowNanos) {
    String message =
        "Loop \"%s\" has been blocked for %s in the %s phase %s"
            .formatted(
                stall.loop(), millis(nowNanos - stall.sinceNanos()), stall.phase(), blame(stall));
    if (warn(stall.cause(), message, new BlockedHere(stall), nowNanos)) {
      open.add(stall);
    }
  }

  private static String blame(Stall stall) {
    if (stall.queue() == null) {
      return "by %s. Move blocking calls and long computations to a pool, or split them with setImmediate"
          .formatted(stall.culprit());
    }
    if (stall.queue().equals(Stall.IO_STEPS)) {
      return "by I/O steps in a row, such as one connection's pipelined requests, among them %s. Their times add up; move their work to a pool"
          .formatted(stall.culprit());
    }
    return "by %s that keep queueing more, among them %s. Timers and I/O wait for the last one; setImmediate lets them in"
        .formatted(stall.queue(), stall.culprit());
  }

  void ended(Stall stall, long atNanos) {
    if (open.remove(stall)) {
      log(
          "Loop \"%s\" runs again, after at least %s in %s"
              .formatted(
                  stall.loop(),
                  millis(atNanos - stall.sinceNanos()),
                  stall.queue() == null ? stall.culprit() : stall.queue()),
          null);
    }
  }

  /** The collection time is negative if it cannot be known. */
  void paused(long pauseNanos, long collectionNanos, long nowNanos) {
    String cause =
        collectionNanos < 0
            ? "a garbage collection, or the process was suspended"
            : GarbageTime.explains(collectionNanos, pauseNanos)
                ? "a garbage collection"
                : "the process was suspended or got no CPU";
    String message =
        "All loops stood still for %s, and no callback is to blame: %s"
            .formatted(millis(pauseNanos), cause);
    warn(cause, message, null, nowNanos);
  }

  private boolean warn(String cause, String message, @Nullable Throwable stack, long nowNanos) {
    if (!rateLimit.allows(cause, nowNanos)) {
      withheld++;
      return false;
    }
    String note = withheld == 0 ? "" : " (warnings left out before this one: " + withheld + ")";
    withheld = 0;
    log(message + note, stack);
    return true;
  }

  private static void log(String message, @Nullable Throwable stack) {
    System.getLogger("io.phaseloop.watchdog").log(Level.WARNING, message, stack);
  }

  private static String millis(long nanos) {
    return NANOSECONDS.toMillis(nanos) + " ms";
  }
}
