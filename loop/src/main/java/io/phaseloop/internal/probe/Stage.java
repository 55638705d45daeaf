package io.phaseloop.internal.probe;

import java.util.List;

/**
 * The phases as ints. The loop stores one eight times per iteration, and storing an enum would cost
 * a garbage collector's write barrier each time.
 */
public final class Stage {
  public static final int MAIN = 0;
  public static final int TIMERS = 1;
  public static final int PENDING = 2;
  public static final int IDLE = 3;
  public static final int PREPARE = 4;
  public static final int POLL = 5;
  public static final int CHECK = 6;
  public static final int CLOSE = 7;
  public static final int BEFORE_EXIT = 8;
  public static final int EXIT = 9;

  private static final List<String> NAMES =
      List.of(
          "main",
          "timers",
          "pending",
          "idle",
          "prepare",
          "poll",
          "check",
          "close",
          "beforeExit",
          "exit");

  private Stage() {}

  public static String name(int stage) {
    return NAMES.get(stage);
  }
}
