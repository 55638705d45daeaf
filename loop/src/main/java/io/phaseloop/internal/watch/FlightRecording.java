package io.phaseloop.internal.watch;

import io.phaseloop.internal.probe.Probe;
import jdk.jfr.FlightRecorder;

/**
 * The way to Flight Recorder. Loading an event class starts much of it, so {@link FlightEvents} is
 * not touched until somebody else has started it; and a linked runtime may lack it. Thread-safe.
 */
final class FlightRecording {
  private static final boolean PRESENT = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

  private FlightRecording() {}

  static boolean wantsSlowCallbacks() {
    return isStarted() && FlightEvents.wantsSlowCallbacks();
  }

  /** Only after {@link #wantsSlowCallbacks()}. */
  static Probe slowCallbacks(String loop, StallSampler sampler) {
    return FlightEvents.slowCallbacks(loop, sampler);
  }

  static void stalled(Stall stall, long blockedNanos) {
    if (isStarted()) {
      FlightEvents.stalled(stall, blockedNanos);
    }
  }

  private static boolean isStarted() {
    return PRESENT && FlightRecorder.isInitialized();
  }
}
