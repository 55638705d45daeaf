package io.phaseloop.internal.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.phaseloop.internal.util.Logging;
import java.lang.System.Logger.Level;

/**
 * Logs the unhandled errors of a loop that carries on after them. It never throws: if the logger
 * fails it prints to standard error, and if the heap is full it prints a line that it made in
 * advance. The loop's thread owns it.
 */
final class ErrorLog {
  private final String heading;
  private final byte[] outOfMemoryLine;

  /** Keeps that line from being repeated until an error has been printed in full again. */
  private boolean saidOutOfMemory;

  ErrorLog(String loopName) {
    heading = "Unhandled error on loop " + loopName + ", which carries on";
    outOfMemoryLine = (heading + ". There is no memory to say more\n").getBytes(UTF_8);
    Logging.prepare();
    System.err.write(outOfMemoryLine, 0, 0); // The first use of a call allocates, so make it now.
  }

  void log(Throwable error) {
    try {
      try {
        System.getLogger("io.phaseloop").log(Level.ERROR, heading, error);
      } catch (Throwable fromLog) {
        System.err.println(heading + ". Logging it failed with " + fromLog);
        error.printStackTrace();
      }
      saidOutOfMemory = false;
    } catch (Throwable unprintable) {
      sayOutOfMemory();
    }
  }

  private void sayOutOfMemory() {
    if (!saidOutOfMemory) {
      saidOutOfMemory = true;
      try {
        System.err.write(outOfMemoryLine, 0, outOfMemoryLine.length);
      } catch (Throwable broken) {
        // There is nobody left to tell.
      }
    }
  }
}
