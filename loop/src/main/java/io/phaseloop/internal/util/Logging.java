package io.phaseloop.internal.util;

import java.lang.System.Logger.Level;
import java.time.ZoneId;

/** For code that must be able to report an error when no descriptor is left. */
public final class Logging {
  private static volatile boolean prepared;

  private Logging() {}

  /**
   * Has the JDK read its logging settings and its time zones, as it would for the first record. If
   * that record came during a shortage, both would stay broken for good.
   */
  public static void prepare() {
    if (!prepared) {
      prepared = true;
      try {
        Object unusedZone = ZoneId.systemDefault().getRules();
        boolean unusedAnswer = System.getLogger("io.phaseloop").isLoggable(Level.ERROR);
      } catch (RuntimeException | Error broken) {
        // Nothing needs the log yet. Whoever comes to need it will hear of this.
      }
    }
  }
}
