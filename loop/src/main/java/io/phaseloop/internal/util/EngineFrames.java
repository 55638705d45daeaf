package io.phaseloop.internal.util;

import java.util.List;

/** Recognises the frames of a stack that belong to the machinery that runs a loop's callbacks. */
public final class EngineFrames {
  private static final List<String> PACKAGES =
      List.of(
          "io.phaseloop.internal.engine.",
          "io.phaseloop.internal.handoff.",
          "io.phaseloop.internal.probe.",
          "io.phaseloop.internal.stepping.",
          "io.phaseloop.internal.timer.");

  private EngineFrames() {}

  public static boolean includes(StackTraceElement frame) {
    return PACKAGES.stream().anyMatch(frame.getClassName()::startsWith);
  }
}
